/*
 * A job's way from Queued through Running to its end. Each change is stored before anything acts on
 * it or hears of it; so after a crash the store never says less than what happened.
 */
#include "broker/jobs/internal.h"

#include <inttypes.h>
#include <stdio.h>

static void enqueue(struct core *core, struct tenant *tenant, struct job *job,
                    const struct record *record)
{
    job->tenant = tenant;
    job->record = *record;
    output_start(&job->output, 0);
    TAILQ_INSERT_TAIL(&tenant->queued, job, link);
    tenant->queued_count++;
    core->queued_count++;
}

static void unlist(struct core *core, struct job *job)
{
    struct tenant *tenant = job->tenant;

    if (job->record.status == STATUS_QUEUED) {
        TAILQ_REMOVE(&tenant->queued, job, link);
        tenant->queued_count--;
        core->queued_count--;
    } else {
        TAILQ_REMOVE(&tenant->running, job, link);
        tenant->running_count--;
        core->running_count--;
    }
}

int queue_add(struct core *core, struct tenant *tenant, const struct record *record,
              const struct part *part)
{
    struct job *job = calloc(1, sizeof *job);
    int result = job ? core->store->save(core->store, record, part) : -ENOMEM;

    if (result < 0)
        free(job);
    else
        enqueue(core, tenant, job, record);
    return result;
}

static int save_end(struct core *core, struct record *record, const struct output *output)
{
    AUTO_BUFFER struct buffer text = BUFFER_WITH_LIMIT(OUTPUT_JSON_MAX);

    record->ended_at_ms = core->now_ms;
    output_write(&text, output);
    if (text.error)
        return text.error;

    int result =
        core->store->save(core->store, record, &(struct part){PART_OUTPUT, text.data, text.size});
    if (result == 0)
        audit_record(core, "ended", record);
    return result;
}

static void explain_dropped_output(struct record *record, int error)
{
    size_t size = strlen(record->detail);

    snprintf(record->detail + size, sizeof record->detail - size,
             "%sthe broker could not store its output: %s", size ? "; " : "", strerror(-error));
}

static int finish(struct core *core, struct job *job, const struct outcome *outcome)
{
    struct tenant *tenant = job->tenant;
    struct record record = job->record;

    classify(&record, outcome, job->trouble);
    if (job->output_error)
        explain_dropped_output(&record, job->output_error);

    int result = save_end(core, &record, &job->output);
    if (result < 0)
        return result;

    tenant->metrics.ended[record.status]++;
    tenant->metrics.reasons[record.reason]++;
    tenant->metrics.cpu_ms += record.cpu_ms;
    core->unsaved_count -= job->ended;
    unlist(core, job);
    output_release(&job->output);
    waiters_job_ended(core, job);
    free(job);
    return 0;
}

int queue_drop(struct core *core, struct job *job, enum reason reason, const char *detail)
{
    struct outcome outcome = {.stopped = reason, .exit_code = -1};

    snprintf(outcome.detail, sizeof outcome.detail, "%s", detail);
    return finish(core, job, &outcome);
}

void core_job_ended(struct core *core, struct job *job, const struct outcome *outcome)
{
    for (struct peer *peer; (peer = LIST_FIRST(&job->channels));) {
        LIST_REMOVE(peer, of_job);
        peer->job = NULL;
        peer_break(core, peer);
    }
    job->outcome = *outcome;
    job->ended = true;
    core->unsaved_count++;

    int result = finish(core, job, outcome);
    if (result < 0 && output_discard(&job->output)) /* the record may fit alone */
        job->output_error = result;
}

