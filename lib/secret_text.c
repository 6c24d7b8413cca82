#include "lib/secret_text.h"

#include "lib/base.h"

#include <ctype.h>
#include <strings.h>

enum {
    SHORTEST_TOKEN = 16
};

/* `at` is what follows "://": user:password@host, or token@host */
static const char *in_url(const char *at, size_t *size)
{
    const char *end = memrchr(at, '@', strcspn(at, " \t\n,;"));
    const char *colon = end ? memchr(at, ':', (size_t)(end - at)) : NULL;
    const char *start = colon ? colon + 1 : at;

    if (!end || memchr(at, '/', (size_t)((colon ? colon : end) - at)) ||
        (colon && start[strspn(start, "0123456789")] == '/') || /* host:port/@scope */
        end - start < (colon ? 1 : SHORTEST_TOKEN))
        return NULL;
    *size = (size_t)(end - start);
    return start;
}

static const char *after_label(const char *at, size_t *size)
{
    static const char *const labels[] = {
        "password=", "passwd=",  "secret=",     "token=", "apikey=",
        "api_key=",  "api-key=", "accountkey=", "bearer "};

    for (size_t i = 0; i < COUNT_OF(labels); i++)
        if (strncasecmp(at, labels[i], strlen(labels[i])) == 0 &&
            (*size = strcspn(at + strlen(labels[i]), " \t\n;&,")) > 0)
            return at + strlen(labels[i]);
    return NULL;
}

static const char *by_prefix(const char *at, size_t *size)
{
    static const char *const prefixes[] = {"AKIA", "AIza",     "eyJ",         "ghp_",
                                           "gho_", "ghs_",     "github_pat_", "glpat-",
                                           "sk-",  "sk_live_", "xoxb-",       "xoxp-"};
    size_t digits = 0;

    if (starts_with(at, "-----BEGIN ") && strstr(at, "PRIVATE KEY-----")) {
        *size = strlen(at);
        return at;
    }
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        if (!starts_with(at, prefixes[i]))
            continue;
        for (*size = 0;
             isalnum((unsigned char)at[*size]) || (at[*size] && strchr("_-.", at[*size])); ++*size)
            digits += isdigit((unsigned char)at[*size]) != 0;
        return *size >= SHORTEST_TOKEN && digits > 0 ? at : NULL;
    }
    return NULL;
}

const char *secret_text_find(const char *text, size_t *size)
{
    for (const char *at = text; *at; at++) {
        const char *found = starts_with(at, "://") ? in_url(at + 3, size) : after_label(at, size);

        if (!found && (at == text || strchr(" \t\n=:,\"'", at[-1])))
            found = by_prefix(at, size);
        if (found)
            return found;
    }
    return NULL;
}
