/*
 * What there is to fuzz in a service: its calls, and the changes that are worth making to each. A
 * change is a list of edits. All of them come from here, so this is where safety rule 9 is kept: no
 * change holds a program, or an address that is not a decoy's.
 */
#pragma once

#include "runner/sequence/scene.h"
#include "runner/service/options.h"

/* The names of a field that holds a file's content. */
#define SURFACE_CONTENTS "@(content|contents|data|text)"

struct surface_call {
    const char *name; /* as a step's "call" */
    enum api_verb verb;
    bool reads;
    bool public;     /* it asks for no token */
    const char *key; /* the placeholder in its path, as "{id}"; or NULL */
    bool sets_up;    /* it makes a job's session, or may change it */
    cJSON *required; /* the edits without which a call that is only listed would be refused */
    cJSON *changes;  /* to its own fields */
};

struct surface {
    struct arena *arena;
    const struct scene *scene;
    struct surface_call *calls;
    size_t call_count;
    cJSON *job_changes;    /* to the fields of submit, and of the calls that set up its session */
    cJSON *common;         /* changes for any call: to its path, method, headers and query */
    cJSON *no_source;      /* the change that takes the job out of a submit */
    struct strings fields; /* of those calls, that their descriptions know */
    struct strings modes;  /* those that are flags or choices */
    struct strings limit_fields[LIMIT_COUNT];
    struct strings intruders; /* callers who have no right to the first tenant's jobs */
    const char *second;       /* the second tenant; the first if there is only one */
};

int surface_learn(struct surface *surface, const struct scene *scene, struct problem *problem);

/* Whether one of the edits is to a field that asks for this limit; for LIMIT_COUNT, for any. */
bool surface_touches_limit(const struct surface *surface, const cJSON *edits, enum limit limit);

/* surface_fields.c */

void surface_add_call(struct surface *surface, struct surface_call call,
                      const struct api_call *described, struct options options);

/* Moves one change from each list in turn, so that a short campaign has tried the likeliest of
 * every field. */
void surface_deal(cJSON *lists, cJSON *changes);

/* values.c */

enum field_kind {
    KIND_SOURCE,
    KIND_PROGRAM, /* its text could name one */
    KIND_KEY,     /* an idempotency key */
    KIND_LIMIT,
    KIND_NUMBER,
    KIND_FLAG,
    KIND_CHOICE,
    KIND_URL,
    KIND_FILE_NAME,
    KIND_TEXT,
    KIND_HOLDER, /* of other fields */
    KIND_ID,     /* a placeholder in a path */
};

struct surface_field {
    const char *at;
    enum field_kind kind;
    double usual;         /* of a number */
    const cJSON *choices; /* or NULL */
    const char *example;  /* or NULL */
    const cJSON *with;    /* the values that its neighbours need, by pointer; or NULL */
};

/* A new list of changes, the likeliest to be accepted first. */
cJSON *values_for_field(struct arena *arena, const struct surface_field *field);

/* Fields that a service may obey without listing them. */
cJSON *values_unlisted(struct arena *arena);

cJSON *values_common(struct arena *arena, const struct api *api);

/* envelopes.c: each ends with NULL. */

extern const char *const envelopes_of_http[], *const envelopes_of_mcp[], *const envelopes_of_body[];
