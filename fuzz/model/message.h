/* The protocol's requests, written down a second time from its manual, as plainly as can be. */
#pragma once

#include "fuzz/model/node.h"

enum {
    MESSAGE_MAX_SIZE = 1 << 20,
    MESSAGE_LIMIT_COUNT = 8,
};

#define MESSAGE_NO_ID INT64_MIN
#define MESSAGE_UNLIMITED INT64_C(-1)

enum speaker {
    SPEAKER_STRANGER, /* a client before hello */
    SPEAKER_TENANT,
    SPEAKER_JOB,
};

struct message {
    const struct node *root; /* NULL unless it is strict JSON */
    bool is_json;            /* even with a number that is too long to read */
    int64_t id;
    const char *op;
    const char *job_id;
    enum speaker speaker; /* who may send this op */
    bool is_request;      /* it has an id, the right version and a known op */
    const char *flaw;     /* a fixed text that says why nobody may send it; or NULL */
};

struct message_limit {
    const char *key;
    int64_t least, most, standard;
};

extern const struct message_limit message_limits[MESSAGE_LIMIT_COUNT];

struct message message_read(struct pool *pool, const char *bytes, size_t size);

/* Why this speaker must be refused, or NULL. */
const char *message_objection(const struct message *message, enum speaker speaker);

/* The code of that refusal. */
const char *message_refusal(const struct message *message, enum speaker speaker);

static inline bool message_is(const struct message *message, const char *op)
{
    return same_word(message->op, op);
}

bool message_is_limits(const struct node *limits);

/* One limit of a configuration, or with `submit` the one that its job must get. */
int64_t message_limit_of(const struct node *config, const struct node *submit, size_t limit);
bool message_asks_too_much(const struct node *config, const struct node *submit);

bool message_same_job(const struct node *submit, const struct node *other);

/* The tenant of the configuration whose name and token a hello gives, or NULL. */
const struct node *message_authenticate(const struct node *config, const struct node *hello);
