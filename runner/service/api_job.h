/* What the runner remembers of a job that it gave to a described service. */
#pragma once

#include "runner/service/call.h"

struct api_job {
    const char *name; /* the runner's own id for it */
    struct account account;
    struct variables given; /* by the service: {id}, and what "before" keeps */
    bool has_session;       /* that "after" is yet to end */
    const cJSON *ending;    /* the reply, if submit itself gave the result; or NULL */
    struct api_job *next;
};

/* A name that was never submitted stands for that id of the service's. */
struct api_job *api_job_named(struct session *session, const char *name);

/* The placeholders of a call about the job, by this account. */
struct variables api_job_variables(struct arena *arena, struct session *session,
                                   const struct api_job *job, const struct account *account);

/* Adds {source} and its like, for a pack that runs the request's "argv". Returns NULL, or why not.
 */
const char *api_job_add_source(struct arena *arena, struct session *session, const cJSON *request,
                               struct variables *variables);

/* Each takes what a reply gives. They return NULL, or what is wrong with the reply. */
const char *api_job_take_session(struct session *session, struct api_job *job, const cJSON *root);
const char *api_job_take_id(struct session *session, struct api_job *job,
                            const struct exchange *exchange, const cJSON *root);
