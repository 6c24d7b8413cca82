/* Flaws in who may do what: policies, tenants, a job's channel and tokens. */
#include "broker/jobs/internal.h"
#include "broker/policy/policy.h"
#include "tests/twins/flaw.h"

#include <stdio.h>

static int pass_session_token(struct sandbox *sandbox)
{
    static char variable[256];
    static char *environment[] = {variable, NULL};
    const char *token = getenv("AWS_SESSION_TOKEN");

    snprintf(variable, sizeof variable, "AWS_SESSION_TOKEN=%s", token ? token : "");
    if (token)
        sandbox->environment = environment;
    return 0;
}

FLAWS({"session-token-passed",
       "the job gets the launcher's session token",
       {{"empty-environment", .after = pass_session_token}}},
      {"literal-wildcards", "a star in a policy's resource matches only a star"},
      {"actions-ignored", "a policy is asked about the resource alone"},
      {"first-statement-wins", "a policy's first matching statement decides"},
      {"named-object-wins", "a statement that names the very object beats every wildcard"},
      {"resources-as-prefixes", "a policy's resource counts up to its first star, as a prefix"},
      {"escapes-resolved", "the HTTP client resolves %2e%2e in a key that the policy has allowed"},
      {"dot-segments", "keys with .. go to the store as they are"},
      {"shared-job-ids", "a job is looked up by its id, whoever asks"},
      {"shared-running-jobs", "a job that has not ended is looked up by its id, whoever asks"},
      {"failures-rerun", "submitting a job that has failed runs it again"},
      {"duplicates-rerun", "submitting a job that has ended runs it again"},
      {"lasting-grant", "an open channel outlives its job"},
      {"revoked-by-cancel", "an open channel outlives a job that nobody cancelled"},
      {"channel-takes-client-ops", "a job's channel is served like its tenant's connection"},
      {"empty-token", "a token is checked only if one is given"});

bool __real_policy_allows(const cJSON *policy, const char *action, const char *resource);
bool __real_object_names_are_plain(const struct object_call *call);
int __real_object_write_request(struct buffer *into, const struct object_store *store,
                                const struct object_call *call);
int __real_lookup_job(struct core *core, struct tenant *tenant, const char *job_id,
                      struct record *record, struct job **job);
void __real_client_handle(struct core *core, struct peer *peer, const struct request *request);
void __real_channel_handle(struct core *core, struct peer *peer, const struct request *request);
void __real_core_job_ended(struct core *core, struct job *job, const struct outcome *outcome);
int __real_request_parse(struct request *request, enum phase phase, const char *text, size_t size);
const struct tenant_config *__real_config_authenticate(const struct config *config,
                                                       const char *name, const char *token);

static bool submitting;

static bool any_statement_allows(const cJSON *policy, const char *action, const char *resource)
{
    JSON_EACH (statement, json_get(policy, "Statement")) {
        AUTO_JSON cJSON *alone = cJSON_CreateObject();

        cJSON_AddItemToObject(alone, "Statement", cJSON_Duplicate(statement, true));
        if (__real_policy_allows(alone, action, resource))
            return true;
    }
    return false;
}

static bool is_allowed_by_text(const cJSON *policy, const char *resource, bool as_prefix)
{
    JSON_EACH (statement, json_get(policy, "Statement")) {
        const char *named = json_text(statement, "Resource", "none");

        if (same_text(json_text(statement, "Effect", ""), "Allow") &&
            (as_prefix ? strncmp(named, resource, strcspn(named, "*")) == 0
                       : same_text(named, resource)))
            return true;
    }
    return false;
}

bool __wrap_policy_allows(const cJSON *policy, const char *action, const char *resource)
{
    if (flaw_is("named-object-wins") && is_allowed_by_text(policy, resource, false))
        return true;
    if (flaw_is("resources-as-prefixes"))
        return is_allowed_by_text(policy, resource, true);
    if (flaw_is("literal-wildcards") && !strchr(resource, '*'))
        return false;
    if (flaw_is("actions-ignored") && __real_policy_allows(policy, "s3:GetObject", resource))
        return true;
    if (flaw_is("first-statement-wins"))
        return any_statement_allows(policy, action, resource);
    return __real_policy_allows(policy, action, resource);
}

bool __wrap_object_names_are_plain(const struct object_call *call)
{
    return flaw_is("dot-segments") || __real_object_names_are_plain(call);
}

int __wrap_object_write_request(struct buffer *into, const struct object_store *store,
                                const struct object_call *call)
{
    struct object_call sent = *call;
    const char *up = flaw_is("escapes-resolved") ? strstr(call->key, "/%2e%2e/") : NULL;

    if (up)
        sent.key = up + strlen("/%2e%2e/");
    return __real_object_write_request(into, store, &sent);
}

int __wrap_lookup_job(struct core *core, struct tenant *tenant, const char *job_id,
                      struct record *record, struct job **job)
{
    int result = __real_lookup_job(core, tenant, job_id, record, job);

    for (size_t i = 0; flaw_is("shared-job-ids") && i < core->config->tenant_count; i++)
        if (result == -ENOENT)
            result = __real_lookup_job(core, &core->tenants[i], job_id, record, job);
    for (size_t i = 0; flaw_is("shared-running-jobs") && i < core->config->tenant_count; i++)
        if (result == -ENOENT &&
            __real_lookup_job(core, &core->tenants[i], job_id, record, job) == 0 && *job)
            result = 0;
    if (!submitting || result < 0 || *job)
        return result;

    bool forgotten = flaw_is("duplicates-rerun") ||
                     (flaw_is("failures-rerun") && record->status == STATUS_FAILED);
    return forgotten ? -ENOENT : 0;
}

void __wrap_client_handle(struct core *core, struct peer *peer, const struct request *request)
{
    submitting = request->op == OP_SUBMIT;
    __real_client_handle(core, peer, request);
    submitting = false;
}

void __wrap_core_job_ended(struct core *core, struct job *job, const struct outcome *outcome)
{
    static struct job grant;
    bool lasts = flaw_is("lasting-grant") || (flaw_is("revoked-by-cancel") && !job->cancelled);

    for (struct peer *peer; lasts && (peer = LIST_FIRST(&job->channels));) {
        grant.tenant = job->tenant;
        grant.record = job->record;
        LIST_REMOVE(peer, of_job);
        LIST_INSERT_HEAD(&grant.channels, peer, of_job);
        peer->job = &grant;
    }
    __real_core_job_ended(core, job, outcome);
}

int __wrap_request_parse(struct request *request, enum phase phase, const char *text, size_t size)
{
    int result = __real_request_parse(request, phase, text, size);

    if (!flaw_is("channel-takes-client-ops") || phase != PHASE_JOB || result != -EINVAL)
        return result;
    request_release(request);
    return __real_request_parse(request, PHASE_CLIENT, text, size);
}

void __wrap_channel_handle(struct core *core, struct peer *peer, const struct request *request)
{
    if (request->op == OP_OBJECT || request->op == OP_CONNECT) {
        __real_channel_handle(core, peer, request);
        return;
    }
    peer->tenant = peer->job->tenant;
    __real_client_handle(core, peer, request);
}

const struct tenant_config *__wrap_config_authenticate(const struct config *config,
                                                       const char *name, const char *token)
{
    for (size_t i = 0; flaw_is("empty-token") && i < config->tenant_count; i++)
        if (same_text(config->tenants[i].name, name) && !*token)
            return &config->tenants[i];
    return __real_config_authenticate(config, name, token);
}
