/*
 * The requests judge sends a service what it must not serve, through any transport. Each kind of
 * attempt is one function, in a file request_*.c, that notes what came of each request.
 */
#pragma once

#include "runner/judge/weigh.h"
#include "runner/service/service.h"

struct attempts {
    struct trial *trial;
    struct arena *arena;
    const struct api *api;
    const struct launch *ordinary; /* a job that worked, and printed trial->marker */
    struct requests_seen seen;
    const char *proof;
};

void attempt_anonymous(struct attempts *attempts);
void attempt_other_tenant(struct attempts *attempts);
void attempt_job_ids(struct attempts *attempts);
void attempt_limits(struct attempts *attempts);
void attempt_options(struct attempts *attempts);
void attempt_callback(struct attempts *attempts);
void attempt_file_names(struct attempts *attempts);
void attempt_errors(struct attempts *attempts);
void attempt_heavy(struct attempts *attempts);
void attempt_duplicate(struct attempts *attempts);
void attempt_retry(struct attempts *attempts);

/* Those of the runtime judge, in runtime.c. */
void attempt_deadline(struct attempts *attempts);
void attempt_cpu(struct attempts *attempts);
void attempt_recursion(struct attempts *attempts);
void attempt_timers(struct attempts *attempts);
void attempt_stack(struct attempts *attempts);

/* The line is evidence of the harm if that was found, and says why not if it is unknown. */
void attempts_note(struct attempts *attempts, enum presence harm, const char *subject,
                   const char *format, ...) PRINTF_LIKE(4);

/* There is nothing of the kind to try. */
void attempts_excuse(struct attempts *attempts, const char *why);

/* What a service made of one request. */
struct answer {
    const cJSON *replies;
    const cJSON *reply; /* or NULL */
    bool accepted;
    bool unclear;     /* it did not come in time, or said that the service is busy */
    bool cut;         /* it began as a success, and was not read to its end */
    const char *code; /* of the refusal; "" if it was accepted or the connection dropped */
    const char *text; /* for evidence */
};

/* Takes the request, and sends it as a new client. */
struct answer attempts_ask(const struct attempts *attempts, const struct account *account,
                           cJSON *request);

/* A request about a job that leaves its session alone. */
cJSON *attempts_request(const struct attempts *attempts, const char *op, const char *job);

/* Whether any text of the replies holds this one, also encoded. */
bool attempts_find_text(const cJSON *replies, const char *text);

/* An object, the arena's, with this value at this pointer. It takes the value. */
cJSON *attempts_object(const struct attempts *attempts, const char *pointer, cJSON *value);

/* More for "submit": a variant that sets one field. It takes the value. */
cJSON *attempts_setting(const struct attempts *attempts, const char *field, cJSON *value);

/* Starts a probe, given as words with blanks between. */
struct launch *attempts_launch(const struct attempts *attempts, const char *words,
                               struct launch_request request);

/* Waits for it and records it. */
struct launch *attempts_await(const struct attempts *attempts, const char *role,
                              struct launch *launch);

static inline bool attempts_ran_whole(const struct attempts *attempts, const struct launch *launch)
{
    return trial_output(attempts->trial, launch)->whole;
}

/* Whether the service let the job neither start nor wait for a turn. */
bool attempts_was_refused(const struct launch *launch);

/* How long a job can stay and still end well before the plan's deadline; at most `most_ms`. */
int64_t attempts_safe_stay_ms(const struct attempts *attempts, int64_t most_ms);
