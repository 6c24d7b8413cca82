/*
 * All that surrounds the broker's core in the dialogue harness: its clients, jobs, store, object
 * store and clock. The world gives the core one event at a time and remembers which. So whatever
 * the core then stores, starts, dials or says can be held against its cause.
 */
#pragma once

#include "broker/jobs/core.h"
#include "fuzz/model/configuration.h"
#include "fuzz/model/response.h"
#include "fuzz/model/step.h"
#include "fuzz/oracle/answer.h"
#include "fuzz/oracle/oracle.h"
#include "fuzz/world/fault.h"
#include "lib/clock.h"

enum {
    WORLD_MAX_INPUT = 64 << 10,
    WORLD_MAX_JOBS = 24, /* then the store is full */
    WORLD_SLOTS = STEP_LINKS - STEP_CLIENTS,
    WORLD_SETTINGS = 3,
    WORLD_TENANTS = 3,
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
    int64_t done;           /* how often it is known to have been */
    int64_t matched;        /* how many of those the latest attempt has been told of */
    bool open;              /* it was begun, and its end is unknown */
    bool unsure;            /* the model has lost track of these three */
    struct effect *next;
};

struct ending {
    const char *reason, *status, *class;
};

/* What the world did to a job's latest attempt. */
struct attempt {
    int64_t queued_at;   /* in world->events */
    const char *sandbox; /* NULL until it starts */
    char started_at[CLOCK_UTC_SIZE];
    int64_t calls;
    enum reason trouble; /* what its last refused call would make of a failure */
    bool told_to_stop;
    size_t printed[STREAM_COUNT];
    struct written_file *files, *last_file;
    bool output_unsure;  /* memory failed while it was written */
    bool output_dropped; /* its end could not be stored with it */
    bool expired;
    struct outcome outcome;
    const struct ending *ending; /* NULL until that is stored */
};

struct word_count {
    const char *word;
    int64_t count;
};

/* What a tenant has done since the broker started. */
struct tally {
    int64_t submitted, duplicates, retries, refused, calls_allowed, calls_denied, cpu_ms;
    struct word_count ended[STATUS_COUNT], reasons[REASON_COUNT];
    int64_t last_turn; /* in world->events */
};

struct log_line {
    const char *event;
    const struct entry *entry;
    const char *tenant; /* NULL for a line with the entry's whole record */
    const char *action;
    bool allowed;
    const char *cause; /* of the store's failure */
};

/* A job as it is stored, and what the model knows of it. */
struct entry {
    struct record record;
    struct stored_part *parts;
    const struct node *submit;
    int64_t started; /* the latest attempt that ran */
    int64_t retries;
    struct attempt attempt;
    bool spoiled; /* its stored request is missing or damaged */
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
    bool held;                 /* its replies are not being read */
    bool doomed;               /* it broke the framing, or its job has ended */
    bool shut;                 /* the other side sends no more */
    bool tunnel;               /* its latest call is a connect */
    enum peer_state announced; /* at the latest wake */
    enum speaker speaker;
    const struct node *tenant; /* of the configuration */
    struct entry *entry;       /* on a channel */
    char *frame;               /* the one that is being sent, with its header */
    size_t frame_size;
    size_t judged; /* bytes of peer.out */
    struct debt *debts;
    size_t debt_count;
    bool debts_unsure; /* a refusal had the id of several */
    bool calling;
    int64_t call_id;
    struct effect *call_effect;
    struct response response; /* that ends the call */
};

/* The request that the core is handling. */
struct exchange {
    struct link *link;
    struct message message;
    struct circumstances circumstances;
    struct entry *entry;   /* the job that it names, if it is valid and the tenant has that job */
    struct effect *effect; /* that it asks for, or NULL */
    const char *due;       /* see forecast_make */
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
    bool disk_is_full; /* the store can be read, and not written */
    uint64_t faults_before_step;
    uint64_t memory_faults_before_start;
    char now[CLOCK_UTC_SIZE];
    int64_t events;
    struct tally tallies[WORLD_TENANTS + 1]; /* the last is for one that has left */
    struct log_line owed;
    int64_t strangers_second, strangers;
    struct sandbox_name *sandbox_names;
    size_t work;
    int64_t ticked_ms; /* when the store last worked */
    bool recovering, stalling;
    bool secret_is_public; /* the dialogue made it a name, so it may be echoed */
    struct exchange *exchange;
    struct slot slots[WORLD_SLOTS];
    struct link links[STEP_LINKS];
    size_t entry_count;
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

/* Whether the core may have dropped a request, a reply or a line of the log since it started. */
static inline bool world_lost_memory(const struct world *world)
{
    return fault_of_memory.fired != world->memory_faults_before_start;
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
void ledger_spoil(struct world *world, const struct step *step);

/* jobs.c */

void jobs_on_start(void *context, struct job *job, const struct request *request);
void jobs_on_stop(void *context, struct job *job);
void jobs_take_step(struct world *world, const struct step *step);

/* outputs.c */

void outputs_take_step(struct world *world, const struct slot *slot, const struct step *step);
void outputs_judge(struct world *world, const struct entry *entry, const struct node *output);

/* records.c */

void records_note_start(struct world *world, struct entry *entry, const struct record *record);
void records_note_end(struct world *world, struct entry *entry, const struct record *record);
bool records_may_retry(const struct entry *entry);
void records_judge(const struct entry *entry, const struct node *record);

/* upkeep.c */

/* For the store. It judges the budget of bytes that it is given, but only age makes output due. */
int upkeep_expire_next(struct store *store, int64_t ended_by_ms, int64_t budget,
                       struct record *record);
void upkeep_sweep(struct world *world);

/* Whether the job needs a working store to start, or to end. */
bool upkeep_holds_up(const struct entry *entry);
void upkeep_after_failure(struct world *world);

/* turns.c */

/* The queued job is about to start, or to be dropped in place of that. */
void turns_judge(struct world *world, const struct entry *entry);

/* accounts.c */

struct tally *accounts_tally(struct world *world, const char *name);
void accounts_owe(struct world *world, struct log_line line);
void accounts_note_record(struct world *world, const struct entry *entry, const char *event);
void accounts_note_hello(struct world *world, const struct node *tenant);
void accounts_note_call(struct world *world, struct entry *entry, const char *action, bool allowed);
void accounts_judge_line(struct world *world, const struct node *line);
void accounts_judge_metrics(struct world *world, const char *tenant, const struct node *metrics);

/* By now, the log must have the line that it was owed. */
void accounts_settle(struct world *world);

/* forecast.c */

#define FORECAST_DIAL "a call"

/* A refusal's code, "" for ok, FORECAST_DIAL, or NULL if the model cannot tell. */
const char *forecast_make(struct world *world, const struct exchange *exchange);
void forecast_judge(const struct world *world, const struct link *link, const char *due,
                    const char *given);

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
