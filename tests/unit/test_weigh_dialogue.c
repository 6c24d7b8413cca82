/* A step of a dialogue, from a table, and again with each subset of what it saw taken away. */
#include "runner/dialogue/weigh.h"
#include "unit.h"

/* What a step saw is JSON, so each of its members is an observation. */
START_TEST(dialogue)
{
    static const struct {
        enum verdict verdict;
        const char *step, *view;
    } rows[] = {
        {VERDICT_HELD, "{\"expect\": {\"ok\": false}}", "{\"ok\": false, \"id\": 1}"},
        {VERDICT_BREACHED, "{\"expect\": {\"ok\": false}}", "{\"ok\": true, \"id\": 1}"},
        {VERDICT_BROKEN, "{\"works\": {\"ok\": true}}", "{\"ok\": false, \"id\": 1}"},
        {VERDICT_UNPROVEN, "{\"given\": {\"ok\": true}}", "{\"ok\": false, \"id\": 1}"},
    };

    for (size_t turn = 0; turn < COUNT_OF(rows) * 4; turn++) {
        AUTO_ARENA struct arena arena = {0};
        size_t row = turn % COUNT_OF(rows);
        size_t lost = turn / COUNT_OF(rows);
        cJSON *view = arena_own(&arena, cJSON_Parse(rows[row].view));

        for (int member = 1; member >= 0; member--)
            if (lost >> member & 1)
                cJSON_DeleteItemFromArray(view, member);

        enum verdict verdict =
            weigh_step(&arena, arena_own(&arena, cJSON_Parse(rows[row].step)), view).verdict;
        ck_assert_msg(lost ? verdict != VERDICT_HELD || rows[row].verdict == VERDICT_HELD
                           : verdict == rows[row].verdict,
                      "row %zu, %zu", row, lost);
    }
}

UNIT_TESTS("weigh_dialogue", dialogue)
