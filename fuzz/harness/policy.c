/* A policy and calls to decide by it, against the naive rules. An input is
 * {"policy": {...}, "calls": [{"action": "...", "resource": "..."}]}. */
#include "broker/policy/policy.h"
#include "fuzz/harness/harness.h"
#include "fuzz/model/rules.h"

POOL_DEFINE(pool, 4 << 20);

static void judge_call(const cJSON *policy, const struct node *model, const char *action,
                       const char *resource)
{
    if (strlen(action) > RULES_LONGEST_TEXT || strlen(resource) > RULES_LONGEST_TEXT)
        return;

    bool allowed = policy_allows(policy, action, resource);
    oracle_trace(resource, strlen(resource), "%s %.60s on ", allowed ? "allowed" : "denied",
                 action);
    if (allowed != rules_allow(model, action, resource))
        oracle_fail(allowed ? ORACLE_DENIED_CALL : ORACLE_MODEL, "the policy %s",
                    allowed ? "allows what its rules deny" : "denies what its rules allow");
}

static void run(const char *bytes, size_t size)
{
    AUTO_DOCUMENT struct document document = {0};
    struct problem problem;

    pool.used = 0;
    const struct node *root = node_parse(&pool, bytes, size, NULL);
    const struct node *model = node_get(root, "policy");
    if (!node_is(model, NODE_OBJECT) ||
        document_parse(&document, "policy", bytes, size, NULL, &problem) < 0)
        return;

    const cJSON *policy = json_get(document.root, "policy");
    oracle_trace(model->start, (size_t)(model->end - model->start), "policy ");
    bool loaded = policy_check(&document, policy, &problem) == 0;
    if (loaded != rules_are_sound(model))
        oracle_fail(loaded ? ORACLE_DENIED_CALL : ORACLE_MODEL, "%s",
                    loaded ? "a policy was loaded with a rule that will not be honoured"
                           : "a sound policy was refused");
    NODE_EACH (call, loaded ? node_get(root, "calls") : NULL)
        judge_call(policy, model, node_text(call, "action"), node_text(call, "resource"));
}

HARNESS(run, 1 << 14)
