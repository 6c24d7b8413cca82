/* Whose job is it, and whose turn? */
#include "broker/jobs/internal.h"

static void copy_text(char *into, const char *text, size_t capacity)
{
    memcpy(into, text, strnlen(text, capacity - 1));
}

struct record lookup_new_record(const struct tenant *tenant, const char *job_id, const char *digest,
                                int64_t attempt)
{
    struct record record = {.attempt = attempt, .exit_code = -1};

    copy_text(record.tenant, tenant->config->name, sizeof record.tenant);
    copy_text(record.job_id, job_id, sizeof record.job_id);
    copy_text(record.digest, digest, sizeof record.digest);
    return record;
}

static struct job *find_in(struct job_list *list, const char *job_id)
{
    struct job *job = TAILQ_FIRST(list);

    while (job && !same_text(job->record.job_id, job_id))
        job = TAILQ_NEXT(job, link);
    return job;
}

int lookup_job(struct core *core, struct tenant *tenant, const char *job_id, struct record *record,
               struct job **job)
{
    *job = NULL;
    *record = lookup_new_record(tenant, job_id, "", 0);

    int result = core->store->load(core->store, record);
    if (result == 0 && !record_has_ended(record))
        *job =
            find_in(record->status == STATUS_QUEUED ? &tenant->queued : &tenant->running, job_id);
    return result;
}

struct tenant *lookup_next_tenant(struct core *core)
{
    struct tenant *next = NULL;

    for (size_t i = 0; i < core->config->tenant_count; i++) {
        struct tenant *tenant = &core->tenants[i];

        if (tenant->queued_count > 0 &&
            (!next || tenant->running_count < next->running_count ||
             (tenant->running_count == next->running_count && tenant->last_turn < next->last_turn)))
            next = tenant;
    }
    return next;
}
