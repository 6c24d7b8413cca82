/* What a valid submit request amounts to. */
#include "broker/protocol/request.h"

#include <inttypes.h>
#include <stdio.h>

/* No JSON string holds a NUL, so a tag before each text and a NUL after it leave no ambiguity. */
static void add(struct sha256 *hash, char tag, const char *text)
{
    sha256_add(hash, &tag, 1);
    sha256_add(hash, text, strlen(text) + 1);
}

void request_digest(const struct request *request, char digest[SHA256_HEX_SIZE])
{
    struct job_limits asked = {{0}};
    struct sha256 hash;

    sha256_start(&hash);
    JSON_EACH (argument, json_get(request->root, "argv"))
        add(&hash, 'a', argument->valuestring);
    add(&hash, 's', json_text(request->root, "stdin", ""));
    JSON_EACH (file, json_get(request->root, "files")) {
        add(&hash, 'n', json_text(file, "name", ""));
        add(&hash, 'd', json_text(file, "data", ""));
    }
    job_limits_read(&asked, json_get(request->root, "limits"));
    for (size_t i = 0; i < LIMIT_COUNT; i++) {
        char text[64];

        if (asked.of[i] == 0)
            continue;
        snprintf(text, sizeof text, "%s=%" PRId64, job_limits_fields[i].key, asked.of[i]);
        add(&hash, 'l', text);
    }
    sha256_hex(&hash, digest);
}

bool request_limits(const struct request *request, const struct job_limits *most,
                    struct job_limits *limits)
{
    *limits = *most;
    job_limits_read(limits, json_get(request->root, "limits"));
    for (size_t i = 0; i < LIMIT_COUNT; i++)
        if (most->of[i] != LIMIT_NONE &&
            (limits->of[i] == LIMIT_NONE || limits->of[i] > most->of[i]))
            return false;
    return true;
}
