#include "runner/report/merge.h"

#include "runner/report/waivers.h"

#include <inttypes.h>

/* What shards must agree on. */
static const struct {
    const char *part, *key, *what;
} agreed[] = {
    {NULL, "version", "version of sandproof"},
    {"plan", "digest", "plan"},
    {"target", "commandDigest", "target"},
    {"target", "digest", "target: the content of its files differs"},
    {"target", "version", "version of the target"},
    {"shard", "count", "number of shards"},
    {"shard", "selected", "selection of checks"},
    {NULL, "mode", "mode"},
    {NULL, "repeat", "--repeat"},
    {"baseline", "startedAt", "baseline"},
};

static const char *find_disagreement(const cJSON *a, const cJSON *b)
{
    for (size_t i = 0; i < COUNT_OF(agreed); i++) {
        AUTO_BUFFER struct buffer left = BUFFER_WITH_LIMIT(64 * MIB);
        AUTO_BUFFER struct buffer right = BUFFER_WITH_LIMIT(64 * MIB);
        const char *part = agreed[i].part;

        /* As text, because cJSON_Compare takes exponential time on nested objects. */
        json_append(&left, json_get(part ? json_get(a, part) : a, agreed[i].key), false);
        json_append(&right, json_get(part ? json_get(b, part) : b, agreed[i].key), false);
        if (!same_text(buffer_text(&left), buffer_text(&right)))
            return agreed[i].what;
    }
    return NULL;
}

/* Gives each shard its seat by its index. */
static int seat_shards(struct entries shards, struct strings names, const cJSON **seats,
                       struct problem *problem)
{
    int64_t count = json_integer(json_get(shards.items[0], "shard"), "count", 0);

    for (size_t i = 0; i < shards.count; i++) {
        const cJSON *shard = json_get(shards.items[i], "shard");
        int64_t index = json_integer(shard, "index", 0);
        const char *what = find_disagreement(shards.items[0], shards.items[i]);

        if (index < 1 || index > smaller(json_integer(shard, "count", 0), MOST_SHARDS))
            return problem_set(problem, -EINVAL,
                               "%s is not a shard; make shards with run --shard I/N",
                               names.items[i]);
        if (what)
            return problem_set(problem, -EINVAL, "%s and %s do not have the same %s",
                               names.items[0], names.items[i], what);
        if (seats[index - 1])
            return problem_set(problem, -EINVAL, "%s: shard %" PRId64 "/%" PRId64 " is given twice",
                               names.items[i], index, count);
        seats[index - 1] = shards.items[i];
    }
    for (int64_t i = 0; i < count; i++)
        if (i == MOST_SHARDS || !seats[i])
            return problem_set(problem, -EINVAL, "shard %" PRId64 "/%" PRId64 " is missing", i + 1,
                               count);
    return 0;
}

/* Joins one list of every shard, sorted by `key`. Returns how many items they had in all. */
static size_t join_lists(struct arena *arena, struct entries shards, cJSON *into, const char *part,
                         const char *list, const char *key)
{
    cJSON *joined = cJSON_CreateArray();
    size_t count = 0;

    for (size_t i = 0; i < shards.count; i++) {
        JSON_EACH (item, json_get(part ? json_get(shards.items[i], part) : shards.items[i], list)) {
            cJSON_AddItemToArray(joined, cJSON_Duplicate(item, true));
            count++;
        }
    }
    entries_sort_in_place(arena, joined, key);
    report_set(into, list, joined);
    return count;
}

static int check_whole(struct arena *arena, const cJSON *merged, const cJSON *selected,
                       size_t given, struct problem *problem)
{
    struct entries checks = entries_sorted(arena, json_get(merged, "checks"), "id");
    struct strings ids = strings_from_json(arena, selected);

    STRINGS_EACH (id, ids)
        if (!entries_find(checks, id))
            return problem_set(problem, -EINVAL, "no shard has a result for %.80s", id);
    if (given != checks.count || given != ids.count)
        return problem_set(problem, -EINVAL, "the shards hold %zu results for %zu checks", given,
                           ids.count);
    return 0;
}

static void describe_runs(struct entries shards, cJSON *merged)
{
    static const char *const own[] = {"seed", "host", "startedAt", "durationMs"};
    const char *earliest = json_text(shards.items[0], "startedAt", "");
    cJSON *list = cJSON_CreateArray();
    bool interrupted = false;
    int64_t longest = 0;

    for (size_t i = 0; i < shards.count; i++) {
        const cJSON *shard = shards.items[i];
        cJSON *item = cJSON_CreateObject();

        cJSON_AddNumberToObject(item, "index", (double)i + 1);
        for (size_t k = 0; k < COUNT_OF(own); k++)
            cJSON_AddItemToObject(item, own[k], cJSON_Duplicate(json_get(shard, own[k]), true));
        cJSON_AddItemToArray(list, item);
        if (strcmp(json_text(shard, "startedAt", earliest), earliest) < 0)
            earliest = json_text(shard, "startedAt", earliest);
        longest = larger(longest, json_integer(shard, "durationMs", 0));
        interrupted = interrupted || json_flag(shard, "interrupted", false);
    }
    report_set(merged, "shards", list);
    report_set(merged, "startedAt", cJSON_CreateString(earliest));
    report_set(merged, "durationMs", cJSON_CreateNumber((double)longest));
    report_set(merged, "interrupted", cJSON_CreateBool(interrupted));
}

int report_merge(struct arena *arena, struct entries shards, struct strings names, cJSON **merged,
                 struct problem *problem)
{
    const cJSON **seats = arena_take(arena, MOST_SHARDS * sizeof(cJSON *));

    if (seat_shards(shards, names, seats, problem) < 0)
        return -EINVAL;
    shards.items = seats;

    cJSON *whole = arena_own(arena, cJSON_Duplicate(seats[0], true));
    cJSON *baseline = cJSON_GetObjectItemCaseSensitive(whole, "baseline");
    size_t given = join_lists(arena, shards, whole, NULL, "checks", "id");
    if (check_whole(arena, whole, json_get(json_get(seats[0], "shard"), "selected"), given,
                    problem) < 0)
        return -EINVAL;
    cJSON_DeleteItemFromObjectCaseSensitive(whole, "shard");
    join_lists(arena, shards, whole, NULL, "evidenceFiles", "name");
    if (cJSON_IsObject(baseline))
        join_lists(arena, shards, baseline, "baseline", "changes", "id");
    describe_runs(shards, whole);
    waivers_note_unneeded(arena, whole);
    *merged = whole;
    return 0;
}
