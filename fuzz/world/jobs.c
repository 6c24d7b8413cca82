/* Jobs that run only on paper: their start is judged, and the dialogue says how they end. */
#include "fuzz/oracle/tree.h"
#include "fuzz/world/world.h"

#include <signal.h>

enum {
    MOST_PRINTED = 300 << 10
};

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
    ORACLE_REQUIRE(!world->exchange->entry->ending, ORACLE_MODEL,
                   "a job was stopped after its end");
    world->exchange->changes++;
}

/* Each tenant's jobs print one letter of their own. They differ in the first digit of base64. */
static char letter_of(const struct entry *entry)
{
    return (char)(4 * (strlen(entry->record.tenant) + (entry->record.tenant[0] == 'a')));
}

void jobs_judge_output(const struct entry *entry, const struct node *output)
{
    static const char *const streams[] = {"stdout", "stderr"};

    for (size_t i = 0; i < COUNT_OF(streams); i++) {
        const struct node *stream = node_get(output, streams[i]);

        if (!stream || stream->size == 0)
            continue;
        ORACLE_REQUIRE(stream->text[0] == 'A' + letter_of(entry) / 4, ORACLE_TENANT_LEAK,
                       "a tenant got output that its job did not write");
        ORACLE_REQUIRE(entry->output_kb < 0 ||
                           (int64_t)stream->size <= (entry->output_kb * KIB + 2) / 3 * 4,
                       ORACLE_LIMIT, "more output was kept than outputKb");
    }
}

static void end_job(struct world *world, struct slot *slot, struct outcome outcome)
{
    struct entry *entry = slot->entry;
    struct job *job = slot->job;
    bool killed = outcome.signal == SIGKILL || outcome.signal == SIGTERM;

    entry->ending = true;
    entry->succeeded = !outcome.stopped && !outcome.signal && outcome.exit_code == 0;
    if (outcome.stopped)
        entry->final = outcome.stopped != REASON_STARTUP && outcome.stopped != REASON_KILLED;
    else /* an injected failure may have swallowed the "unavailable" */
        entry->final = entry->succeeded || !(killed || entry->unavailable || world_faults(world));
    world->links[STEP_CLIENTS + (slot - world->slots)].doomed = true;
    *slot = (struct slot){0};
    outcome.duration_ms = outcome.cpu_ms = outcome.peak_memory_kb = 1;
    core_job_ended(&world->core, job, &outcome);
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

static void write_output(struct world *world, const struct slot *slot, const struct step *step)
{
    size_t size = step->numbers[step->verb == VERB_PRINT ? 2 : 1] % MOST_PRINTED;
    char *bytes = memset(pool_take(world->scratch, size), letter_of(slot->entry), size);

    world->secret_is_public |= answer_has_secret(step->text, step->size);
    world->work += size / 4;
    if (step->verb == VERB_FILE)
        output_add_file(&slot->job->output, pool_copy(world->scratch, step->text, step->size),
                        bytes, size);
    else if (slot->job->output.files.size == 0) /* files come after the streams */
        output_add_stream(&slot->job->output, step->numbers[1] % STREAM_COUNT, bytes, size);
}

void jobs_take_step(struct world *world, const struct step *step)
{
    struct slot *slot = &world->slots[step->numbers[0] % WORLD_SLOTS];

    if (!slot->job)
        return;
    if (step->verb == VERB_END)
        end_job(world, slot,
                (struct outcome){.exit_code = (int)(step->numbers[1] % 256),
                                 .signal = (int)(step->numbers[2] % 65),
                                 .refused = step->size ? REASON_PROCESSES : REASON_NONE});
    else if (step->verb == VERB_STOP)
        stop_job(world, slot, step);
    else
        write_output(world, slot, step);
}
