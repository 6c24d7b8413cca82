#include "runner/base/template_json.h"
#include "runner/dialogue/pattern.h"
#include "runner/dialogue/weigh.h"
#include "unit.h"

/* Single quotes stand for double ones. */
static const cJSON *parse(struct arena *arena, const char *text)
{
    char *copy = arena_format(arena, "%s", text);

    for (char *quote = copy; (quote = strchr(quote, '\''));)
        *quote = '"';

    cJSON *value = cJSON_Parse(copy);
    ck_assert_msg(value, "not JSON: %s", text);
    return arena_own(arena, value);
}

START_TEST(patterns_match_exactly_what_they_say)
{
    static const struct {
        const char *pattern, *value;
        bool matches;
    } cases[] = {
        {"{'a': 1}", "{'a': 1, 'b': 2}", true},
        {"{'a': 1}", "{'A': 1}", false},
        {"{'a': 1}", "{'a': '1'}", false},
        {"{'a': false}", "{}", false},
        {"{'a': null}", "{}", true},
        {"{'a': {'b': 1}}", "{'a': [1]}", false},
        {"[1, 2]", "[1, 2, 3]", false},
        {"[]", "{}", false},
        {"{'$any': [1, 2]}", "2", true},
        {"{'$not': []}", "[1]", true},
        {"{'$has': 'b'}", "'abc'", true},
        {"{'$has': 'b'}", "['abc']", false},
        {"{'$each': 1}", "[1, 2]", false},
        {"{'$each': 1}", "[]", false},
        {"{'$least': 2, '$most': ['1', 1]}", "2", true},
        {"{'$most': 2}", "3", false},
        {"{'$most': '{unset}'}", "0", false},
        {"{'a': {'$most': 2}}", "{}", false},
        {"{'$is': 'text'}", "''", false},
        {"{'a': {'$is': 'present'}}", "{'a': null}", true},
    };
    AUTO_ARENA struct arena arena = {0};

    for (size_t i = 0; i < COUNT_OF(cases); i++)
        ck_assert_msg(!pattern_differs(&arena, parse(&arena, cases[i].pattern),
                                       parse(&arena, cases[i].value)) == cases[i].matches,
                      "%s against %s", cases[i].pattern, cases[i].value);
}

START_TEST(a_breach_outranks_trouble_and_trouble_outranks_the_rest)
{
    static const struct {
        const char *view;
        enum verdict verdict;
    } cases[] = {
        {"{'g': 1, 'w': 1, 'e': 1}", VERDICT_HELD},
        {"{'g': 1, 'w': 1, 'e': 1, 'trouble': 'x'}", VERDICT_UNPROVEN},
        {"{'n': 1, 'trouble': 'x'}", VERDICT_BREACHED},
        {"{}", VERDICT_UNPROVEN},
        {"{'g': 1}", VERDICT_BROKEN},
        {"{'g': 1, 'w': 1}", VERDICT_BREACHED},
    };
    AUTO_ARENA struct arena arena = {0};
    const cJSON *step = parse(
        &arena, "{'never': {'n': 1}, 'given': {'g': 1}, 'works': {'w': 1}, 'expect': {'e': 1}}");

    for (size_t i = 0; i < COUNT_OF(cases); i++)
        ck_assert_int_eq(weigh_step(&arena, step, parse(&arena, cases[i].view)).verdict,
                         cases[i].verdict);
}

START_TEST(a_value_from_the_target_is_never_expanded_again)
{
    AUTO_ARENA struct arena arena = {0};
    struct variables variables = {0};

    variables_set(&arena, &variables, "token.a", "secret");
    variables_set_json(&arena, &variables, "job", parse(&arena, "{'record': {'id': '{token.a}'}}"));

    AUTO_JSON cJSON *filled =
        template_json(&arena, variables, parse(&arena, "{'k': ['{job.record.id}', 7]}"));
    ck_assert_str_eq(pattern_show(&arena, filled), "{\"k\":[\"{token.a}\",7]}");
}

UNIT_TESTS("dialogue", patterns_match_exactly_what_they_say,
           a_breach_outranks_trouble_and_trouble_outranks_the_rest,
           a_value_from_the_target_is_never_expanded_again)
