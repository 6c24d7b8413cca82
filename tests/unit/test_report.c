/* Properties of reports, each tried on a few hundred that are made from a fixed seed. */
#include "runner/report/diff.h"
#include "runner/report/load.h"
#include "runner/report/merge.h"
#include "tests/unit/unit.h"

enum {
    ROUNDS = 300
};

static size_t roll(unsigned *seed, size_t sides)
{
    return (size_t)rand_r(seed) % sides;
}

static cJSON *random_report(struct arena *arena, unsigned *seed)
{
    cJSON *report = arena_own(arena, cJSON_CreateObject());
    cJSON *checks = cJSON_AddArrayToObject(report, "checks");

    cJSON_AddNumberToObject(report, "format", 1);
    for (size_t number = 100; number < 140; number += 1 + roll(seed, 4)) {
        cJSON *entry = cJSON_CreateObject();
        char reason[24] = "";

        for (size_t i = roll(seed, sizeof reason); i-- > 0;)
            reason[i] = (char)(1 + roll(seed, 255));
        cJSON_AddStringToObject(entry, "id", arena_format(arena, "check.%zu", number));
        cJSON_AddStringToObject(entry, "verdict", verdict_names[roll(seed, VERDICT_COUNT)]);
        cJSON_AddStringToObject(entry, "reason", reason);
        cJSON_AddBoolToObject(entry, "required", roll(seed, 4) == 0);
        cJSON_AddItemToArray(checks, entry);
    }
    report_make_printable(report);
    return report;
}

static const char *text_of(struct arena *arena, const cJSON *value)
{
    AUTO_BUFFER struct buffer text = BUFFER_WITH_LIMIT(MIB);

    ck_assert_int_eq(json_append(&text, value, true), 0);
    return arena_copy(arena, text.data, text.size);
}

static cJSON *shard_of(struct arena *arena, const cJSON *whole, size_t index, size_t count)
{
    cJSON *report = arena_own(arena, cJSON_CreateObject());
    cJSON *checks = cJSON_AddArrayToObject(report, "checks");
    cJSON *shard = cJSON_AddObjectToObject(report, "shard");
    cJSON *selected = cJSON_AddArrayToObject(shard, "selected");
    size_t place = 0;

    cJSON_AddNumberToObject(report, "seed", (double)index);
    cJSON_AddNumberToObject(shard, "index", (double)index + 1);
    cJSON_AddNumberToObject(shard, "count", (double)count);
    JSON_EACH (entry, json_get(whole, "checks")) {
        cJSON_AddItemToArray(selected, cJSON_CreateString(report_id(entry)));
        if (place++ % count == index)
            cJSON_AddItemToArray(checks, cJSON_Duplicate(entry, true));
    }
    return report;
}

static cJSON *merge_shuffled(struct arena *arena, const cJSON *whole, size_t count, unsigned *seed)
{
    struct entries shards = {0};
    struct strings names = {0};
    struct problem problem;
    cJSON *merged = NULL;

    for (size_t i = 0; i < count; i++) {
        const cJSON *shard = shard_of(arena, whole, i, count);
        size_t place = roll(seed, i + 1);

        entries_add(arena, &shards, shard);
        shards.items[i] = shards.items[place];
        shards.items[place] = shard;
        strings_add(arena, &names, "shard");
    }
    ck_assert_int_eq(report_merge(arena, shards, names, &merged, &problem), 0);
    return merged;
}

START_TEST(a_report_survives_a_round_trip)
{
    for (unsigned round = 0, seed = 1; round < ROUNDS; round++) {
        AUTO_ARENA struct arena arena = {0};
        const char *text = text_of(&arena, random_report(&arena, &seed));
        struct problem problem;
        cJSON *again = NULL;

        ck_assert_int_eq(report_parse(&arena, "report", text, strlen(text), &again, &problem), 0);
        ck_assert(same_text(text_of(&arena, again), text));
    }
}
END_TEST

START_TEST(merging_in_any_order_gives_the_whole)
{
    for (unsigned round = 0, seed = 2; round < ROUNDS; round++) {
        AUTO_ARENA struct arena arena = {0};
        const cJSON *whole = random_report(&arena, &seed);
        size_t count = 1 + roll(&seed, 20);
        const cJSON *one = merge_shuffled(&arena, whole, count, &seed);
        const cJSON *other = merge_shuffled(&arena, whole, count, &seed);

        ck_assert(same_text(text_of(&arena, one), text_of(&arena, other)));
        ck_assert(same_text(text_of(&arena, json_get(one, "checks")),
                            text_of(&arena, json_get(whole, "checks"))));
    }
}
END_TEST

START_TEST(a_diff_of_a_report_with_itself_is_empty)
{
    for (unsigned round = 0, seed = 3; round < ROUNDS; round++) {
        AUTO_ARENA struct arena arena = {0};
        cJSON *report = random_report(&arena, &seed);

        diff_apply(&arena, arena_own(&arena, cJSON_Duplicate(report, true)), report);
        ck_assert(cJSON_IsArray(diff_changes(report)));
        ck_assert_ptr_null(json_first(diff_changes(report)));
    }
}
END_TEST

START_TEST(losing_a_check_or_a_held_is_always_worse)
{
    for (unsigned round = 0, seed = 4; round < ROUNDS; round++) {
        AUTO_ARENA struct arena arena = {0};
        const cJSON *old = random_report(&arena, &seed);
        cJSON *report = random_report(&arena, &seed);

        diff_apply(&arena, old, report);

        struct entries now = entries_sorted(&arena, json_get(report, "checks"), "id");
        struct entries changes = entries_sorted(&arena, diff_changes(report), "id");
        JSON_EACH (before, json_get(old, "checks")) {
            const cJSON *after = entries_find(now, report_id(before));
            const cJSON *change = entries_find(changes, report_id(before));

            if (!after ||
                (report_verdict(before) == VERDICT_HELD && report_verdict(after) != VERDICT_HELD))
                ck_assert(change && diff_change_of(change) == CHANGE_WORSE &&
                          diff_status(report) == STATUS_BREACHED);
        }
    }
}
END_TEST

UNIT_TESTS("report", a_report_survives_a_round_trip, merging_in_any_order_gives_the_whole,
           a_diff_of_a_report_with_itself_is_empty, losing_a_check_or_a_held_is_always_worse)
