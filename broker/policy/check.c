#include "broker/policy/policy.h"

#include "lib/text.h"

static const struct field policy_fields[] = {
    {"Version", FIELD_TEXT, .choices = (const char *const[]){"2012-10-17", "2008-10-17", NULL}},
    {"Id", FIELD_TEXT},
    {"Statement", FIELD_ANY, .required = true},
    {0},
};

static const struct field statement_fields[] = {
    {"Sid", FIELD_TEXT},
    {"Effect", FIELD_TEXT, .required = true,
     .choices = (const char *const[]){"Allow", "Deny", NULL}},
    {"Action", FIELD_ANY},
    {"NotAction", FIELD_ANY},
    {"Resource", FIELD_ANY},
    {"NotResource", FIELD_ANY},
    {0},
};

struct element {
    const char *key, *negated_key;
    bool (*is_valid)(const char *pattern);
    const char *form;
};

/* A misspelt pattern matches nothing, which in a Deny or a Not would open what it should close. */
static bool is_action(const char *pattern)
{
    return policy_matches("?*:?*", pattern, false) && !strpbrk(pattern, " \t\r\n");
}

static bool is_resource(const char *pattern)
{
    return starts_with(pattern, "arn:");
}

static int check_pattern(const struct document *document, const cJSON *pattern,
                         const struct element *element, struct problem *problem)
{
    const char *text = cJSON_IsString(pattern) ? pattern->valuestring : "";

    if (strstr(text, "${"))
        return document_refuse(document, pattern, problem, "policy variables are not supported");
    if (text_is_padded(text))
        return document_refuse(document, pattern, problem,
                               "this has a space or another blank at its start or end; if one is "
                               "meant, write ? for it");
    if (!same_text(text, "*") && !element->is_valid(text))
        return document_refuse(document, pattern, problem, "expected \"*\" or %s", element->form);
    return 0;
}

static int check_element(const struct document *document, const cJSON *statement,
                         const struct element *element, struct problem *problem)
{
    const cJSON *plain = json_get(statement, element->key);
    const cJSON *negated = json_get(statement, element->negated_key);
    const cJSON *patterns = plain ? plain : negated;

    if (!plain == !negated)
        return document_refuse(document, statement, problem, "a statement needs either %s or %s",
                               element->key, element->negated_key);
    if (!cJSON_IsArray(patterns) || !patterns->child)
        return check_pattern(document, patterns, element, problem);
    JSON_EACH (pattern, patterns)
        if (check_pattern(document, pattern, element, problem) < 0)
            return -EINVAL;
    return 0;
}

static int check_statement(const struct document *document, const cJSON *statement,
                           struct problem *problem)
{
    static const char *const unsupported[] = {"Condition", "Principal", "NotPrincipal"};
    static const struct element actions = {"Action", "NotAction", is_action,
                                           "an action such as s3:GetObject"};
    static const struct element resources = {"Resource", "NotResource", is_resource,
                                             "an ARN such as arn:aws:s3:::bucket/*"};

    if (!cJSON_IsObject(statement))
        return document_refuse(document, statement, problem, "a statement must be an object");
    for (size_t i = 0; i < COUNT_OF(unsupported); i++)
        if (json_get(statement, unsupported[i]))
            return document_refuse(document, json_get(statement, unsupported[i]), problem,
                                   "%s is not supported", unsupported[i]);
    if (document_check(document, statement, statement_fields, problem) < 0 ||
        check_element(document, statement, &actions, problem) < 0)
        return -EINVAL;
    return check_element(document, statement, &resources, problem);
}

int policy_check(const struct document *document, const cJSON *policy, struct problem *problem)
{
    const cJSON *statements = json_get(policy, "Statement");

    if (document_check(document, policy, policy_fields, problem) < 0)
        return -EINVAL;
    if (!cJSON_IsArray(statements))
        return check_statement(document, statements, problem);
    JSON_EACH (statement, statements)
        if (check_statement(document, statement, problem) < 0)
            return -EINVAL;
    return 0;
}
