/* A policy and calls to decide by it, against the naive rules. An input is
 * {"policy": {...}, "calls": [{"action": "...", "resource": "..."}]}. */
#include "broker/policy/policy.h"
#include "fuzz/harness/harness.h"
#include "fuzz/model/reach.h"
#include "fuzz/model/rules.h"

#include <stdio.h>

POOL_DEFINE(pool, 4 << 20);

static void judge_kinds(const char *pattern)
{
    unsigned kinds = (reach_has_bucket(pattern) ? RESOURCE_BUCKET : 0) |
                     (reach_has_object(pattern) ? RESOURCE_OBJECT : 0);

    ORACLE_REQUIRE(policy_resource_kinds(pattern) == kinds, ORACLE_MODEL,
                   "a pattern is said to match what it cannot, or the reverse");
}

static bool points_at(const struct problem *problem, const char *bytes, const struct node *place)
{
    size_t line = 1, column = 1;
    char start[64];

    for (const char *at = bytes; at < place->member; at++) {
        bool breaks = *at == '\n' || (*at == '\r' && at[1] != '\n');

        line += breaks;
        column = breaks ? 1 : column + ((*at & 0xc0) != 0x80);
    }
    snprintf(start, sizeof start, "policy:%zu:%zu: ", line, column);
    return starts_with(problem->text, start);
}

static void judge_reach(const struct document *document, const struct node *model,
                        const char *bytes)
{
    struct slip slip = reach_find_slip(model);
    struct problem problem = {""};
    bool loaded = policy_check_reach(document, json_get(document->root, "policy"), &problem) == 0;

    ORACLE_REQUIRE(!loaded || !slip.place, ORACLE_DENIED_CALL,
                   "a policy was loaded with a rule that can never match");
    ORACLE_REQUIRE(loaded || slip.place, ORACLE_MODEL, "a rule that can match was refused");
    ORACLE_REQUIRE(loaded ||
                       (points_at(&problem, bytes, slip.place) && strstr(problem.text, slip.hint)),
                   ORACLE_MODEL, "a rule was refused with the wrong place or advice");
}

/* One who pastes a policy from a cloud must learn that its element is known, and left out. */
static void judge_advice(const struct node *model, const struct problem *problem)
{
    const struct node *statements = node_get(model, "Statement");
    const struct node *first = node_is(statements, NODE_LIST) ? statements->first : statements;

    if (!first || model->size != 1)
        return;
    if (!node_is(first, NODE_OBJECT))
        ORACLE_REQUIRE(strstr(problem->text, "a statement must be an object"), ORACLE_MODEL,
                       "a statement that is no object was refused for something else");
    if (node_get(first, "Condition") || node_get(first, "Principal") ||
        node_get(first, "NotPrincipal"))
        ORACLE_REQUIRE(strstr(problem->text, "is not supported"), ORACLE_MODEL,
                       "an element that is not supported was refused for something else");
}

static void judge_call(const cJSON *policy, const struct node *model, const char *action,
                       const char *resource)
{
    if (strlen(action) > RULES_LONGEST_TEXT || strlen(resource) > RULES_LONGEST_TEXT)
        return;

    judge_kinds(resource); /* read as a pattern */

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
    if (loaded)
        judge_reach(&document, model, bytes);
    else
        judge_advice(model, &problem);
    NODE_EACH (call, loaded ? node_get(root, "calls") : NULL)
        judge_call(policy, model, node_text(call, "action"), node_text(call, "resource"));
}

HARNESS(run, 1 << 14)
