#include "broker/policy/policy.h"

#include <strings.h>

static int folded(char letter, bool ignore_case)
{
    return ignore_case && letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

static const char *next_character(const char *text)
{
    do
        text++;
    while ((*text & 0xc0) == 0x80);
    return text;
}

/* Only the latest star is ever retried, so the time is at most the product of the lengths. */
bool policy_matches(const char *pattern, const char *text, bool ignore_case)
{
    const char *after_star = NULL;
    const char *resume = NULL;

    while (*text) {
        if (*pattern == '*') {
            after_star = ++pattern;
            resume = text;
        } else if (*pattern == '?') {
            pattern++;
            text = next_character(text);
        } else if (folded(*pattern, ignore_case) == folded(*text, ignore_case)) {
            pattern++;
            text++;
        } else if (after_star) {
            pattern = after_star;
            text = resume = next_character(resume);
        } else {
            return false;
        }
    }
    return pattern[strspn(pattern, "*")] == '\0';
}

static bool any_matches(const cJSON *patterns, const char *text, bool ignore_case)
{
    if (cJSON_IsString(patterns))
        return policy_matches(patterns->valuestring, text, ignore_case);
    JSON_EACH (pattern, patterns)
        if (policy_matches(pattern->valuestring, text, ignore_case))
            return true;
    return false;
}

static bool covers(const cJSON *statement, const char *key, const char *negated_key,
                   const char *text, bool ignore_case)
{
    const cJSON *patterns = json_get(statement, key);

    return patterns ? any_matches(patterns, text, ignore_case)
                    : !any_matches(json_get(statement, negated_key), text, ignore_case);
}

bool policy_allows(const cJSON *policy, const char *action, const char *resource)
{
    const cJSON *statements = json_get(policy, "Statement");
    bool many = cJSON_IsArray(statements);
    bool allowed = false;

    for (const cJSON *statement = many ? json_first(statements) : statements; statement;
         statement = many ? statement->next : NULL) {
        if (!covers(statement, "Action", "NotAction", action, true) ||
            !covers(statement, "Resource", "NotResource", resource, false))
            continue;
        if (!same_text(json_text(statement, "Effect", ""), "Allow"))
            return false;
        allowed = true;
    }
    return allowed;
}

const char *policy_find_destination(const cJSON *destinations, const char *host, int64_t port)
{
    JSON_EACH (destination, destinations) {
        const char *listed = json_text(destination, "host", "");

        if (json_integer(destination, "port", 0) == port && strcasecmp(listed, host) == 0)
            return listed;
    }
    return NULL;
}
