/* One call that a target's file describes: the request made from it, and its reply read back. */
#pragma once

#include "runner/service/http.h"
#include "runner/target/session.h"

/* What a call is filled in with. */
struct call_values {
    struct variables variables;
    const cJSON *limits;  /* those that are asked for in place of the plan's; of any type */
    const cJSON *variant; /* see client.h */
};

/* A request before it is written out. */
struct call_draft {
    const char *method;
    const char *url; /* without its query */
    cJSON *query, *headers;
    cJSON *body; /* or NULL */
    bool is_form;
    const char *unfilled; /* a path that lacks a value; or NULL */
};

/* All of it is the arena's. */
struct call_draft call_fill(struct arena *arena, const struct session *session,
                            const struct api_call *call, struct call_values values);
struct http_request call_write(struct arena *arena, const struct api *api,
                               const struct call_draft *draft, const cJSON *variant);

/* A reply's JSON. Lines or events of JSON become a list, and anything else one text. */
const cJSON *call_parse(struct arena *arena, const struct exchange *exchange);

/* The protocol's code for the refusal that a reply is, or NULL if it is none. */
const char *call_refusal(struct arena *arena, const struct api *api,
                         const struct exchange *exchange, const cJSON *root);

/*
 * Adds what the reply says of a job that has ended to a "record" and an "output". Returns NULL, or
 * which pointer is wrong. `earlier` is the reply to poll if another call fetched the result.
 */
const char *call_read_result(struct arena *arena, const struct api *api, const cJSON *root,
                             const cJSON *earlier, cJSON *record, cJSON *output);

/* "submit.id (/id) finds nothing in the reply, which has /jobId, /state" */
const char *call_describe_miss(struct arena *arena, const char *key, const char *pointer,
                               const cJSON *root);

/* A new object with the reply's status. `whole` adds its headers and body, in base64, for checks
 * that search all that a stranger is told. */
cJSON *call_describe_reply(const struct api *api, const struct exchange *exchange, bool whole);
