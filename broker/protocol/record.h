/* What is known of one attempt at a job: how it ended, what that means, and how that is written. */
#pragma once

#include "lib/buffer.h"
#include "lib/sha256.h"

enum {
    TENANT_NAME_MAX = 64,
    JOB_ID_MAX = 256,
    DETAIL_SIZE = 200,
};

enum status {
    STATUS_QUEUED,
    STATUS_RUNNING,
    STATUS_COMPLETED,
    STATUS_FAILED,
    STATUS_TIMED_OUT,
    STATUS_LIMIT_EXCEEDED,
    STATUS_CANCELLED,
    STATUS_LOST,
    STATUS_COUNT,
};

enum reason {
    REASON_NONE, /* it has not ended */
    REASON_EXITED,
    REASON_STARTUP,
    REASON_CRASH,
    REASON_TIMEOUT,
    REASON_PERMISSION,
    REASON_NETWORK,
    REASON_INPUT,
    REASON_MEMORY,
    REASON_CPU,
    REASON_PROCESSES,
    REASON_DISK,
    REASON_KILLED,
    REASON_CANCELLED,
    REASON_LOST,
    REASON_COUNT,
};

enum failure_class {
    CLASS_NONE,
    CLASS_VALIDATION,
    CLASS_INFRASTRUCTURE, /* the only one that may be retried */
    CLASS_LIMIT,
    CLASS_APPLICATION,
    CLASS_COUNT,
};

/* As on the wire. The names of REASON_NONE and CLASS_NONE are empty, and written as null. */
extern const char *const status_names[STATUS_COUNT];
extern const char *const reason_names[REASON_COUNT];
extern const char *const class_names[CLASS_COUNT];

/* What the sandbox saw of a job's end. Facts only: classify() says what they mean. */
struct outcome {
    enum reason stopped; /* why the sandbox ended the job or never ran it, or REASON_NONE */
    enum reason refused; /* REASON_PROCESSES or REASON_DISK if the job stood at that limit */
    int exit_code;       /* -1 if no program ran */
    int signal;          /* or 0 */
    int64_t duration_ms, cpu_ms, peak_memory_kb;
    char detail[DETAIL_SIZE];
};

struct record {
    char tenant[TENANT_NAME_MAX + 1];
    char job_id[JOB_ID_MAX + 1];
    char digest[SHA256_HEX_SIZE]; /* of what was submitted */
    int64_t attempt;
    enum status status;
    enum reason reason;
    enum failure_class failure_class;
    int exit_code; /* or -1 */
    int signal;    /* or 0 */
    int64_t started_at_ms, ended_at_ms, duration_ms, cpu_ms, peak_memory_kb;
    bool output_expired; /* and the request and the journal with it */
    char sandbox[32];    /* empty until it starts */
    char detail[DETAIL_SIZE];
};

static inline bool record_has_ended(const struct record *record)
{
    return record->status > STATUS_RUNNING;
}

/* Without its journal, another attempt would repeat the job's effects. */
static inline bool record_is_retryable(const struct record *record)
{
    return record->failure_class == CLASS_INFRASTRUCTURE && !record->output_expired;
}

/* Appends the record's JSON members, without the braces. */
void record_write_members(struct buffer *into, const struct record *record);
