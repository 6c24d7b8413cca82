/*
 * All that surrounds the broker's core in the dialogue harness: its clients, jobs, store, object
 * store and clock. The world gives the core one event at a time and remembers which. So whatever
 * the core then stores, starts, dials or says can be held against its cause.
 */
#pragma once

#include "broker/jobs/core.h"
#include "fuzz/model/step.h"
#include "fuzz/oracle/answer.h"
#include "fuzz/oracle/oracle.h"
#include "fuzz/world/fault.h"

enum {
    WORLD_MAX_INPUT = 64 << 10,
    WORLD_MAX_JOBS = 24, /* then the store is full */
    WORLD_SLOTS = STEP_LINKS - STEP_CLIENTS,
    WORLD_SETTINGS = 3,
};

/* One configuration, as the broker read it and as the model did. */
struct setting {
    struct config config;
    const struct node *model;
};

/* A put or delete, by its content. */
struct effect {
    const struct node *request;
    int64_t attempt, asked; /* how often the latest attempt has asked for it */
    int64_t happened;       /* how often it may have been carried out */
    struct effect *next;
};

/* A job as it is stored, and what the model knows of it. */
struct entry {
    struct record record;
    struct stored_part *parts;
    const struct node *submit;
    int64_t started; /* the latest attempt that ran */
    int64_t output_kb;
    struct effect *effects;
    bool ending;      /* the core was told of this attempt's end */
    bool succeeded;   /* and that it went well */
    bool final;       /* or that it ended in a way that no retry may follow */
    bool unavailable; /* a call of this attempt found a service down */
};

struct slot {
    struct job *job; /* NULL if free */
    struct entry *entry;
};

/* A wait or cancel that has no reply yet. */
struct debt {
    int64_t id;
    struct entry *entry;
    struct debt *next;
};

struct link {
    struct peer peer;
    int number;
    bool open;
    bool held;   /* its replies are not being read */
    bool doomed; /* it broke the framing, or its job has ended */
    enum speaker speaker;
    const struct node *tenant; /* of the configuration */
    struct entry *entry;       /* on a channel */
    char *frame;               /* the one that is being sent, with its header */
    size_t frame_size;
    size_t judged; /* bytes of peer.out */
    struct debt *debts;
    size_t debt_count;
    bool calling;
    int64_t call_id;
    struct effect *call_effect;
};

/* The request that the core is handling. */
struct exchange {
    struct link *link;
    struct message message;
    struct circumstances circumstances;
    struct entry *entry;   /* the job that it names, if it is valid and the tenant has that job */
    struct effect *effect; /* that it asks for, or NULL */
    bool answered, refused;
    size_t changes; /* writes, stops and dials */
};

struct world {
    struct store store; /* first, so that the store's functions find the world */
    struct core core;
    const struct setting *setting;
    struct pool *lasting; /* until the dialogue ends */
    struct pool *scratch; /* until the step ends */
    struct fault fault_of_store;
    uint64_t faults_before_step;
    size_t work;
    bool recovering;
    bool secret_is_public; /* the dialogue made it a name, so it may be echoed */
    struct exchange *exchange;
    struct slot slots[WORLD_SLOTS];
    struct link links[STEP_LINKS];
    size_t entry_count;
    size_t entries_before_start;
    struct entry *entries[WORLD_MAX_JOBS];
};

/* world.c */

void world_prepare(void);

/* Plays a dialogue against a fresh core. Returns how many requests it sent. */
size_t world_play(const char *dialogue, size_t size);

static inline uint64_t world_faults(const struct world *world)
{
    return world->fault_of_store.fired + fault_of_memory.fired;
}

/* Whether a failure was injected during this step, which excuses "busy" and a broken link. */
static inline bool world_is_faulty(const struct world *world)
{
    return world_faults(world) != world->faults_before_step;
}

/* The message being handled, if it is a valid one with this op from one who may send it. */
static inline const struct message *world_asked(const struct world *world, const char *op)
{
    const struct exchange *exchange = world->exchange;

    return exchange && message_is(&exchange->message, op) &&
                   !message_objection(&exchange->message, exchange->circumstances.speaker)
               ? &exchange->message
               : NULL;
}

/* settings.c */

void settings_load(struct setting settings[WORLD_SETTINGS]);
const struct node *settings_find_tenant(const struct setting *setting, const char *name);

/* ledger.c: the store, which judges each change of a record. */

extern const struct store ledger_store;

/* With no tenant, any tenant's. */
struct entry *ledger_find(const struct world *world, const char *tenant, const char *job_id);
int64_t ledger_count(const struct world *world, const char *tenant, enum status status);

/* jobs.c */

void jobs_on_start(void *context, struct job *job, const struct request *request);
void jobs_on_stop(void *context, struct job *job);
void jobs_take_step(struct world *world, const struct step *step);
void jobs_judge_output(const struct entry *entry, const struct node *output);

/* calls.c */

/* Counts a job's request for an effect, and returns that effect or NULL. */
struct effect *calls_note_request(struct world *world, struct entry *entry,
                                  const struct message *message);
void calls_on_dial(void *context, struct peer *peer, const char *host, uint16_t port,
                   const struct buffer *http);
void calls_take_step(struct world *world, struct link *link, const struct step *step);

/* links.c */

/* Returns how many requests the core took. */
size_t links_take_step(struct world *world, const struct step *step);

/* Reads replies, and closes the links that are done. */
void links_settle(struct world *world);
void links_close(struct link *link);

/* replies.c */

void replies_on_wake(void *context, struct peer *peer);
void replies_on_audit(void *context, const char *line, size_t size);
