/* A call to the object store: what a job may name, and the HTTP that carries it. */
#pragma once

#include "lib/buffer.h"

#define OBJECT_ARN_PREFIX "arn:aws:s3:::"
#define OBJECT_BUCKET_LETTERS "abcdefghijklmnopqrstuvwxyz0123456789.-"

enum {
    OBJECT_MAX_SIZE = 760 << 10, /* as base64, it fits in a frame */
    OBJECT_MAX_RESPONSE = 1 << 20,
};

enum object_action {
    OBJECT_GET,
    OBJECT_PUT,
    OBJECT_DELETE,
    OBJECT_LIST,
    OBJECT_ACTION_COUNT,
};

extern const char *const object_action_names[OBJECT_ACTION_COUNT];

struct object_store {
    const char *address; /* NULL if there is none */
    uint16_t port;
    const char *credential;
};

struct object_call {
    enum object_action action;
    const char *bucket;
    const char *key;  /* for a list, the prefix */
    const char *data; /* valid base64 */
};

/* Whether every store reads the names as the policy does: no empty, "." or ".." segment. */
bool object_names_are_plain(const struct object_call *call);

int object_write_request(struct buffer *into, const struct object_store *store,
                         const struct object_call *call);

/* Reads all that the store sent. Returns the HTTP status and appends the body; or -EBADMSG for a
 * response that is malformed or cut short; or the buffer's error. */
int object_read_response(const struct buffer *response, struct buffer *body);
