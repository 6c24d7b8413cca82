/*
 * The broker without its effects. Bytes, events and a time go in; bytes and actions come out. It
 * opens no socket, starts no process and reads no clock, so the same inputs give the same outputs.
 *
 * The caller sets `now_ms` before an event, and calls core_tick after a batch of them. An action
 * must not call back into the core: its result is reported afterwards, as an event.
 */
#pragma once

#include "broker/jobs/config.h"
#include "broker/protocol/output.h"
#include "broker/protocol/request.h"
#include "broker/store/store.h"
#include "lib/frame.h"

#include <sys/queue.h>

enum {
    PEER_BACKLOG = 64 << 10, /* with this much unsent, a peer's requests wait */
    PEER_MAX_WAITS = 1024,
    JOB_MAX_AUDITED_CALLS = 256,
    MAX_AUDITED_STRANGERS = 16, /* a second, so that no stranger can fill the disk */
};

/* A request that is answered when a job ends. */
struct waiter {
    TAILQ_ENTRY(waiter) of_peer;
    LIST_ENTRY(waiter) of_job;
    struct peer *peer;
    struct job *job; /* NULL once it has ended */
    int64_t id;
    char job_id[];
};

/* A job whose end is not yet in the store. */
struct job {
    TAILQ_ENTRY(job) link;
    struct tenant *tenant;
    struct record record; /* as stored */
    struct job_limits limits;
    struct output output;
    LIST_HEAD(, waiter) waiters;
    LIST_HEAD(, peer) channels;
    enum reason trouble; /* REASON_PERMISSION or REASON_NETWORK: its latest failed call */
    uint64_t calls;
    bool cancelled;
    bool ended; /* with `outcome`; core_tick keeps trying to store that */
    struct outcome outcome;
    int output_error; /* why its output was dropped, or 0 */
    void *owner;      /* the caller's */
};

TAILQ_HEAD(job_list, job);
TAILQ_HEAD(waiter_list, waiter);

struct tenant {
    const struct tenant_config *config;
    struct job_list queued, running;
    size_t queued_count, running_count;
    uint64_t last_turn;
    struct {
        int64_t submitted, duplicates, retries, refused, calls_allowed, calls_denied, cpu_ms;
        int64_t ended[STATUS_COUNT], reasons[REASON_COUNT];
    } metrics;
};

enum peer_state {
    PEER_OPEN,
    PEER_CALLING, /* a call of the job's is under way, and its next request waits */
    PEER_TUNNEL,  /* after `out`, the caller relays bytes; the core takes no more */
    PEER_ENDING,  /* no more is read; close it once core_peer_is_done */
    PEER_BROKEN,  /* close it now */
};

/* One connection: a client's, or one on a job's channel. */
struct peer {
    enum peer_state state;
    enum phase phase;
    struct frame_decoder decoder;
    struct buffer out; /* frames to send; see core_sent */
    struct tenant *tenant;
    struct waiter_list waiting, ready;
    size_t wait_count;
    struct job *job; /* on a channel, until the job ends */
    LIST_ENTRY(peer) of_job;
    struct {
        int64_t id;
        bool tunnel;
        char effect[SHA256_HEX_SIZE]; /* its name in the journal; empty if it changes nothing */
    } call;
    void *owner; /* the caller's */
};

struct core_actions {
    /* Run the submit request under job->limits. Whatever happens, core_job_ended must follow. */
    void (*start)(void *context, struct job *job, const struct request *request);
    /* End a started job early. core_job_ended still follows. */
    void (*stop)(void *context, struct job *job);
    /* Connect. With `http`, send that and read the response; without, prepare a tunnel.
     * core_call_ended follows, unless the peer is closed or broken first. */
    void (*dial)(void *context, struct peer *peer, const char *host, uint16_t port,
                 const struct buffer *http);
    /* The peer has new bytes in `out`, or a new state. */
    void (*wake)(void *context, struct peer *peer);
    /* One line for the audit log, with its newline. */
    void (*audit)(void *context, const char *line, size_t size);
};

struct core {
    /* Set by the caller before core_open. */
    const struct config *config;
    struct store *store;
    const struct core_actions *actions;
    void *context;
    uint32_t instance; /* tells this run's sandbox names from another's */
    int64_t now_ms;    /* since the epoch */
    bool draining;     /* may be set at any time: no job is accepted any more */

    struct tenant *tenants;
    size_t queued_count, running_count;
    size_t unsaved_count;
    uint64_t turns;
    int64_t strangers_second, strangers; /* refused hellos, and the second that they count for */
    struct buffer reply, line;
};

/* Recovers from the store: jobs that ran are Lost, and queued ones are queued again. */
int core_open(struct core *core);

/* Also after a failed core_open. Every peer must have been closed. Stores nothing. */
void core_close(struct core *core);

/* Starts the jobs that have room. Returns false if the store failed: then call it again soon. */
bool core_tick(struct core *core);

/* For when core_tick has failed for a while: answers `busy` to all who wait for what it holds up.
 */
void core_refuse_stalled(struct core *core);

/* Writes to the audit log that the store failed with this negative errno. */
void core_audit_store(struct core *core, int error);

/* Lets one job's output expire, if any is due. Returns whether one did. */
bool core_expire_one(struct core *core);

/* A new connection: a client's if `job` is NULL, else on the channel of that running job. */
void core_peer_open(struct peer *peer, struct job *job, void *owner);
void core_peer_close(struct peer *peer);

/* Returns how many bytes were taken. The rest must be offered again once the peer wants input. */
size_t core_receive(struct core *core, struct peer *peer, const char *bytes, size_t size);
void core_receive_end(struct core *core, struct peer *peer);

/* The first `size` bytes of `out` have gone. Replies that waited for room may take their place. */
void core_sent(struct core *core, struct peer *peer, size_t size);

static inline bool core_peer_wants_input(const struct peer *peer)
{
    return peer->state == PEER_OPEN && peer->out.size < PEER_BACKLOG;
}

static inline bool core_peer_is_done(const struct peer *peer)
{
    return peer->state == PEER_BROKEN ||
           (peer->state == PEER_ENDING && peer->out.size == 0 && peer->wait_count == 0);
}

/* Output goes into job->output first. The job's channels break, and `job` is no longer valid. */
void core_job_ended(struct core *core, struct job *job, const struct outcome *outcome);

/* `connected` is false only if the other side cannot have seen a byte. `response` is all that an
 * object store sent, and is not read for a tunnel. */
void core_call_ended(struct core *core, struct peer *peer, bool connected,
                     const struct buffer *response);
