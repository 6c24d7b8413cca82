#include "runner/dialogue/pattern.h"

#include "lib/text.h"

#include <math.h>

enum {
    LONGEST_SHOWN = 240
};

struct test {
    const char *name;
    bool (*takes)(const cJSON *argument);
    bool (*passes)(struct arena *arena, const cJSON *argument, const cJSON *value);
    const char *wants; /* what it takes, in words */
};

static bool matches(struct arena *arena, const cJSON *pattern, const cJSON *value)
{
    return !pattern_differs(arena, pattern, value);
}

/* A number, a text that a placeholder has made one, or a list of those to add up. Else NaN. */
static double sum_of(const cJSON *bound)
{
    double sum = 0;
    char *end = NULL;

    if (cJSON_IsNumber(bound))
        return bound->valuedouble;
    if (cJSON_IsString(bound)) {
        sum = strtod(bound->valuestring, &end);
        return end == bound->valuestring || *end ? (double)NAN : sum;
    }
    JSON_EACH (term, bound)
        sum += sum_of(term);
    return sum;
}

static bool is_at_least(struct arena *arena, const cJSON *argument, const cJSON *value)
{
    (void)arena;
    return cJSON_IsNumber(value) && value->valuedouble >= sum_of(argument);
}

static bool is_at_most(struct arena *arena, const cJSON *argument, const cJSON *value)
{
    (void)arena;
    return cJSON_IsNumber(value) && value->valuedouble <= sum_of(argument);
}

static bool is_any(struct arena *arena, const cJSON *argument, const cJSON *value)
{
    JSON_EACH (choice, argument)
        if (matches(arena, choice, value))
            return true;
    return false;
}

static bool is_not(struct arena *arena, const cJSON *argument, const cJSON *value)
{
    return !matches(arena, argument, value);
}

static bool has(struct arena *arena, const cJSON *argument, const cJSON *value)
{
    if (cJSON_IsString(value) && cJSON_IsString(argument))
        return strstr(value->valuestring, argument->valuestring) != NULL;
    JSON_EACH (item, cJSON_IsArray(value) ? value : NULL)
        if (matches(arena, argument, item))
            return true;
    return false;
}

static bool has_only(struct arena *arena, const cJSON *argument, const cJSON *value)
{
    if (!cJSON_IsArray(value) || !value->child)
        return false;
    JSON_EACH (item, value)
        if (!matches(arena, argument, item))
            return false;
    return true;
}

static bool is_of_type(struct arena *arena, const cJSON *argument, const cJSON *value)
{
    const char *type = argument->valuestring;

    (void)arena;
    if (!value)
        return false;
    return same_text(type, "present") || (same_text(type, "number") && cJSON_IsNumber(value)) ||
           (same_text(type, "flag") && cJSON_IsBool(value)) ||
           (same_text(type, "text") && cJSON_IsString(value) && value->valuestring[0]);
}

static bool is_pattern(const cJSON *argument)
{
    return argument != NULL;
}

static bool is_list(const cJSON *argument)
{
    return cJSON_IsArray(argument) && argument->child;
}

static bool is_bound(const cJSON *argument)
{
    if (cJSON_IsString(argument))
        return strchr(argument->valuestring, '{') || !isnan(sum_of(argument));
    JSON_EACH (term, argument)
        if (!is_bound(term))
            return false;
    return cJSON_IsNumber(argument) || is_list(argument);
}

static bool is_type(const cJSON *argument)
{
    static const char *const types[] = {"present", "number", "flag", "text"};

    for (size_t i = 0; cJSON_IsString(argument) && i < COUNT_OF(types); i++)
        if (same_text(argument->valuestring, types[i]))
            return true;
    return false;
}

static const struct test tests[] = {
    {"$any", is_list, is_any, "a list of patterns"},
    {"$not", is_pattern, is_not, "a pattern"},
    {"$has", is_pattern, has, "a pattern"},
    {"$each", is_pattern, has_only, "a pattern"},
    {"$least", is_bound, is_at_least, "a plain number, a placeholder or a list of those"},
    {"$most", is_bound, is_at_most, "a plain number, a placeholder or a list of those"},
    {"$is", is_type, is_of_type, "\"present\", \"number\", \"flag\" or \"text\""},
};

static const struct test *test_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(tests); i++)
        if (same_text(tests[i].name, name))
            return &tests[i];
    return NULL;
}

