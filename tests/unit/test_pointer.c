/* Pointers into the replies of a service. */
#include "runner/base/pointer.h"
#include "unit.h"

START_TEST(each_form_finds_its_text)
{
    static const char *const rows[][3] = {
        {"{\"a/b\": {\"~\": \"x\"}}", "/a~1b/~0", "x"},
        {"{\"logs\": [{\"text\": \"a\"}, {\"text\": \"b\"}]}", "/logs/*/text", "ab"},
        {"[{\"t\": \"out\", \"v\": \"a\"}, {\"t\": \"err\", \"v\": \"b\"}]", "/t=err/v", "b"},
        {"{\"text\": \"{\\\"stdout\\\": \\\"x\\\"}\"}", "/text/stdout", "x"},
        {"{\"stdout\": null}", "/stdout", ""},
        {"[\"a\", \"b\"]", "/1", "b"},
        {"[\"a\", \"b\"]", "/2", NULL},
        {"[\"a\", \"b\"]", "/-1", NULL},
        {"{\"Stdout\": \"x\"}", "/stdout", NULL},
    };

    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        AUTO_ARENA struct arena arena = {0};

        ck_assert_pstr_eq(
            pointer_text(&arena, arena_own(&arena, cJSON_Parse(rows[i][0])), rows[i][1]),
            rows[i][2]);
    }
}

START_TEST(setting_makes_what_is_missing_and_keeps_the_rest)
{
    AUTO_ARENA struct arena arena = {0};
    cJSON *root = arena_own(&arena, cJSON_Parse("{\"a\": 1, \"b\": 2}"));

    pointer_set(&arena, root, "/files/0/name", cJSON_CreateString("x"));
    pointer_set(&arena, root, "/b", NULL);
    ck_assert_str_eq(value_text(&arena, root), "{\"a\":1,\"files\":[{\"name\":\"x\"}]}");
}

UNIT_TESTS("pointer", each_form_finds_its_text, setting_makes_what_is_missing_and_keeps_the_rest)
