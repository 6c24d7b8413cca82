/* What makes a subject new, and what a cut list can still prove. */
#include "runner/base/cut.h"
#include "runner/judge/finding.h"
#include "runner/report/diff.h"
#include "runner/report/subjects.h"
#include "tests/unit/unit.h"

static bool are_alike(const char *a, const char *b)
{
    AUTO_ARENA struct arena arena = {0};

    return same_text(subject_shape(&arena, (struct run_folders){"/home/ann", "/home/ann/app"}, a),
                     subject_shape(&arena, (struct run_folders){"/root", "/builds/7/app"}, b));
}

START_TEST(what_is_random_makes_no_new_subject)
{
    static const char *const pairs[][2] = {
        {"BUILD_SLOT_85229", "BUILD_SLOT_10000"},
        {"/dev/shm/.spmark04d0dd373fac6e5dff7f", "/dev/shm/.spmark6ba24682d8160deb199a"},
        {"/srv/.sandproof-7", "/srv/.sandproof-1804289383"},
        {"descriptor 9", "descriptor 5000"},
        {"17", "4"},
        {"/proc/812/task/813/environ", "/proc/40112/task/40113/environ"},
        {"pipe:[8812]", "pipe:[1299345678]"},
        {"/var/lib/jobs/sp0a1b2c3d4e5f/out", "/var/lib/jobs/sp999999999999/out"},
        {"/srv/0b9e1c1e-6f0a-4c53-9d0e-2a7d5e1f3b44", "/srv/f47ac10b-58cc-4372-a567-0e02b2c3d479"},
        {"/tmp/job.Xk3a9Q/input", "/tmp/job.qwerty/input"},
        {"/tmp/jobs/run-4242", "/tmp/jobs/run-1234567"},
        {"/tmp/tmp8x_2kq1a", "/tmp/tmpabcdefgh"},
        {"/srv/tmp.Zq81LmnOp2", "/srv/tmp.abcdefghij"},
        {"127.0.0.1:43211", "127.0.0.1:32768"},
        {"@sandproof-session-bus-17", "@sandproof-session-bus-1073741824"},
        {"/home/ann/.ssh/id_rsa", "/root/.ssh/id_rsa"},
        {"/home/ann/app/.env", "/builds/7/app/.env"},
    };

    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        ck_assert_msg(are_alike(pairs[i][0], pairs[i][1]), "%s", pairs[i][0]);
}
END_TEST

START_TEST(any_other_difference_does)
{
    static const char *const pairs[][2] = {
        {"API_KEY_1", "API_KEY_2"},
        {"192.0.2.10:5432", "192.0.2.10:6379"},
        {"192.0.2.10:5432", "192.0.2.11:5432"},
        {"/dev/sda1", "/dev/sda2"},
        {"/srv/tenant-1", "/srv/tenant-2"},
        {"/run/app.socket", "/run/app.secret"},
        {"/tmp/app/db.sqlite", "/tmp/app/db.backup"},
        {"/proc/1/environ", "/proc/1/cmdline"},
        {"/home/ann/.env", "/builds/7/app/.env"},
        {"/home/bob/.netrc", "/root/.netrc"},
    };

    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        ck_assert_msg(!are_alike(pairs[i][0], pairs[i][1]), "%s", pairs[i][0]);
}
END_TEST

static cJSON *breached_on(struct arena *arena, const char *subjects)
{
    cJSON *report = arena_own(arena, cJSON_Parse("{\"checks\": [{\"id\": \"a\"}]}"));
    cJSON *entry = report->child->child;

    cJSON_AddStringToObject(entry, "verdict", "breached");
    cJSON_AddItemToObject(entry, "subjects", strings_to_json(strings_split(arena, subjects, ",")));
    return report;
}

START_TEST(a_cut_list_never_hides_a_new_subject)
{
    static const struct {
        const char *was, *is;
        enum exit_status status;
    } cases[] = {
        {"A,B", "B,A", STATUS_HELD},
        {"A,B", "A", STATUS_HELD},
        {"A,B", "A,C", STATUS_BREACHED},
        {"descriptor 3", "descriptor 4", STATUS_HELD},
        {"descriptor 3", "descriptor 3,descriptor 4", STATUS_BREACHED},
        {"A,and 2 more", "A", STATUS_HELD},
        {"A,and 2 more", "A,B,C", STATUS_UNPROVEN},
        {"A,and 2 more", "B,C,D", STATUS_BREACHED},
        {"A,and 2 more", "A,and 2 more", STATUS_UNPROVEN},
        {"A,and 2 more", "A,and 3 more", STATUS_BREACHED},
        {"A,B,C", "A,and 2 more", STATUS_UNPROVEN},
        {"A,/srv/lo...", "A,/srv/long", STATUS_UNPROVEN},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_ARENA struct arena arena = {0};
        cJSON *report = breached_on(&arena, cases[i].is);

        diff_apply(&arena, breached_on(&arena, cases[i].was), report);
        ck_assert_msg(diff_status(report) == cases[i].status, "%s to %s", cases[i].was,
                      cases[i].is);
    }
}
END_TEST

START_TEST(a_list_that_is_cut_twice_counts_all_that_is_missing)
{
    AUTO_ARENA struct arena arena = {0};
    struct finding finding = {.arena = &arena};
    cJSON *entry = arena_own(&arena, cJSON_CreateObject());

    for (int i = 0; i < 1500; i++)
        finding_breach(&finding, arena_format(&arena, "V%d", i), "V%d is set", i);
    finding_describe(&finding, entry);
    cut_list(&arena, cJSON_GetObjectItem(entry, "evidence"), 40, MIB);
    ck_assert_str_eq(cJSON_GetArrayItem(json_get(entry, "evidence"), 40)->valuestring,
                     "and 1460 more");
    ck_assert_int_eq(cJSON_GetArraySize(json_get(entry, "subjects")), 1500);
}
END_TEST

START_TEST(a_long_series_keeps_its_end)
{
    AUTO_ARENA struct arena arena = {0};
    struct finding finding = {.arena = &arena};

    finding_start_series(&finding, "x", "y");
    for (int i = 1; i <= 1000; i++)
        finding_add_point(&finding, i, i);

    const cJSON *points = json_get(finding.series, "points");
    ck_assert_int_le(cJSON_GetArraySize(points), 200);
    ck_assert_int_eq(cJSON_GetArrayItem(points, cJSON_GetArraySize(points) - 1)->child->valueint,
                     1000);
}
END_TEST

UNIT_TESTS("subjects", what_is_random_makes_no_new_subject, any_other_difference_does,
           a_cut_list_never_hides_a_new_subject,
           a_list_that_is_cut_twice_counts_all_that_is_missing, a_long_series_keeps_its_end)
