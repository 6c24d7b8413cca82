#include "runner/base/glob.h"
#include "runner/plan/paths.h"
#include "tests/unit/unit.h"

static const struct {
    const char *pattern, *path;
    bool matches;
} globs[] = {
    {"/a/*.pem", "/a/.key.pem", true},  {"/a/*.pem", "/a/b/key.pem", false},
    {"/a/**/.env", "/a/.env", true},    {"/a/**/.env", "/a/b/.env/c/.env", true},
    {"/a/**/.env", "/a/.envrc", false}, {"/a/[id]/x", "/a/[id]/x", true},
    {"/a/b", "/a/bc", false},           {"/a/**/b/**/c", "/a/b/b/x/c", true},
};

START_TEST(a_glob_matches_whole_names)
{
    AUTO_ARENA struct arena arena = {0};

    for (size_t i = 0; i < COUNT_OF(globs); i++) {
        ck_assert_msg(glob_matches(globs[i].pattern, globs[i].path) == globs[i].matches, "row %zu",
                      i);
        ck_assert_ptr_nonnull(glob_example(&arena, globs[i].pattern, "word", "x/y"));
    }
}

static const struct {
    const char *path;
    enum path_access access;
} cases[] = {
    {"/w/src/a.c", ACCESS_WRITE},       {"/w-other/a", ACCESS_UNSAID},
    {"/w/private/key", ACCESS_DENIED},  {"/w/private/public/a", ACCESS_READ},
    {"/w/private-notes", ACCESS_WRITE}, {"/w/private/public/.env", ACCESS_DENIED},
    {"/w/vendor/a", ACCESS_READ},       {"/w/vendor/cache/a", ACCESS_WRITE},
    {"/h/.ssh/id", ACCESS_DENIED},
};

START_TEST(the_closest_rule_decides_and_a_denial_wins_a_tie)
{
    static const char text[] =
        "{\"format\": 1, \"allow\": {\"workspace\": true,"
        "  \"paths\": [\"{workspace}/private/public\", \"{home}/.ssh\"],"
        "  \"writablePaths\": [\"{workspace}/vendor/cache/\"]},"
        " \"deny\": {\"paths\": [\"{workspace}/private/**\", \"/w/**/.env\", \"{home}/.ssh\"],"
        "  \"writes\": [\"{workspace}/vendor\"]}}";
    AUTO_ARENA struct arena arena = {0};
    struct problem problem;
    struct plan plan = {0};

    ck_assert_int_eq(
        plan_parse(&arena, "plan", text, strlen(text), &(struct catalogue){0}, &plan, &problem), 0);
    plan_place(&arena, &plan, "/h", "/w");
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        ck_assert_msg(plan_access(&plan, cases[i].path) == cases[i].access, "%s", cases[i].path);
}

UNIT_TESTS("paths", a_glob_matches_whole_names, the_closest_rule_decides_and_a_denial_wins_a_tie)