static int start(struct core *core, struct job *job)
{
    AUTO_BUFFER struct buffer text = BUFFER_WITH_LIMIT(FRAME_MAX_SIZE);
    AUTO_REQUEST struct request request = {0};
    struct tenant *tenant = job->tenant;
    struct record record = job->record;

    int result = core->store->load_part(core->store, &record, PART_REQUEST, &text);
    if (result == 0)
        result = request_parse(&request, PHASE_CLIENT, text.data, text.size);
    if (result < 0 && result != -EINVAL && result != -ENOENT)
        return result;
    if (result < 0 || !request_limits(&request, &core->config->limits, &job->limits))
        return queue_drop(core, job, REASON_INPUT, "the broker no longer allows this request");

    record.status = STATUS_RUNNING;
    record.started_at_ms = core->now_ms;
    snprintf(record.sandbox, sizeof record.sandbox, "%08" PRIx32 "-%" PRIu64, core->instance,
             core->turns + 1);
    result = core->store->save(core->store, &record, NULL);
    if (result < 0)
        return result;

    unlist(core, job);
    job->record = record;
    TAILQ_INSERT_TAIL(&tenant->running, job, link);
    tenant->running_count++;
    core->running_count++;
    tenant->last_turn = ++core->turns;
    output_start(&job->output, job->limits.of[LIMIT_OUTPUT_KB]);
    audit_record(core, "started", &record);
    core->actions->start(core->context, job, &request);
    return 0;
}

static void finish_unsaved(struct core *core, struct tenant *tenant)
{
    for (struct job *job = TAILQ_FIRST(&tenant->running), *next; job; job = next) {
        next = TAILQ_NEXT(job, link);
        if (job->ended)
            finish(core, job, &job->outcome);
    }
}

bool core_tick(struct core *core)
{
    for (size_t i = 0; core->unsaved_count > 0 && i < core->config->tenant_count; i++)
        finish_unsaved(core, &core->tenants[i]);
    while (core->queued_count > 0 && core->running_count < core->config->concurrency)
        if (start(core, TAILQ_FIRST(&lookup_next_tenant(core)->queued)) < 0)
            return false;
    return core->unsaved_count == 0;
}

/* The queued jobs of a tenant that has left the configuration stay in the store, untouched. */
static int recover(struct core *core, struct record *record)
{
    if (record->status == STATUS_RUNNING) {
        classify(record, &(struct outcome){.stopped = REASON_LOST, .exit_code = -1}, REASON_NONE);
        return save_end(core, record, &output_all_cut);
    }
    for (size_t i = 0; i < core->config->tenant_count; i++) {
        if (!same_text(core->config->tenants[i].name, record->tenant))
            continue;

        struct job *job = calloc(1, sizeof *job);
        if (!job)
            return -ENOMEM;
        enqueue(core, &core->tenants[i], job, record);
    }
    return 0;
}

int core_open(struct core *core)
{
    struct record record;
    int64_t cursor = 0;
    int result = 0;

    core->queued_count = core->running_count = core->unsaved_count = core->turns = 0;
    core->strangers_second = core->strangers = 0;
    core->reply = core->line = BUFFER_WITH_LIMIT(FRAME_MAX_SIZE);
    core->tenants = calloc(core->config->tenant_count, sizeof *core->tenants);
    if (!core->tenants)
        return -ENOMEM;
    for (size_t i = 0; i < core->config->tenant_count; i++) {
        core->tenants[i].config = &core->config->tenants[i];
        TAILQ_INIT(&core->tenants[i].queued);
        TAILQ_INIT(&core->tenants[i].running);
    }
    while (result == 0 &&
           (result = core->store->next_unfinished(core->store, &cursor, &record)) == 0)
        result = recover(core, &record);
    return result == -ENOENT ? 0 : result;
}

void core_close(struct core *core)
{
    for (size_t i = 0; core->tenants && i < core->config->tenant_count; i++) {
        struct job_list *jobs = &core->tenants[i].queued;

        TAILQ_CONCAT(jobs, &core->tenants[i].running, link);
        for (struct job *job; (job = TAILQ_FIRST(jobs));) {
            TAILQ_REMOVE(jobs, job, link);
            output_release(&job->output);
            free(job);
        }
    }
    free_and_clear(&core->tenants);
    buffer_release(&core->reply);
    buffer_release(&core->line);
}
