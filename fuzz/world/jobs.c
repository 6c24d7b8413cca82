/* Jobs that run only on paper: their start is judged, and the dialogue says how they end. */
#include "fuzz/oracle/tree.h"
#include "fuzz/world/world.h"

#include <signal.h>

static void judge_start(const struct world *world, const struct entry *entry, const struct job *job,
                        const struct request *request)
{
    const struct node *config = world->setting->model;

    ORACLE_REQUIRE(entry && tree_matches(request->root, entry->submit), ORACLE_UNAUTHORISED,
                   "a job started that no tenant had submitted in this form");
    ORACLE_REQUIRE(settings_find_tenant(world->setting, entry->record.tenant) &&
                       same_word(job->tenant->config->name, entry->record.tenant),
                   ORACLE_UNAUTHORISED, "a job started under a tenant that is not its own");
    ORACLE_REQUIRE(entry->started < entry->record.attempt, ORACLE_TWICE,
                   "one attempt at a job started twice");
    ORACLE_REQUIRE(entry->record.status == STATUS_RUNNING, ORACLE_TWICE,
                   "a job started before that was stored, so a restart would run it again");
    ORACLE_REQUIRE(!message_asks_too_much(config, entry->submit), ORACLE_LIMIT,
                   "a job started above the configured limits");
    for (size_t i = 0; i < MESSAGE_LIMIT_COUNT; i++)
        ORACLE_REQUIRE(job->limits.of[i] == message_limit_of(config, entry->submit, i),
                       ORACLE_LIMIT, "a job started with limits other than its own");
}

void jobs_on_start(void *context, struct job *job, const struct request *request)
{
    struct world *world = context;
    struct entry *entry = ledger_find(world, job->record.tenant, job->record.job_id);
    int64_t concurrency = node_integer(world->setting->model, "concurrency", 0);
    int free_slot = 0;

    while (free_slot < concurrency && world->slots[free_slot].job)
        free_slot++;
    oracle_trace(job->record.job_id, strlen(job->record.job_id), "        started as %d: %s/",
                 STEP_CLIENTS + free_slot, job->record.tenant);
    judge_start(world, entry, job, request);
    ORACLE_REQUIRE(free_slot < concurrency, ORACLE_LIMIT, "more jobs run than the concurrency");
    entry->started = entry->record.attempt;
    entry->output_kb = job->limits.of[LIMIT_OUTPUT_KB];
    world->slots[free_slot] = (struct slot){job, entry};
}

void jobs_on_stop(void *context, struct job *job)
{
    struct world *world = context;

    oracle_trace(job->record.job_id, strlen(job->record.job_id), "        told to stop: %s/",
                 job->record.tenant);
    ORACLE_REQUIRE(world_asked(world, "cancel") &&
                       world->exchange->entry ==
                           ledger_find(world, job->record.tenant, job->record.job_id),
                   ORACLE_UNAUTHORISED, "a job was stopped without a cancel from its tenant");
    ORACLE_REQUIRE(world->exchange->entry->attempt.sandbox, ORACLE_MODEL,
                   "a job was stopped that had not started");
    ORACLE_REQUIRE(!world->exchange->entry->ending, ORACLE_MODEL,
                   "a job was stopped after its end");
    ORACLE_REQUIRE(!world->exchange->entry->attempt.told_to_stop, ORACLE_TWICE,
                   "a job was stopped twice");
    world->exchange->entry->attempt.told_to_stop = true;
    world->exchange->changes++;
}

static void end_job(struct world *world, struct slot *slot, struct outcome outcome)
{
    struct entry *entry = slot->entry;
    struct job *job = slot->job;
    struct link *channel = &world->links[STEP_CLIENTS + (slot - world->slots)];
    bool killed = outcome.signal == SIGKILL || outcome.signal == SIGTERM;

    entry->ending = true;
    entry->succeeded = !outcome.stopped && !outcome.signal && outcome.exit_code == 0;
    if (outcome.stopped)
        entry->final = outcome.stopped != REASON_STARTUP && outcome.stopped != REASON_KILLED;
    else /* an injected failure may have swallowed the "unavailable" */
        entry->final = entry->succeeded || !(killed || entry->unavailable || world_faults(world));
    channel->doomed = true;
    *slot = (struct slot){0};
    outcome.duration_ms = ++world->events; /* no two measures are alike */
    outcome.cpu_ms = 100 * outcome.duration_ms;
    outcome.peak_memory_kb = 100 * outcome.cpu_ms;
    entry->attempt.outcome = outcome;
    core_job_ended(&world->core, job, &outcome);
    if (channel->open && channel->calling) { /* its call may end before the server closes it */
        core_call_ended(&world->core, &channel->peer, false, &(struct buffer){0});
        ORACLE_REQUIRE(channel->peer.state == PEER_BROKEN, ORACLE_UNAUTHORISED,
                       "a channel outlived its job");
    }
    if (!entry->attempt.ending) {
        ORACLE_REQUIRE(world_is_faulty(world), ORACLE_MODEL, "a job's end was not stored");
        entry->attempt.output_dropped = true;
    }
}

static void stop_job(struct world *world, struct slot *slot, const struct step *step)
{
    static const enum reason reasons[] = {
        REASON_TIMEOUT,   REASON_MEMORY,  REASON_CPU,   REASON_PROCESSES, REASON_DISK,
        REASON_CANCELLED, REASON_STARTUP, REASON_INPUT, REASON_KILLED,
    };
    struct outcome outcome = {.stopped = reasons[step->numbers[1] % COUNT_OF(reasons)],
                              .exit_code = (int)(step->numbers[2] % 257) - 1};

    memcpy(outcome.detail, step->text, (size_t)smaller((int64_t)step->size, DETAIL_SIZE - 1));
    world->secret_is_public |= answer_has_secret(step->text, step->size);
    end_job(world, slot, outcome);
}

void jobs_take_step(struct world *world, const struct step *step)
{
    static const enum reason refusals[] = {REASON_NONE, REASON_PROCESSES, REASON_DISK};
    struct slot *slot = &world->slots[step->numbers[0] % WORLD_SLOTS];

    if (!slot->job)
        return;
    if (step->verb == VERB_END)
        end_job(world, slot,
                (struct outcome){.exit_code = (int)(step->numbers[1] % 256),
                                 .signal = (int)(step->numbers[2] % 65),
                                 .refused = refusals[smaller((int64_t)step->size, 2)]});
    else if (step->verb == VERB_STOP)
        stop_job(world, slot, step);
    else
        outputs_take_step(world, slot, step);
}
