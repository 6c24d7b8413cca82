/* What no request asks for: output expires, and waits on a failing store end. */
#include "broker/jobs/internal.h"

bool core_expire_one(struct core *core)
{
    const struct retention *retention = &core->config->retention;
    int64_t ended_by_ms =
        retention->output_ms == LIMIT_NONE ? INT64_MIN : core->now_ms - retention->output_ms;
    int64_t budget = retention->output_bytes == LIMIT_NONE ? INT64_MAX : retention->output_bytes;
    struct record record;

    if (core->store->expire_next(core->store, ended_by_ms, budget, &record) < 0)
        return false;
    audit_record(core, "expired", &record);
    return true;
}

void core_refuse_stalled(struct core *core)
{
    for (size_t i = 0; i < core->config->tenant_count; i++) {
        struct job *job;

        TAILQ_FOREACH (job, &core->tenants[i].running, link)
            if (job->ended)
                waiters_refuse(core, job, "the job's end cannot be stored: " DISK_TROUBLE);
        TAILQ_FOREACH (job, &core->tenants[i].queued, link)
            waiters_refuse(core, job, "the job cannot start: " DISK_TROUBLE);
    }
}
