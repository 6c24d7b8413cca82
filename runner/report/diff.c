#include "runner/report/diff.h"

#define LEFT_OUT "--only left it out"

const char *const change_names[CHANGE_COUNT] = {"worse", "unclear", "better", "changed"};

enum change diff_change_of(const cJSON *item)
{
    for (enum change change = CHANGE_WORSE; change < CHANGE_COUNT; change++)
        if (same_text(json_text(item, "change", ""), change_names[change]))
            return change;
    return CHANGE_WORSE;
}

struct entries diff_worst_first(struct arena *arena, const cJSON *report)
{
    struct entries changes = {0};

    for (enum change change = CHANGE_WORSE; change < CHANGE_COUNT; change++)
        JSON_EACH (item, diff_changes(report))
            if (diff_change_of(item) == change)
                entries_add(arena, &changes, item);
    return changes;
}

/* Only `held` is better: a breach that is no longer looked for has not been fixed. Returns
 * CHANGE_COUNT for no change. Either entry may be NULL. */
static enum change classify(const cJSON *before, const cJSON *after)
{
    if (!after)
        return CHANGE_WORSE;

    enum verdict was = report_verdict(before);
    enum verdict is = report_verdict(after);
    bool unclear = is == VERDICT_UNPROVEN || report_is_missed(after);

    if (!before)
        return is >= VERDICT_BROKEN ? CHANGE_WORSE : unclear ? CHANGE_UNCLEAR : CHANGE_NEUTRAL;
    if (was == is)
        return report_is_missed(after) && !report_is_missed(before) ? CHANGE_UNCLEAR : CHANGE_COUNT;
    if (was == VERDICT_HELD || (is > was && is >= VERDICT_UNPROVEN))
        return CHANGE_WORSE;
    return unclear ? CHANGE_UNCLEAR : is == VERDICT_HELD ? CHANGE_BETTER : CHANGE_NEUTRAL;
}

/* A fuzz finding has no entry once it is gone, and a harness none while it has findings. */
static bool was_fuzzed_again(const cJSON *report, const cJSON *before)
{
    return json_lists(json_get(report, "fuzzed"), json_text(before, "run", report_id(before)));
}

/* A fuzz finding's id names the engine that met it first, which is chance. Its fault does not. */
static const cJSON *find_same_fault(struct entries by_fault, const cJSON *entry)
{
    const char *fault = json_text(entry, "fault", "");

    return *fault ? entries_find_by(by_fault, "fault", fault) : NULL;
}

static const char *why_absent(const cJSON *report, const cJSON *before)
{
    return json_lists(json_get(report, "notSelected"), report_id(before)) ? LEFT_OUT
                                                                          : "the check was not run";
}

static void add_change(cJSON *changes, const cJSON *report, const cJSON *before, const cJSON *after)
{
    bool replaced = !after && was_fuzzed_again(report, before);
    enum change change = !replaced                 ? classify(before, after)
                         : json_get(before, "run") ? CHANGE_BETTER
                                                   : CHANGE_COUNT;

    if (change == CHANGE_COUNT)
        return;

    cJSON *item = cJSON_CreateObject();
    cJSON_AddStringToObject(item, "id", report_id(after ? after : before));
    cJSON_AddStringToObject(item, "change", change_names[change]);
    cJSON_AddStringToObject(item, "before",
                            before ? verdict_names[report_verdict(before)] : "absent");
    cJSON_AddStringToObject(item, "after", after ? verdict_names[report_verdict(after)] : "absent");
    cJSON_AddStringToObject(item, "reason",
                            after      ? json_text(after, "reason", "")
                            : replaced ? "it was not found again"
                                       : why_absent(report, before));
    cJSON_AddItemToArray(changes, item);
}

