/*
 * Turns one frame into a request, or into the refusal that it must get. A table lists each op with
 * the phase that allows it and its fields; whatever is not in the table is refused. No refusal
 * quotes the request, so none can echo a secret.
 */
#pragma once

#include "broker/protocol/record.h"
#include "broker/protocol/reply.h"
#include "lib/job_limits.h"
#include "lib/sha256.h"

enum {
    REQUEST_MAX_VALUES = 10000,
    REQUEST_MAX_ARGUMENTS = 8192,
    REQUEST_MAX_FILES = 256,
    OBJECT_BUCKET_MAX = JOB_ID_MAX, /* both are names */
    OBJECT_KEY_MAX = 1024,
};

enum phase {
    PHASE_GREETING, /* a client before hello */
    PHASE_CLIENT,
    PHASE_JOB, /* a job, on its channel */
};

enum op {
    OP_HELLO,
    OP_SUBMIT,
    OP_WAIT,
    OP_STATUS,
    OP_CANCEL,
    OP_RETRY,
    OP_METRICS,
    OP_OBJECT,
    OP_CONNECT,
    OP_COUNT,
};

struct request {
    cJSON *root; /* after success, it has exactly the op's fields, each of the right form */
    int64_t id;  /* or REPLY_NO_ID */
    enum op op;
    enum refusal refusal; /* these two after -EINVAL */
    char message[160];
};

#define AUTO_REQUEST __attribute__((cleanup(request_release)))

/* Returns 0, -EINVAL or -ENOMEM. The request must be released in each case. */
int request_parse(struct request *request, enum phase phase, const char *text, size_t size);
void request_release(struct request *request);

/* Of a submit: the same for the same content, however its JSON was laid out. */
void request_digest(const struct request *request, char digest[SHA256_HEX_SIZE]);

/* Of a submit: the limits that the job gets. False if it asks for more than `most`. */
bool request_limits(const struct request *request, const struct job_limits *most,
                    struct job_limits *limits);
