/* Every ending gets one reason, and the reason alone gives the status and the class. */
#include "broker/jobs/internal.h"

#include <signal.h>
#include <stdio.h>

static const struct {
    enum status status;
    enum failure_class failure_class;
    const char *detail;
} meanings[REASON_COUNT] = {
    [REASON_EXITED] = {STATUS_FAILED, CLASS_APPLICATION, "the job exited with an error"},
    [REASON_STARTUP] = {STATUS_FAILED, CLASS_INFRASTRUCTURE, "the sandbox could not start"},
    [REASON_CRASH] = {STATUS_FAILED, CLASS_APPLICATION, "the job died of a signal"},
    [REASON_TIMEOUT] = {STATUS_TIMED_OUT, CLASS_LIMIT, "stopped at the wallMs limit"},
    [REASON_PERMISSION] = {STATUS_FAILED, CLASS_VALIDATION, "failed after a call was denied"},
    [REASON_NETWORK] = {STATUS_FAILED, CLASS_INFRASTRUCTURE,
                        "failed after an allowed service was unavailable"},
    [REASON_INPUT] = {STATUS_FAILED, CLASS_VALIDATION, "the request cannot be run"},
    [REASON_MEMORY] = {STATUS_LIMIT_EXCEEDED, CLASS_LIMIT, "stopped at the memoryMb limit"},
    [REASON_CPU] = {STATUS_LIMIT_EXCEEDED, CLASS_LIMIT, "stopped at the cpuMs limit"},
    [REASON_PROCESSES] = {STATUS_LIMIT_EXCEEDED, CLASS_LIMIT, "failed at the processes limit"},
    [REASON_DISK] = {STATUS_LIMIT_EXCEEDED, CLASS_LIMIT, "failed at the diskMb or files limit"},
    [REASON_KILLED] = {STATUS_FAILED, CLASS_INFRASTRUCTURE, "something else ended the job"},
    [REASON_CANCELLED] = {STATUS_CANCELLED, CLASS_NONE, "cancelled by its client"},
    [REASON_LOST] = {STATUS_LOST, CLASS_INFRASTRUCTURE, "the broker stopped while the job ran"},
};

static enum reason find_reason(const struct outcome *outcome, enum reason trouble)
{
    if (outcome->stopped)
        return outcome->stopped;
    if (outcome->signal == SIGKILL || outcome->signal == SIGTERM)
        return REASON_KILLED;
    if (outcome->exit_code != 0 && outcome->refused)
        return outcome->refused;
    if (outcome->signal)
        return REASON_CRASH;
    return outcome->exit_code != 0 && trouble ? trouble : REASON_EXITED;
}

void classify(struct record *record, const struct outcome *outcome, enum reason trouble)
{
    enum reason reason = find_reason(outcome, trouble);
    bool success = reason == REASON_EXITED && outcome->exit_code == 0;
    const char *detail = success ? "" : meanings[reason].detail;

    record->reason = reason;
    record->status = success ? STATUS_COMPLETED : meanings[reason].status;
    record->failure_class = success ? CLASS_NONE : meanings[reason].failure_class;
    record->exit_code = outcome->signal ? 128 + outcome->signal : outcome->exit_code;
    record->signal = outcome->signal;
    record->duration_ms = outcome->duration_ms;
    record->cpu_ms = outcome->cpu_ms;
    record->peak_memory_kb = outcome->peak_memory_kb;
    snprintf(record->detail, sizeof record->detail, "%s",
             outcome->detail[0] ? outcome->detail : detail);
}
