/* The ops of a client. */
#include "broker/jobs/internal.h"

/* A request about one job, with what is known of that job. */
struct errand {
    struct core *core;
    struct peer *peer;
    const struct request *request;
    struct record record;
    struct job *job; /* NULL if it has ended */
};

static void refuse(const struct errand *errand, enum refusal refusal, const char *message)
{
    peer_refuse(errand->core, errand->peer, errand->request->id, refusal, message);
}

static void send_record(const struct errand *errand)
{
    struct buffer *reply = &errand->core->reply;

    reply_start(reply, errand->request->id);
    buffer_append_text(reply, ",\"record\":{");
    record_write_members(reply, &errand->record);
    buffer_append_text(reply, "}");
    peer_send(errand->core, errand->peer);
}

static void hello(struct core *core, struct peer *peer, const struct request *request)
{
    const struct tenant_config *known =
        config_authenticate(core->config, json_text(request->root, "tenant", ""),
                            json_text(request->root, "token", ""));

    peer->tenant = known ? &core->tenants[known - core->config->tenants] : NULL;
    audit_hello(core, peer->tenant);
    if (!known) {
        peer_refuse(core, peer, request->id, REFUSAL_UNAUTHENTICATED, "unknown tenant or token");
        return;
    }
    peer->phase = PHASE_CLIENT;
    reply_start(&core->reply, request->id);
    peer_send(core, peer);
}

/* Queues errand->record and answers. Returns whether it was accepted. */
static bool admit(const struct errand *errand, const char *event, const struct part *part)
{
    struct core *core = errand->core;
    struct tenant *tenant = errand->peer->tenant;
    const char *obstacle = NULL;

    if (core->draining)
        obstacle = "the broker is shutting down";
    else if (tenant->queued_count >= core->config->queue)
        obstacle = "the tenant's queue is full";
    else if (queue_add(core, tenant, &errand->record, part) < 0)
        obstacle = "the job cannot be stored: the disk is full or failing";
    if (obstacle) {
        refuse(errand, REFUSAL_BUSY, obstacle);
        return false;
    }
    audit_record(core, event, &errand->record);
    send_record(errand);
    return true;
}

static void submit_new(struct errand *errand)
{
    const struct request *request = errand->request;
    const struct buffer *frame = &errand->peer->decoder.body;
    struct tenant *tenant = errand->peer->tenant;
    char digest[SHA256_HEX_SIZE];
    struct job_limits limits;

    if (!request_limits(request, &errand->core->config->limits, &limits)) {
        refuse(errand, REFUSAL_DENIED, "a limit is above the configured one");
        return;
    }
    request_digest(request, digest);
    errand->record = lookup_new_record(tenant, json_text(request->root, "jobId", ""), digest, 1);
    tenant->metrics.submitted +=
        admit(errand, "submitted", &(struct part){PART_REQUEST, frame->data, frame->size});
}

static void submit_again(const struct errand *errand)
{
    char digest[SHA256_HEX_SIZE];

    request_digest(errand->request, digest);
    if (!same_text(digest, errand->record.digest)) {
        refuse(errand, REFUSAL_CONFLICT, "this jobId was submitted with other content");
        return;
    }
    errand->peer->tenant->metrics.duplicates++;
    send_record(errand);
}

static void retry(struct errand *errand)
{
    struct tenant *tenant = errand->peer->tenant;
    const struct record *last = &errand->record;

    if (errand->job) {
        refuse(errand, REFUSAL_CONFLICT, "the job has not ended");
    } else if (!record_is_retryable(last)) {
        refuse(errand, REFUSAL_DENIED, "only a failure of the infrastructure may be retried");
    } else {
        errand->record = lookup_new_record(tenant, last->job_id, last->digest, last->attempt + 1);
        tenant->metrics.retries += admit(errand, "retried", NULL);
    }
}

/* The answer comes once the job has ended, as for a wait. */
static void cancel(const struct errand *errand)
{
    struct core *core = errand->core;
    struct job *job = errand->job;

    if (!waiters_add(core, errand->peer, errand->request->id, job))
        return;
    if (job->record.status == STATUS_QUEUED) {
        if (queue_drop(core, job, REASON_CANCELLED, "") < 0)
            peer_break(core, errand->peer);
    } else if (!job->cancelled && !job->ended) {
        job->cancelled = true;
        core->actions->stop(core->context, job);
    }
}

static void handle_job(struct core *core, struct peer *peer, const struct request *request)
{
    struct errand errand = {core, peer, request};
    int result = lookup_job(core, peer->tenant, json_text(request->root, "jobId", ""),
                            &errand.record, &errand.job);

    if (result == -ENOENT && request->op == OP_SUBMIT)
        submit_new(&errand);
    else if (result == -ENOENT)
        refuse(&errand, REFUSAL_NOT_FOUND, "no such job");
    else if (result < 0)
        refuse(&errand, REFUSAL_BUSY, "the job's record cannot be read");
    else if (request->op == OP_SUBMIT)
        submit_again(&errand);
    else if (request->op == OP_RETRY)
        retry(&errand);
    else if (request->op == OP_STATUS || !errand.job)
        waiters_answer(core, peer, request->id, &errand.record);
    else if (request->op == OP_CANCEL)
        cancel(&errand);
    else
        waiters_add(core, peer, request->id, errand.job);
}

void client_handle(struct core *core, struct peer *peer, const struct request *request)
{
    if (request->op == OP_HELLO) {
        hello(core, peer, request);
    } else if (request->op == OP_METRICS) {
        reply_start(&core->reply, request->id);
        audit_write_metrics(&core->reply, peer->tenant);
        peer_send(core, peer);
    } else {
        handle_job(core, peer, request);
    }
}
