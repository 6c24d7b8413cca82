#include "broker/protocol/object.h"

#include "lib/base64.h"

#include <strings.h>

#define LOWER_CASE_AND_DIGITS "abcdefghijklmnopqrstuvwxyz0123456789"
#define UNRESERVED LOWER_CASE_AND_DIGITS "ABCDEFGHIJKLMNOPQRSTUVWXYZ-._~"

const char *const object_action_names[OBJECT_ACTION_COUNT] = {
    "s3:GetObject",
    "s3:PutObject",
    "s3:DeleteObject",
    "s3:ListBucket",
};

bool object_names_are_plain(const struct object_call *call)
{
    if (call->bucket[0] == '.' || call->bucket[strspn(call->bucket, LOWER_CASE_AND_DIGITS ".-")])
        return false;
    for (const char *segment = call->key;; segment++) {
        size_t size = strcspn(segment, "/");

        if (size <= 2 && strspn(segment, ".") == size)
            return call->action == OBJECT_LIST && !*segment; /* a prefix may end with a slash */
        segment += size;
        if (!*segment)
            return true;
    }
}

static void write_key(struct buffer *into, const char *key)
{
    while (*key) {
        size_t plain = strspn(key, UNRESERVED "/");

        buffer_append(into, key, plain);
        key += plain;
        if (*key)
            buffer_format(into, "%%%02X", (unsigned char)*key++);
    }
}

int object_write_request(struct buffer *into, const struct object_store *store,
                         const struct object_call *call)
{
    static const char *const methods[OBJECT_ACTION_COUNT] = {"GET", "PUT", "DELETE", "GET"};
    AUTO_BUFFER struct buffer body = BUFFER_WITH_LIMIT(OBJECT_MAX_SIZE);
    bool ipv6 = strchr(store->address, ':');

    int result = base64_decode(&body, call->data, strlen(call->data));
    if (result < 0)
        return result;
    buffer_format(into, "%s /%s%s", methods[call->action], call->bucket,
                  call->action == OBJECT_LIST ? "?prefix=" : "/");
    write_key(into, call->key);
    buffer_format(into,
                  " HTTP/1.1\r\nHost: %s%s%s:%u\r\nAuthorization: Bearer %s\r\n"
                  "Connection: close\r\n",
                  ipv6 ? "[" : "", store->address, ipv6 ? "]" : "", store->port, store->credential);
    if (call->action == OBJECT_PUT)
        buffer_format(into, "Content-Length: %zu\r\n", body.size);
    buffer_append_text(into, "\r\n");
    return buffer_append(into, body.data, body.size);
}

/* The value of a header, or NULL. `name` has the line break before it and the colon after. */
static const char *find_header(const char *head, const char *end, const char *name)
{
    for (const char *line = strstr(head, "\r\n"); line < end; line = strstr(line + 2, "\r\n"))
        if (strncasecmp(line, name, strlen(name)) == 0)
            return line + strlen(name) + strspn(line + strlen(name), " \t");
    return NULL;
}

static int read_chunks(const char *at, const char *end, struct buffer *body)
{
    while (strspn(at, "0123456789abcdefABCDEF") > 0) {
        size_t size = strtoul(at, NULL, 16);

        at = strstr(at, "\r\n");
        if (!at || size > (size_t)(end - at - 2) || !starts_with(at + 2 + size, "\r\n"))
            break;
        if (size == 0)
            return body->error;
        buffer_append(body, at + 2, size);
        at += size + 4;
    }
    return -EBADMSG;
}

static int read_body(const char *head, const char *head_end, const char *end, struct buffer *body)
{
    const char *encoding = find_header(head, head_end, "\r\nTransfer-Encoding:");
    const char *length = find_header(head, head_end, "\r\nContent-Length:");
    const char *at = head_end + 4;
    size_t size = (size_t)(end - at);

    if (encoding)
        return strncasecmp(encoding, "chunked\r", 8) == 0 ? read_chunks(at, end, body) : -EBADMSG;
    if (length && (strspn(length, "0123456789") == 0 || strtoul(length, NULL, 10) != size))
        return -EBADMSG;
    return buffer_append(body, at, size);
}

int object_read_response(const struct buffer *response, struct buffer *body)
{
    const char *head = buffer_text(response);
    const char *head_end = strstr(head, "\r\n\r\n");

    if (!head_end || !(starts_with(head, "HTTP/1.1 ") || starts_with(head, "HTTP/1.0 ")) ||
        strspn(head + 9, "0123456789") != 3)
        return -EBADMSG;

    /* An interim or unknown status does not say whether the call happened. */
    if (head[9] < '2' || head[9] > '5')
        return -EBADMSG;

    int result = read_body(head, head_end, head + response->size, body);
    return result < 0 ? result : (int)strtol(head + 9, NULL, 10);
}
