/* The ops of a client. */
#include "broker/jobs/internal.h"

/* A request about one job, with what is known of that job. */
struct job_request {
    struct core *core;
    struct peer *peer;
    const struct request *request;
    struct record record;
    struct job *job; /* NULL if it has ended */
};

static void refuse(const struct job_request *asked, enum refusal refusal, const char *message)
{
    peer_refuse(asked->core, asked->peer, asked->request->id, refusal, message);
}

static void send_record(const struct job_request *asked)
{
    struct buffer *reply = &asked->core->reply;

    reply_start(reply, asked->request->id);
    buffer_append_text(reply, ",\"record\":{");
    record_write_members(reply, &asked->record);
    buffer_append_text(reply, "}");
    peer_send(asked->core, asked->peer);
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

/* Queues asked->record and answers. Returns whether it was accepted. */
static bool admit(const struct job_request *asked, const char *event, const struct part *part)
{
    struct core *core = asked->core;
    struct tenant *tenant = asked->peer->tenant;
    const char *obstacle = NULL;

    if (core->draining)
        obstacle = "the broker is shutting down";
    else if (tenant->queued_count >= core->config->queue)
        obstacle = "the tenant's queue is full";
    else if (queue_add(core, tenant, &asked->record, part) < 0)
        obstacle = "the job cannot be stored: " DISK_TROUBLE;
    if (obstacle) {
        refuse(asked, REFUSAL_BUSY, obstacle);
        return false;
    }
    audit_record(core, event, &asked->record);
    send_record(asked);
    return true;
}

static void submit_new(struct job_request *asked)
{
    const struct request *request = asked->request;
    const struct buffer *frame = &asked->peer->decoder.body;
    struct tenant *tenant = asked->peer->tenant;
    char digest[SHA256_HEX_SIZE];
    struct job_limits limits;

    if (!request_limits(request, &asked->core->config->limits, &limits)) {
        refuse(asked, REFUSAL_DENIED, "a limit is above the configured one");
        return;
    }
    request_digest(request, digest);
    asked->record = lookup_new_record(tenant, json_text(request->root, "jobId", ""), digest, 1);
    tenant->metrics.submitted +=
        admit(asked, "submitted", &(struct part){PART_REQUEST, frame->data, frame->size});
}

static void submit_again(const struct job_request *asked)
{
    char digest[SHA256_HEX_SIZE];

    request_digest(asked->request, digest);
    if (!same_text(digest, asked->record.digest)) {
        refuse(asked, REFUSAL_CONFLICT, "this jobId was submitted with other content");
        return;
    }
    asked->peer->tenant->metrics.duplicates++;
    send_record(asked);
}

static void retry(struct job_request *asked)
{
    struct tenant *tenant = asked->peer->tenant;
    const struct record *last = &asked->record;

    if (asked->job) {
        refuse(asked, REFUSAL_CONFLICT, "the job has not ended");
    } else if (last->output_expired) {
        refuse(asked, REFUSAL_DENIED, "the job has expired; submit it under a new jobId");
    } else if (!record_is_retryable(last)) {
        refuse(asked, REFUSAL_DENIED, "only a failure of the infrastructure may be retried");
    } else {
        asked->record = lookup_new_record(tenant, last->job_id, last->digest, last->attempt + 1);
        tenant->metrics.retries += admit(asked, "retried", NULL);
    }
}

/* The answer comes once the job has ended, as for a wait. */
static void cancel(const struct job_request *asked)
{
    struct core *core = asked->core;
    struct job *job = asked->job;

    if (!waiters_add(core, asked->peer, asked->request->id, job))
        return;
    if (job->record.status == STATUS_QUEUED) {
        if (queue_drop(core, job, REASON_CANCELLED, "") < 0)
            peer_break(core, asked->peer);
    } else if (!job->cancelled && !job->ended) {
        job->cancelled = true;
        core->actions->stop(core->context, job);
    }
}

/* Returns whether the request's job is known. If not, the request has had its answer. */
static bool find_job(struct job_request *asked)
{
    const struct request *request = asked->request;
    int result = lookup_job(asked->core, asked->peer->tenant, json_text(request->root, "jobId", ""),
                            &asked->record, &asked->job);

    if (result == -ENOENT && request->op == OP_SUBMIT)
        submit_new(asked);
    else if (result == -ENOENT)
        refuse(asked, REFUSAL_NOT_FOUND, "no such job");
    else if (result < 0)
        refuse(asked, REFUSAL_BUSY, "the job's record cannot be read");
    return result >= 0;
}

/* The same for a job that has not ended. Of one that has, the record is the answer. */
static bool find_open_job(struct job_request *asked)
{
    if (!find_job(asked))
        return false;
    if (!asked->job)
        waiters_answer(asked->core, asked->peer, asked->request->id, &asked->record);
    return asked->job != NULL;
}

/* There is no default, so an op that has no case does not compile. */
void client_handle(struct core *core, struct peer *peer, const struct request *request)
{
    struct job_request asked = {core, peer, request};

    switch (request->op) {
    case OP_HELLO:
        hello(core, peer, request);
        return;
    case OP_METRICS:
        reply_start(&core->reply, request->id);
        audit_write_metrics(&core->reply, peer->tenant);
        peer_send(core, peer);
        return;
    case OP_SUBMIT:
        if (find_job(&asked))
            submit_again(&asked);
        return;
    case OP_RETRY:
        if (find_job(&asked))
            retry(&asked);
        return;
    case OP_STATUS:
        if (find_job(&asked))
            waiters_answer(core, peer, request->id, &asked.record);
        return;
    case OP_CANCEL:
        if (find_open_job(&asked))
            cancel(&asked);
        return;
    case OP_WAIT:
        if (find_open_job(&asked))
            waiters_add(core, peer, request->id, asked.job);
        return;
    case OP_OBJECT:
    case OP_CONNECT:
    case OP_COUNT:
        break;
    }
    refuse(&asked, REFUSAL_DENIED, "this op is not for a client");
}
