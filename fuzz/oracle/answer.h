/* The oracles that need only a request and its reply, and so work from outside a broker too. */
#pragma once

#include "fuzz/model/message.h"

/* Every token and credential that a fuzzed broker is given starts with this. */
#define ANSWER_SECRET "s3cr3t"

struct answer {
    const struct node *root;
    const struct node *record; /* or NULL */
    int64_t id;
    bool ok;
    const char *code; /* of a refusal, or "" */
};

/* What the model knew when a request was sent. */
struct circumstances {
    const struct node *config;
    enum speaker speaker;
    const char *tenant;        /* after hello */
    const struct node *submit; /* that made the tenant's job of this id, or NULL */
    bool others_have_it;       /* whether another tenant has a job of this id */
    bool may_refuse;           /* a broker other than ours need not take all that ours takes */
};

/* Reads the body of a reply, whose form it judges. */
struct answer answer_read(struct pool *pool, const char *bytes, size_t size);

void answer_judge(const struct answer *answer, const struct message *request,
                  const struct circumstances *circumstances);

/* A record may be shown only to its tenant, and only when asked for. */
void answer_judge_record(const struct node *record, const char *tenant, const char *job_id);

bool answer_has_secret(const char *bytes, size_t size);
