#include "lib/json.h"
#include "unit.h"

static const char *cause_of(const char *text)
{
    struct json_fault fault = {0};

    return json_validate(text, strlen(text), 1000, &fault) == 0 ? "valid" : fault.cause;
}

START_TEST(refuses_what_cjson_lets_through)
{
    static const char *const cases[][2] = {
        {"{\"a\":1,\"\\u0061\":2}", "this key appears twice"},
        {"{} x", "there is more text after the value"},
        {"\"\xc0\xaf\"", "the text is not UTF-8"},
        {"01", "a number may not start with 0"},
        {"1e999", "a number is too large"},
        {"\"a\\u0000b\"", "a string may not hold \\u0000"},
        {"\"\\uZZZZ\"", "\\u needs four hexadecimal digits"},
        {"\"\\ud800x\"", "half of a surrogate pair"},
        {"\x01{}", "expected a value"},
        {"[1,]", "JSON allows no trailing comma"},
        {"{ // note\n}", "JSON has no comments"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++)
        ck_assert_str_eq(cause_of(cases[i][0]), cases[i][1]);
}

START_TEST(accepts_keys_that_differ_in_case_or_level)
{
    ck_assert_str_eq(cause_of("{\"a\":{\"a\":-1.5e3},\"A\":[\"\\ud83d\\ude00\",null]}"), "valid");
}

START_TEST(bounds_depth)
{
    char text[2 * JSON_MAX_DEPTH + 3] = {0};

    memset(text, '[', JSON_MAX_DEPTH + 1);
    memset(text + JSON_MAX_DEPTH + 1, ']', JSON_MAX_DEPTH + 1);
    ck_assert_str_eq(cause_of(text), "nested more than 32 deep");
    text[sizeof text - 2] = '\0';
    ck_assert_str_eq(cause_of(text + 1), "valid");
}

START_TEST(locates_values_in_reading_order)
{
    const char text[] = " {\"a\": [7, 8], \"b\": 9}";
    const size_t offsets[] = {1, 2, 8, 11, 15};

    for (size_t i = 0; i < COUNT_OF(offsets); i++)
        ck_assert_uint_eq(json_offset_of_value(text, strlen(text), i), offsets[i]);
}

UNIT_TESTS("json_strict", refuses_what_cjson_lets_through,
           accepts_keys_that_differ_in_case_or_level, bounds_depth, locates_values_in_reading_order)
