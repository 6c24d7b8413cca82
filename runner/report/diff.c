#include "runner/report/diff.h"

#include "runner/base/cut.h"
#include "runner/report/subjects.h"

#define LEFT_OUT "--only or --skip left it out"

enum {
    MOST_NAMED = 5
};

struct comparison {
    struct arena *arena;
    const cJSON *baseline, *report;
    cJSON *changes;
};

struct difference {
    enum change change; /* CHANGE_COUNT for none */
    const char *reason;
};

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
 * CHANGE_COUNT for no change. `before` may be NULL. */
static enum change classify(const cJSON *before, const cJSON *after)
{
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

/* A fuzz finding that is not fixed is found again from its own input, which the corpus keeps. */
static bool has_another_input(const cJSON *before, const cJSON *after)
{
    const char *key = json_get(before, "input") && json_get(after, "input") ? "input" : "dialogue";

    return !same_text(json_text(before, key, ""), json_text(after, key, ""));
}

static const char *why_absent(const cJSON *report, const cJSON *before)
{
    return json_lists(json_get(report, "notSelected"), report_id(before)) ? LEFT_OUT
                                                                          : "the check was not run";
}

/* Of a check that is breached in both. A list that was cut can show that there is more, but never
 * that there is nothing new. */
static struct difference compare_subjects(const struct comparison *comparison, const cJSON *before,
                                          const cJSON *after)
{
    struct arena *arena = comparison->arena;
    const cJSON *placed =
        json_get(comparison->baseline, "folders") ? comparison->baseline : comparison->report;
    struct subjects was = subjects_of(arena, run_folders_of(placed), before);
    struct subjects is = subjects_of(arena, run_folders_of(comparison->report), after);
    struct strings added = subjects_beyond(arena, is, was);
    size_t old_count = was.named.count + was.unnamed;
    size_t new_count = is.named.count + is.unnamed;

    if (old_count == 0 || new_count == 0)
        return (struct difference){CHANGE_COUNT};
    if (added.count && !was.unnamed)
        return (struct difference){
            CHANGE_WORSE, arena_format(arena, "new: %s", cut_join(arena, added, MOST_NAMED))};
    if (added.count > was.unnamed || new_count > old_count)
        return (struct difference){
            CHANGE_WORSE,
            arena_format(arena, "it has %zu subjects, and at least %zu are new", new_count,
                         added.count > was.unnamed ? added.count - was.unnamed
                                                   : new_count - old_count)};
    if (is.unnamed)
        return (struct difference){
            CHANGE_UNCLEAR,
            arena_format(arena, "the report had no room for %zu of its subjects", is.unnamed)};
    if (added.count)
        return (struct difference){
            CHANGE_UNCLEAR,
            arena_format(arena, "the baseline names only %zu of its %zu subjects; renew it",
                         was.named.count, old_count)};
    if (new_count < old_count)
        return (struct difference){
            CHANGE_NEUTRAL,
            arena_format(arena, "it has %zu subjects, and had %zu", new_count, old_count)};
    return (struct difference){CHANGE_COUNT};
}

static struct difference compare(const struct comparison *comparison, const cJSON *before,
                                 const cJSON *after)
{
    if (!after && was_fuzzed_again(comparison->report, before))
        return (struct difference){json_get(before, "run") ? CHANGE_BETTER : CHANGE_COUNT,
                                   "it was not found again"};
    if (!after)
        return (struct difference){CHANGE_WORSE, why_absent(comparison->report, before)};
    if (!before || report_verdict(before) != VERDICT_BREACHED ||
        report_verdict(after) != VERDICT_BREACHED)
        return (struct difference){classify(before, after), json_text(after, "reason", "")};
    if (has_another_input(before, after))
        return (struct difference){CHANGE_UNCLEAR,
                                   "another input fails in the same place, and may be another bug; "
                                   "`fuzz --baseline` replays the old one to tell"};
    return compare_subjects(comparison, before, after);
}

static void add_change(const struct comparison *comparison, const cJSON *before, const cJSON *after)
{
    struct difference difference = compare(comparison, before, after);

    if (difference.change == CHANGE_COUNT)
        return;

    cJSON *item = cJSON_CreateObject();
    cJSON_AddStringToObject(item, "id", report_id(after ? after : before));
    cJSON_AddStringToObject(item, "change", change_names[difference.change]);
    cJSON_AddStringToObject(item, "before",
                            before ? verdict_names[report_verdict(before)] : "absent");
    cJSON_AddStringToObject(item, "after", after ? verdict_names[report_verdict(after)] : "absent");
    cJSON_AddStringToObject(item, "reason", difference.reason);
    cJSON_AddItemToArray(comparison->changes, item);
}

static bool differs(const cJSON *a, const cJSON *b, const char *part, const char *key)
{
    const cJSON *left = json_get(json_get(a, part), key);
    const cJSON *right = json_get(json_get(b, part), key);

    return cJSON_IsString(left) && cJSON_IsString(right) &&
           !same_text(left->valuestring, right->valuestring);
}

/* The digest of a report that lists no files covers the command alone. */
static bool target_differs(const cJSON *baseline, const cJSON *report)
{
    const cJSON *was = json_get(baseline, "target");
    const char *command = json_text(json_get(report, "target"), "commandDigest", NULL);

    return command && !json_get(was, "files")
               ? !same_text(command, json_text(was, "digest", command))
               : differs(baseline, report, "target", "digest");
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
    cJSON_AddBoolToObject(outcome, "targetChanged", target_differs(baseline, report));
    if (shared.count)
        qsort(shared.items, shared.count, sizeof *shared.items, compare_texts);

    const struct comparison comparison = {arena, baseline, report,
                                          cJSON_AddArrayToObject(outcome, "changes")};
    while (before || after) {
        int order = !before ? 1 : !after ? -1 : strcmp(report_id(before), report_id(after));
        const char *id = report_id(before);
        bool in_other_shard =
            order < 0 && shared.count &&
            bsearch(&id, shared.items, shared.count, sizeof *shared.items, compare_texts);

        if (order >= 0)
            add_change(&comparison, order ? find_same_fault(old_faults, after) : before, after);
        else if (!in_other_shard && !find_same_fault(new_faults, before))
            add_change(&comparison, before, NULL);
        before = before && order <= 0 ? before->next : before;
        after = after && order >= 0 ? after->next : after;
    }
    report_set(report, "baseline", outcome);
}

const char *diff_now(struct arena *arena, const cJSON *item)
{
    const char *after = json_text(item, "after", "");

    return same_text(after, json_text(item, "before", ""))
               ? arena_format(arena, "%s (%s)", after, json_text(item, "reason", ""))
               : after;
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
    return diff_count(report, CHANGE_UNCLEAR)
               ? "Some checks are newly without proof, or cannot be compared."
               : NULL;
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
    return count ? arena_format(
                       arena,
                       " --only or --skip left out %zu of the baseline's checks, which counts as "
                       "worse; use a baseline that was made with the same ones.",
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
