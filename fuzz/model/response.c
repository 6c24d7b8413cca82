#include "fuzz/model/response.h"

#define DIGITS "0123456789"
#define LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"

static const struct response unclear = {NULL};
static const struct response malformed = {"unavailable"};

/* In `form`, 9 stands for any digit. */
static bool take(const char **at, const char *form)
{
    const char *next = *at;

    for (; *form; form++, next++)
        if (*form == '9' ? *next < '0' || *next > '9' : *next != *form)
            return false;
    *at = next;
    return true;
}

static const char *code_of(long status)
{
    if (status < 300)
        return "";
    if (status == 401 || status == 403)
        return "denied";
    return status == 404 ? "not-found" : "unavailable";
}

struct response response_read(const char *bytes, size_t size)
{
    const char *at = bytes;
    long length = -1;

    if (!strchr("H\r\n", size ? *bytes : '?'))
        return size < RESPONSE_MOST ? malformed : (struct response){"bad-request"};
    if (!take(&at, "HTTP/9.9 999 "))
        return unclear;

    long status = strtol(at - strlen("999 "), NULL, 10);
    at += strspn(at, LETTERS " ");
    if (take(&at, "\r\nContent-Length: ")) {
        size_t digits = strspn(at, DIGITS);

        if (digits == 0 || digits > 8)
            return unclear;
        length = strtol(at, NULL, 10);
        at += digits;
    }
    if (at - bytes > 1000 || !take(&at, "\r\n\r\n"))
        return unclear;

    size_t rest = size - (size_t)(at - bytes);
    bool has_no_body = status < 200 || status == 204 || status == 304;
    size_t body = length >= 0 ? (size_t)length : has_no_body ? 0 : rest;
    if (has_no_body && body > 0)
        return unclear;
    if (rest > body) /* empty lines may follow, and nothing else */
        return rest <= RESPONSE_MOST_BODY && !strchr("\r\n", at[body]) ? malformed : unclear;
    if (rest > RESPONSE_MOST_BODY)
        return (struct response){"bad-request"};
    if (rest < body || bytes[strlen("HTTP/")] != '1' || status < 200 || status > 599)
        return malformed;
    return (struct response){code_of(status), status < 500, at, body};
}
