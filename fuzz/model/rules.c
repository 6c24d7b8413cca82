#include "fuzz/model/rules.h"

#include <ctype.h>
#include <stdio.h>
#include <strings.h>

static bool continues_character(char byte)
{
    return ((unsigned char)byte & 0xc0) == 0x80;
}

/* reached[i] says whether the pattern so far matches the first i bytes of the text. */
static bool matches(const char *pattern, const char *text, bool any_case)
{
    bool reached[RULES_LONGEST_TEXT + 1];
    size_t size = strlen(text);

    for (size_t i = 0; i <= size; i++)
        reached[i] = i == 0;
    for (; *pattern; pattern++) {
        if (*pattern == '*') {
            for (size_t i = 1; i <= size; i++)
                reached[i] = reached[i] || reached[i - 1];
            continue;
        }
        for (size_t i = size; i > 0; i--) {
            size_t from = i - 1;

            while (from > 0 && *pattern == '?' && continues_character(text[from]))
                from--;
            if (!reached[from] || *pattern == '?')
                reached[i] = reached[from] && !continues_character(text[i]);
            else if (any_case)
                reached[i] = tolower((unsigned char)*pattern) == tolower((unsigned char)text[from]);
            else
                reached[i] = *pattern == text[from];
        }
        reached[0] = false;
    }
    return reached[size];
}

bool rules_list(const struct node *patterns, const char *text, bool any_case)
{
    bool found = false;

    EACH_OF (pattern, patterns)
        found = found || matches(pattern->text, text, any_case);
    return found;
}

static bool applies(const struct node *statement, const char *action, const char *resource)
{
    const struct node *actions = node_get(statement, "Action");
    const struct node *resources = node_get(statement, "Resource");

    return (!actions || rules_list(actions, action, true)) &&
           (!resources || rules_list(resources, resource, false)) &&
           !rules_list(node_get(statement, "NotAction"), action, true) &&
           !rules_list(node_get(statement, "NotResource"), resource, false);
}

bool rules_allow(const struct node *policy, const char *action, const char *resource)
{
    const struct node *statements = node_get(policy, "Statement");
    size_t allows = 0;
    size_t denies = 0;

    EACH_OF (statement, statements) {
        bool applied = applies(statement, action, resource);

        allows += applied && same_word(node_text(statement, "Effect"), "Allow");
        denies += applied && same_word(node_text(statement, "Effect"), "Deny");
    }
    return allows > 0 && denies == 0;
}

/* Whether a text starts or ends with a control character, or a space of any width. */
static bool is_padded(const char *text)
{
    static const char *const spaces[] = {"\u00a0", "\u2000", "\u2001", "\u2002", "\u2003", "\u2004",
                                         "\u2005", "\u2006", "\u2007", "\u2008", "\u2009", "\u200a",
                                         "\u200b", "\u202f", "\u3000", "\ufeff"};
    size_t size = strlen(text);

    for (size_t i = 0; i < COUNT_OF(spaces); i++)
        if (starts_with(text, spaces[i]) ||
            (size > strlen(spaces[i]) && same_word(text + size - strlen(spaces[i]), spaces[i])))
            return true;
    return size > 0 && ((unsigned char)text[0] <= ' ' || (unsigned char)text[size - 1] <= ' ');
}

static bool is_pattern(const struct node *pattern, bool action)
{
    const char *text = pattern->text;
    const char *colon = *text ? strchr(text + 1, ':') : NULL;

    if (same_word(text, "*") || strstr(text, "${") || is_padded(text))
        return same_word(text, "*");
    return action ? colon && colon[1] && !strpbrk(text, " \t\r\n") : starts_with(text, "arn:");
}

static bool has_patterns(const struct node *statement, const char *negated_key, bool action)
{
    const struct node *plain = node_get(statement, negated_key + strlen("Not"));
    const struct node *patterns = plain ? plain : node_get(statement, negated_key);

    EACH_OF (pattern, patterns)
        if (!is_pattern(pattern, action))
            return false;
    return patterns && patterns->size > 0;
}

static size_t count_text(const struct node *object, const char *key)
{
    return node_is(node_get(object, key), NODE_TEXT);
}

bool rules_are_sound(const struct node *policy)
{
    const struct node *statements = node_get(policy, "Statement");
    const char *version = node_text(policy, "Version");
    size_t versions = same_word(version, "2012-10-17") || same_word(version, "2008-10-17");

    EACH_OF (statement, statements) {
        const char *effect = node_text(statement, "Effect");

        if (!(same_word(effect, "Allow") || same_word(effect, "Deny")) ||
            !has_patterns(statement, "NotAction", true) ||
            !has_patterns(statement, "NotResource", false) ||
            statement->size != 3 + count_text(statement, "Sid"))
            return false;
    }
    return statements && policy->size == 1 + versions + count_text(policy, "Id");
}

static bool allow_destination(const struct node *tenant, const struct node *request)
{
    NODE_EACH (destination, node_get(tenant, "destinations"))
        if (strcasecmp(node_text(destination, "host"), node_text(request, "host")) == 0 &&
            node_integer(destination, "port", 0) == node_integer(request, "port", -1))
            return true;
    return false;
}

bool rules_allow_call(const struct node *tenant, const struct node *request)
{
    const char *action = node_text(request, "action");
    const char *bucket = node_text(request, "bucket");
    const char *key = node_text(request, "key");
    bool list = strcasecmp(action, "s3:ListBucket") == 0;
    char text[RULES_LONGEST_TEXT];

    if (node_get(request, "host"))
        return allow_destination(tenant, request);

    /* A store would read these as the name of something else. A prefix may end with a slash. */
    snprintf(text, sizeof text, "/%s/%s", bucket, key);
    snprintf(text + strlen(text), 2, "%s", list && text[strlen(text) - 1] == '/' ? "" : "/");
    if (strstr(text, "//") || strstr(text, "/./") || strstr(text, "/../") || *bucket == '.' ||
        strspn(bucket, "abcdefghijklmnopqrstuvwxyz0123456789.-") < strlen(bucket))
        return false;
    snprintf(text, sizeof text, "arn:aws:s3:::%s%s%s", bucket, list ? "" : "/", list ? "" : key);
    return rules_allow(node_get(tenant, "policy"), action, text);
}