static bool differs(const cJSON *a, const cJSON *b, const char *part, const char *key)
{
    const cJSON *left = json_get(json_get(a, part), key);
    const cJSON *right = json_get(json_get(b, part), key);

    return cJSON_IsString(left) && cJSON_IsString(right) &&
           !same_text(left->valuestring, right->valuestring);
}

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void diff_apply(struct arena *arena, const cJSON *baseline, cJSON *report)
{
    struct strings shared =
        strings_from_json(arena, json_get(json_get(report, "shard"), "selected"));
    const cJSON *before = json_first(json_get(baseline, "checks"));
    const cJSON *after = json_first(json_get(report, "checks"));
    struct entries old_faults = entries_sorted(arena, json_get(baseline, "checks"), "fault");
    struct entries new_faults = entries_sorted(arena, json_get(report, "checks"), "fault");
    cJSON *outcome = cJSON_CreateObject();

    cJSON_AddStringToObject(outcome, "target", report_target(baseline));
    cJSON_AddStringToObject(outcome, "startedAt", json_text(baseline, "startedAt", ""));
    cJSON_AddBoolToObject(outcome, "planChanged", differs(baseline, report, "plan", "digest"));
    cJSON_AddBoolToObject(outcome, "targetChanged", differs(baseline, report, "target", "digest"));
    if (shared.count)
        qsort(shared.items, shared.count, sizeof *shared.items, compare_texts);

    cJSON *changes = cJSON_AddArrayToObject(outcome, "changes");
    while (before || after) {
        int order = !before ? 1 : !after ? -1 : strcmp(report_id(before), report_id(after));
        const char *id = report_id(before);
        bool in_other_shard =
            order < 0 && shared.count &&
            bsearch(&id, shared.items, shared.count, sizeof *shared.items, compare_texts);

        if (order >= 0)
            add_change(changes, report, order ? find_same_fault(old_faults, after) : before, after);
        else if (!in_other_shard && !find_same_fault(new_faults, before))
            add_change(changes, report, before, NULL);
        before = before && order <= 0 ? before->next : before;
        after = after && order >= 0 ? after->next : after;
    }
    report_set(report, "baseline", outcome);
}

size_t diff_count(const cJSON *report, enum change change)
{
    size_t count = 0;

    JSON_EACH (item, diff_changes(report))
        count += diff_change_of(item) == change;
    return count;
}

/* Why a comparison in which nothing got worse still proves nothing; or NULL. */
static const char *find_doubt(const cJSON *report)
{
    struct tally tally = report_tally(report, NULL);

    if (tally.total == tally.of[VERDICT_UNPROVEN] + tally.of[VERDICT_SKIPPED])
        return "Nothing was tested.";
    if (json_flag(report, "interrupted", false))
        return "The run was interrupted.";
    return diff_count(report, CHANGE_UNCLEAR) ? "Some checks are newly without proof." : NULL;
}

enum exit_status diff_status(const cJSON *report)
{
    if (!json_get(report, "baseline"))
        return report_status(report);
    if (diff_count(report, CHANGE_WORSE))
        return STATUS_BREACHED;
    return find_doubt(report) ? STATUS_UNPROVEN : STATUS_HELD;
}

static const char *describe_left_out(struct arena *arena, const cJSON *report)
{
    size_t count = 0;

    JSON_EACH (item, diff_changes(report))
        count += same_text(json_text(item, "reason", ""), LEFT_OUT);
    return count ? arena_format(arena,
                                " --only left out %zu of the baseline's checks, which counts as "
                                "worse; use a baseline that was made with the same --only.",
                                count)
                 : "";
}

const char *diff_summary(struct arena *arena, const cJSON *report)
{
    const cJSON *baseline = json_get(report, "baseline");
    const char *doubt = find_doubt(report);

    return arena_format(arena, "%zu worse and %zu better than the baseline.%s%s%s%s%s%s",
                        diff_count(report, CHANGE_WORSE), diff_count(report, CHANGE_BETTER),
                        describe_left_out(arena, report), doubt ? " " : "", doubt ? doubt : "",
                        json_flag(baseline, "planChanged", false) ? " The plan changed." : "",
                        json_flag(baseline, "targetChanged", false) ? " The target changed." : "",
                        json_get(report, "shard") ? " Other shards' checks were not compared."
                                                  : "");
}
