/* What the broker tells of its own work: lines for the audit log, and a tenant's metrics. */
#include "broker/jobs/internal.h"
#include "lib/clock.h"

static struct buffer *start_line(struct core *core, const char *event)
{
    char time[CLOCK_UTC_SIZE];

    clock_format_utc(core->now_ms, time);
    buffer_clear(&core->line);
    buffer_format(&core->line, "{\"time\":\"%s\",\"event\":\"%s\"", time, event);
    return &core->line;
}

static void end_line(struct core *core)
{
    if (buffer_append_text(&core->line, "}\n") == 0)
        core->actions->audit(core->context, core->line.data, core->line.size);
}

void audit_record(struct core *core, const char *event, const struct record *record)
{
    struct buffer *line = start_line(core, event);

    buffer_append_text(line, ",");
    record_write_members(line, record);
    end_line(core);
}

/* A refused name is not logged: it may be a token that was put in the wrong field. */
void audit_hello(struct core *core, const struct tenant *tenant)
{
    if (core->strangers_second != core->now_ms / 1000)
        core->strangers = 0;
    core->strangers_second = core->now_ms / 1000;
    if (!tenant && core->strangers++ >= MAX_AUDITED_STRANGERS)
        return;

    struct buffer *line = start_line(core, tenant ? "hello" : "unauthenticated");
    if (tenant) {
        buffer_append_text(line, ",\"tenant\":");
        reply_write_text(line, tenant->config->name);
    }
    end_line(core);
}

void audit_call(struct core *core, struct job *job, const char *what, bool allowed)
{
    job->tenant->metrics.calls_allowed += allowed;
    job->tenant->metrics.calls_denied += !allowed;
    if (job->calls++ > JOB_MAX_AUDITED_CALLS)
        return;

    struct buffer *line =
        start_line(core, job->calls > JOB_MAX_AUDITED_CALLS ? "calls-cut" : "call");
    buffer_append_text(line, ",\"jobId\":");
    reply_write_text(line, job->record.job_id);
    buffer_append_text(line, ",\"tenant\":");
    reply_write_text(line, job->record.tenant);
    buffer_format(line, ",\"sandbox\":\"%s\",\"action\":\"%s\",\"allowed\":%s", job->record.sandbox,
                  what, allowed ? "true" : "false");
    end_line(core);
}

void core_audit_store(struct core *core, int error)
{
    struct buffer *line = start_line(core, "store-failed");

    buffer_append_text(line, ",\"cause\":");
    reply_write_text(line, strerror(-error));
    end_line(core);
}

static void write_counts(struct buffer *into, const char *const *names, const int64_t *counts,
                         size_t first, size_t end)
{
    for (size_t i = first; i < end; i++) {
        buffer_append_text(into, i == first ? "{\"" : ",\"");
        buffer_append_text(into, names[i]);
        buffer_append_text(into, "\":");
        reply_write_integer(into, counts[i]);
    }
}

void audit_write_metrics(struct buffer *into, const struct tenant *tenant)
{
    static const char *const names[] = {"queued",       "running",     "submitted",
                                        "duplicates",   "retries",     "refused",
                                        "callsAllowed", "callsDenied", "cpuMs"};
    const int64_t counts[COUNT_OF(names)] = {
        (int64_t)tenant->queued_count, (int64_t)tenant->running_count, tenant->metrics.submitted,
        tenant->metrics.duplicates,    tenant->metrics.retries,        tenant->metrics.refused,
        tenant->metrics.calls_allowed, tenant->metrics.calls_denied,   tenant->metrics.cpu_ms,
    };

    buffer_append_text(into, ",\"metrics\":");
    write_counts(into, names, counts, 0, COUNT_OF(names));
    buffer_append_text(into, ",\"ended\":");
    write_counts(into, status_names, tenant->metrics.ended, STATUS_COMPLETED, STATUS_COUNT);
    buffer_append_text(into, "},\"reasons\":");
    write_counts(into, reason_names, tenant->metrics.reasons, REASON_EXITED, REASON_COUNT);
    buffer_append_text(into, "}}");
}
