#include "broker/protocol/record.h"

#include "broker/protocol/reply.h"
#include "lib/clock.h"

const char *const status_names[STATUS_COUNT] = {
    "Queued", "Running", "Completed", "Failed", "TimedOut", "LimitExceeded", "Cancelled", "Lost",
};

const char *const reason_names[REASON_COUNT] = {
    "",       "exited", "startup",   "crash", "timeout", "permission", "network", "input",
    "memory", "cpu",    "processes", "disk",  "killed",  "cancelled",  "lost",
};

const char *const class_names[CLASS_COUNT] = {
    "", "validation", "infrastructure", "limit", "application",
};

static void write_text(struct buffer *into, const char *key, const char *text)
{
    buffer_append_text(into, key);
    if (*text)
        reply_write_text(into, text);
    else
        buffer_append_text(into, "null");
}

static void write_count(struct buffer *into, const char *key, int64_t count)
{
    buffer_append_text(into, key);
    if (count >= 0)
        reply_write_integer(into, count);
    else
        buffer_append_text(into, "null");
}

void record_write_members(struct buffer *into, const struct record *record)
{
    char started_at[CLOCK_UTC_SIZE] = "";

    if (record->sandbox[0])
        clock_format_utc(record->started_at_ms, started_at);
    write_text(into, "\"jobId\":", record->job_id);
    write_text(into, ",\"tenant\":", record->tenant);
    write_count(into, ",\"attempt\":", record->attempt);
    write_text(into, ",\"status\":", status_names[record->status]);
    write_count(into, ",\"exitCode\":", record->exit_code);
    write_count(into, ",\"signal\":", record->signal ? record->signal : -1);
    write_text(into, ",\"startedAt\":", started_at);
    write_text(into, ",\"sandbox\":", record->sandbox);
    write_count(into, ",\"durationMs\":", record->duration_ms);
    write_count(into, ",\"cpuMs\":", record->cpu_ms);
    write_count(into, ",\"peakMemoryKb\":", record->peak_memory_kb);
    write_text(into, ",\"reason\":", reason_names[record->reason]);
    write_text(into, ",\"class\":", class_names[record->failure_class]);
    buffer_append_text(into, record->output_expired ? ",\"outputExpired\":true"
                                                    : ",\"outputExpired\":false");
    buffer_append_text(into, record_is_retryable(record) ? ",\"retryable\":true,\"detail\":"
                                                         : ",\"retryable\":false,\"detail\":");
    reply_write_text(into, record->detail);
}
