/*
 * Requests that wait for a job's end. A reply is built from the store only when the peer has room
 * for it, so a client that waits a thousand times and never reads costs a few bytes for each.
 */
#include "broker/jobs/internal.h"

void waiters_answer(struct core *core, struct peer *peer, int64_t id, const struct record *record)
{
    reply_start(&core->reply, id);
    buffer_append_text(&core->reply, ",\"record\":{");
    record_write_members(&core->reply, record);
    buffer_append_text(&core->reply, record_has_ended(record) ? "},\"output\":" : "}");
    if (record->output_expired)
        output_write(&core->reply, &output_all_cut);
    if (record_has_ended(record) && !record->output_expired &&
        core->store->load_part(core->store, record, PART_OUTPUT, &core->reply) < 0)
        peer_refuse(core, peer, id, REFUSAL_BUSY, "the job's output cannot be read");
    else
        peer_send(core, peer);
}

static void attach(struct waiter *waiter, struct job *job)
{
    waiter->job = job;
    LIST_INSERT_HEAD(&job->waiters, waiter, of_job);
    TAILQ_INSERT_TAIL(&waiter->peer->waiting, waiter, of_peer);
}

bool waiters_add(struct core *core, struct peer *peer, int64_t id, struct job *job)
{
    size_t size = strlen(job->record.job_id) + 1;
    struct waiter *waiter =
        peer->wait_count < PEER_MAX_WAITS ? malloc(sizeof *waiter + size) : NULL;

    if (!waiter) {
        peer_refuse(core, peer, id, REFUSAL_BUSY, "too many requests are waiting");
        return false;
    }
    waiter->peer = peer;
    waiter->id = id;
    memcpy(waiter->job_id, job->record.job_id, size);
    attach(waiter, job);
    peer->wait_count++;
    return true;
}

void waiters_job_ended(struct core *core, struct job *job)
{
    for (struct waiter *waiter; (waiter = LIST_FIRST(&job->waiters));) {
        struct peer *peer = waiter->peer;

        LIST_REMOVE(waiter, of_job);
        waiter->job = NULL;
        TAILQ_REMOVE(&peer->waiting, waiter, of_peer);
        TAILQ_INSERT_TAIL(&peer->ready, waiter, of_peer);
        waiters_flush(core, peer);
    }
}

void waiters_refuse(struct core *core, struct job *job, const char *message)
{
    for (struct waiter *waiter = LIST_FIRST(&job->waiters), *next; waiter; waiter = next) {
        struct peer *peer = waiter->peer;

        next = LIST_NEXT(waiter, of_job);
        if (peer->out.size >= PEER_BACKLOG || peer->state == PEER_BROKEN)
            continue;
        LIST_REMOVE(waiter, of_job);
        TAILQ_REMOVE(&peer->waiting, waiter, of_peer);
        peer->wait_count--;
        peer_refuse(core, peer, waiter->id, REFUSAL_BUSY, message);
        free(waiter);
    }
}

void waiters_flush(struct core *core, struct peer *peer)
{
    while (!TAILQ_EMPTY(&peer->ready) && peer->out.size < PEER_BACKLOG &&
           peer->state != PEER_BROKEN) {
        struct waiter *waiter = TAILQ_FIRST(&peer->ready);
        struct record record;
        struct job *job;
        int result = lookup_job(core, peer->tenant, waiter->job_id, &record, &job);

        TAILQ_REMOVE(&peer->ready, waiter, of_peer);
        if (job) { /* it was retried in the meantime */
            attach(waiter, job);
            continue;
        }
        peer->wait_count--;
        if (result < 0)
            peer_refuse(core, peer, waiter->id, REFUSAL_BUSY, "the job's record cannot be read");
        else
            waiters_answer(core, peer, waiter->id, &record);
        free(waiter);
    }
}

void waiters_drop(struct peer *peer)
{
    TAILQ_CONCAT(&peer->waiting, &peer->ready, of_peer);
    for (struct waiter *waiter; (waiter = TAILQ_FIRST(&peer->waiting));) {
        TAILQ_REMOVE(&peer->waiting, waiter, of_peer);
        if (waiter->job)
            LIST_REMOVE(waiter, of_job);
        free(waiter);
    }
    peer->wait_count = 0;
}
