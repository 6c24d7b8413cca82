/* What the files of the core share. Each decision is a function that is called from another file,
 * so that a test can put a flawed one in its place when it links. */
#pragma once

#include "broker/jobs/core.h"

#define DISK_TROUBLE "the disk is full or failing"

/* send.c */

/* Closes the reply in core->reply and queues it. A peer that cannot be answered is broken. */
void peer_send(struct core *core, struct peer *peer);
void peer_refuse(struct core *core, struct peer *peer, int64_t id, enum refusal refusal,
                 const char *message);
void peer_break(struct core *core, struct peer *peer);

/* client.c and channel.c: each answers a valid request of its phase, now or later. */

void client_handle(struct core *core, struct peer *peer, const struct request *request);
void channel_handle(struct core *core, struct peer *peer, const struct request *request);

/* waiters.c */

/* Answers with the record, and with the output too if the job has ended. */
void waiters_answer(struct core *core, struct peer *peer, int64_t id, const struct record *record);

/* Refuses the request if the peer cannot wait, and returns false. */
bool waiters_add(struct core *core, struct peer *peer, int64_t id, struct job *job);
void waiters_job_ended(struct core *core, struct job *job);

/* Answers `busy` to those who wait for the job and have room for an answer. */
void waiters_refuse(struct core *core, struct job *job, const char *message);

/* Answers those whose jobs have ended, for as long as the peer has room. */
void waiters_flush(struct core *core, struct peer *peer);
void waiters_drop(struct peer *peer);

/* queue.c */

/* Stores the record, with `part` if not NULL, and queues its job. A failure changes nothing. */
int queue_add(struct core *core, struct tenant *tenant, const struct record *record,
              const struct part *part);

/* Ends a job that never started. A failure changes nothing. */
int queue_drop(struct core *core, struct job *job, enum reason reason, const char *detail);

/* lookup.c */

/* Finds a job of this tenant alone. *job is NULL if it has ended. -ENOENT if there is none. */
int lookup_job(struct core *core, struct tenant *tenant, const char *job_id, struct record *record,
               struct job **job);

/* A record for an attempt that has not started. */
struct record lookup_new_record(const struct tenant *tenant, const char *job_id, const char *digest,
                                int64_t attempt);

/* The tenant whose turn it is: of those with a queue, the one that runs least and waited most. */
struct tenant *lookup_next_tenant(struct core *core);

/* classify.c */

/* Fills in how the record's attempt ended. `trouble` is as in struct job. */
void classify(struct record *record, const struct outcome *outcome, enum reason trouble);

/* journal.c: at most once, for each call that changes the object store. */

enum journal_answer {
    JOURNAL_NEW,     /* now marked as begun: carry it out */
    JOURNAL_DONE,    /* an earlier attempt carried it out */
    JOURNAL_UNKNOWN, /* it was begun, and nobody knows whether it happened */
};

void journal_name(const struct object_call *call, char name[SHA256_HEX_SIZE]);

/* Returns an answer or a negative errno. */
int journal_begin(struct core *core, const struct job *job, const char *name);

/* If this cannot be stored, the effect stays unknown. */
void journal_end(struct core *core, const struct job *job, const char *name, bool happened);

/* audit.c: no line holds a token, or anything that a job was given or wrote. */

void audit_record(struct core *core, const char *event, const struct record *record);
void audit_hello(struct core *core, const struct tenant *tenant);

/* `what` must come from the broker or its configuration, never from the job. */
void audit_call(struct core *core, struct job *job, const char *what, bool allowed);
void audit_write_metrics(struct buffer *into, const struct tenant *tenant);
