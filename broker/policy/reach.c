/*
 * A pattern that matches no call is a slip. In a Deny or a Not, it also allows what its author
 * meant to forbid, and nothing would ever say so.
 */
#include "broker/policy/policy.h"
#include "broker/protocol/object.h"

/* A value, or each value of an array. */
#define EACH_OF(item, value)                                                                       \
    for (const cJSON *(item) = cJSON_IsArray(value) ? (value)->child : (value); (item);            \
         (item) = (item) == (value) ? NULL : (item)->next)

/* One of a statement's two lists of patterns. */
struct element {
    const cJSON *patterns;
    bool negated;
};

static struct element element_of(const cJSON *statement, const char *key, const char *negated_key)
{
    const cJSON *plain = json_get(statement, key);

    return (struct element){plain ? plain : json_get(statement, negated_key), !plain};
}

/* One bit for each action that the pattern matches. */
static unsigned actions_of(const char *pattern)
{
    unsigned actions = 0;

    for (unsigned i = 0; i < OBJECT_ACTION_COUNT; i++)
        actions |= (unsigned)policy_matches(pattern, object_action_names[i], true) << i;
    return actions;
}

static unsigned kinds_for(unsigned actions)
{
    return (actions & 1u << OBJECT_LIST ? RESOURCE_BUCKET : 0) |
           (actions & ~(1u << OBJECT_LIST) ? RESOURCE_OBJECT : 0);
}

static const char *form_for(unsigned kinds)
{
    return kinds == RESOURCE_BUCKET ? "a bucket, such as " OBJECT_ARN_PREFIX "bucket"
                                    : "objects, such as " OBJECT_ARN_PREFIX "bucket/*";
}

static int find_actions(const struct document *document, struct element element, unsigned *actions,
                        struct problem *problem)
{
    unsigned listed = 0;

    EACH_OF (pattern, element.patterns) {
        if (!actions_of(pattern->valuestring))
            return document_refuse(document, pattern, problem,
                                   "this action can never match: there are only s3:GetObject, "
                                   "s3:PutObject, s3:DeleteObject and s3:ListBucket");
        listed |= actions_of(pattern->valuestring);
    }
    *actions = element.negated ? actions_of("*") & ~listed : listed;
    return *actions ? 0
                    : document_refuse(document, element.patterns, problem,
                                      "this statement can never match: it excepts every action");
}

static int find_kinds(const struct document *document, struct element element, unsigned *kinds,
                      struct problem *problem)
{
    EACH_OF (pattern, element.patterns) {
        const char *text = pattern->valuestring;
        unsigned own = policy_resource_kinds(text);

        if (!own)
            return document_refuse(document, pattern, problem,
                                   "this resource can never match: write " OBJECT_ARN_PREFIX
                                   "BUCKET or " OBJECT_ARN_PREFIX "BUCKET/KEY, with a lower-case "
                                   "bucket, and no empty, \".\" or \"..\" segment in the key");
        if (element.negated && text[strlen(text) - 1] == '*' &&
            policy_matches(text, OBJECT_ARN_PREFIX "A", false) &&
            policy_matches(text, OBJECT_ARN_PREFIX "B", false))
            return document_refuse(document, pattern, problem,
                                   "this statement can never match: it excepts every resource");
        *kinds |= own;
    }
    return 0;
}

/* It is usual to list a bucket beside its objects, whatever the action. */
static bool has_companion(struct element resources, const char *text, unsigned kinds)
{
    size_t size = strcspn(text, "/");

    EACH_OF (pattern, resources.patterns)
        if (strcspn(pattern->valuestring, "/") == size &&
            strncmp(pattern->valuestring, text, size) == 0 &&
            policy_resource_kinds(pattern->valuestring) & kinds)
            return true;
    return false;
}

static int check_statement(const struct document *document, const cJSON *statement,
                           struct problem *problem)
{
    struct element actions = element_of(statement, "Action", "NotAction");
    struct element resources = element_of(statement, "Resource", "NotResource");
    unsigned covered = 0, listed_kinds = 0;

    if (find_actions(document, actions, &covered, problem) < 0 ||
        find_kinds(document, resources, &listed_kinds, problem) < 0)
        return -EINVAL;

    /* A bucket in the place of its objects, or the reverse, matters where it allows more. */
    if (same_text(json_text(statement, "Effect", ""), "Deny") == resources.negated)
        return 0;

    unsigned needed = kinds_for(covered);
    EACH_OF (pattern, resources.patterns)
        if (!(policy_resource_kinds(pattern->valuestring) & needed) &&
            !has_companion(resources, pattern->valuestring, needed))
            return document_refuse(document, pattern, problem,
                                   "this resource can never match: the statement's actions take %s",
                                   form_for(needed));
    if (actions.negated || resources.negated)
        return 0;
    EACH_OF (pattern, actions.patterns) {
        unsigned own = kinds_for(actions_of(pattern->valuestring));

        if (!(own & listed_kinds))
            return document_refuse(document, pattern, problem,
                                   "this action can never match: it takes %s", form_for(own));
    }
    return 0;
}

int policy_check_reach(const struct document *document, const cJSON *policy,
                       struct problem *problem)
{
    const cJSON *statements = json_get(policy, "Statement");

    EACH_OF (statement, statements)
        if (check_statement(document, statement, problem) < 0)
            return -EINVAL;
    return 0;
}
