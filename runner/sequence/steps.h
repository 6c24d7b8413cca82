/*
 * A sequence is a list of calls to a described service, by two tenants and by strangers. It is the
 * fuzzer's input, and the "steps" of a saved check. docs/sequences.md describes its keys.
 */
#pragma once

#include "runner/plan/target.h"

enum {
    STEPS_JOBS = 8, /* that one sequence may name */
};

struct caller {
    const char *name;
    int tenant;        /* 0 or 1; -1 for a stranger */
    const char *shell; /* its token, in a shell that has the tenants'; or NULL for none */
};

extern const struct caller steps_callers[]; /* the tenants first; ending with {0} */
extern const struct field steps_fields[];   /* of an object that has "steps" */

const struct caller *step_caller(const cJSON *step);
struct account caller_account(struct arena *arena, const struct caller *caller,
                              const struct account *tenants);

/* API_VERBS for a call that the target's file does not describe, "wait" and "pause". */
enum api_verb step_verb(const cJSON *step);

static inline bool step_is(const cJSON *step, const char *call)
{
    return same_text(json_text(step, "call", ""), call);
}

/* Whether a tenant makes the call just as the target's file describes it. */
bool step_is_plain(const cJSON *step);

/* Whether an edit has this "how". */
bool step_has_edit(const cJSON *step, const char *how);

/* The limit that the step's probe goes past, or LIMIT_COUNT. */
enum limit step_ramp(const cJSON *step);

/* Building: */

cJSON *steps_add(cJSON *steps, const char *call, const char *as, int job);

/* Adds the calls that start a job, and returns its submit. */
cJSON *steps_add_job(cJSON *steps, const struct api *api, const char *as, int job,
                     const char *probe);

/* Takes the value. */
void step_set(cJSON *step, const char *key, cJSON *value);

/* Adds copies of them. */
void step_add_edits(cJSON *step, const cJSON *edits);

/* Reads a saved check, or an input of the corpus. The steps are the arena's. */
int steps_parse(struct arena *arena, const char *name, const char *text, size_t size,
                const cJSON **steps, struct problem *problem);