const char *pattern_show(struct arena *arena, const cJSON *value)
{
    AUTO_FREE char *text = value ? cJSON_PrintUnformatted(value) : NULL;
    size_t size = text ? strnlen(text, LONGEST_SHOWN) : 0;

    if (!text)
        return "missing";
    while (size > 0 && (text[size] & 0xc0) == 0x80)
        size--;
    return arena_format(arena, "%.*s%s", (int)size, text, text[size] ? "..." : "");
}

static const char *path_to(struct arena *arena, const char *path, const char *key)
{
    return *path ? arena_format(arena, "%s.%s", path, key) : key;
}

static bool same_items(struct arena *arena, const cJSON *pattern, const cJSON *value)
{
    const cJSON *item = json_first(value);

    JSON_EACH (wanted, pattern) {
        if (!item || !matches(arena, wanted, item))
            return false;
        item = item->next;
    }
    return cJSON_IsArray(value) && !item;
}

static void quote(struct arena *arena, const char *path, const cJSON *pattern, const cJSON *value,
                  struct strings *parts)
{
    if (!cJSON_IsObject(pattern) || !cJSON_IsObject(value)) {
        strings_add_once(arena, parts,
                         arena_format(arena, "%s is %s", path, pattern_show(arena, value)));
        return;
    }
    JSON_EACH (member, pattern) {
        if (same_text(member->string, "$any")) {
            JSON_EACH (choice, member)
                quote(arena, path, choice, value, parts);
        } else if (member->string[0] == '$') {
            quote(arena, path, member, value, parts);
        } else {
            quote(arena, path_to(arena, path, member->string), member,
                  json_get(value, member->string), parts);
        }
    }
}

static const char *quote_at(struct arena *arena, const char *path, const cJSON *pattern,
                            const cJSON *value)
{
    struct strings parts = {0};

    quote(arena, path, pattern, value, &parts);
    return strings_join(arena, parts, ", ");
}

const char *pattern_quote(struct arena *arena, const cJSON *pattern, const cJSON *value)
{
    return quote_at(arena, "", pattern, value);
}

static const char *differ(struct arena *arena, const char *path, const cJSON *pattern,
                          const cJSON *value)
{
    if (!cJSON_IsObject(pattern)) {
        bool same = cJSON_IsArray(pattern) ? same_items(arena, pattern, value)
                    : value                ? cJSON_Compare(pattern, value, true)
                                           : cJSON_IsNull(pattern);

        return same ? NULL
                    : arena_format(arena, "%s is %s, not %s", path, pattern_show(arena, value),
                                   pattern_show(arena, pattern));
    }
    JSON_EACH (member, pattern) {
        const struct test *test = test_named(member->string);
        const char *difference = NULL;

        if (!test)
            difference = differ(arena, path_to(arena, path, member->string), member,
                                json_get(cJSON_IsObject(value) ? value : NULL, member->string));
        else if (!test->passes(arena, member, value))
            difference =
                arena_format(arena, "%s, which fails %s %s", quote_at(arena, path, pattern, value),
                             test->name, pattern_show(arena, member));
        if (difference)
            return difference;
    }
    return NULL;
}

const char *pattern_differs(struct arena *arena, const cJSON *pattern, const cJSON *value)
{
    return differ(arena, "", pattern, value);
}

static int validate_test(const struct document *document, const cJSON *member,
                         struct problem *problem)
{
    const struct test *test = test_named(member->string);
    struct spelling spelling = {.word = member->string};

    for (size_t i = 0; i < COUNT_OF(tests); i++)
        spelling_offer(&spelling, tests[i].name);
    if (!test)
        return document_refuse(document, member, problem,
                               "no test is called \"%.60s\"; did you mean \"%s\"?", member->string,
                               spelling.nearest);
    return test->takes(member)
               ? 0
               : document_refuse(document, member, problem, "%s cannot take this; it takes %s",
                                 test->name, test->wants);
}

int pattern_validate(const struct document *document, const cJSON *pattern, struct problem *problem)
{
    if (cJSON_IsObject(pattern) && !pattern->child)
        return document_refuse(document, pattern, problem, "an empty pattern matches anything");
    JSON_EACH (member, pattern) {
        if (member->string && member->string[0] == '$' &&
            validate_test(document, member, problem) < 0)
            return -EINVAL;
        if (pattern_validate(document, member, problem) < 0)
            return -EINVAL;
    }
    return 0;
}
