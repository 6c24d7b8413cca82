#include "runner/report/report.h"

#include "lib/document.h"
#include "lib/text.h"

const enum verdict report_worst_first[VERDICT_COUNT] = {VERDICT_BREACHED, VERDICT_BROKEN,
                                                        VERDICT_UNPROVEN, VERDICT_WAIVED,
                                                        VERDICT_HELD,     VERDICT_SKIPPED};

void report_count(struct tally *tally, const cJSON *entry)
{
    enum verdict verdict = report_verdict(entry);

    tally->of[verdict]++;
    tally->total++;
    tally->required_skipped += report_is_missed(entry);
    tally->untested += report_is_untested(entry);
}

struct tally report_tally(const cJSON *report, const char *area)
{
    struct tally tally = {0};

    JSON_EACH (entry, json_get(report, "checks"))
        if (!area || same_text(json_text(entry, "area", ""), area))
            report_count(&tally, entry);
    return tally;
}

struct strings report_not_run(struct arena *arena, const cJSON *report)
{
    struct strings ids = strings_from_json(arena, json_get(report, "notSelected"));
    struct strings shared =
        strings_from_json(arena, json_get(json_get(report, "shard"), "selected"));
    struct entries checks = entries_sorted(arena, json_get(report, "checks"), "id");

    STRINGS_EACH (id, shared)
        if (!entries_find(checks, id))
            strings_add(arena, &ids, id);
    return ids;
}

enum exit_status report_status(const cJSON *report)
{
    struct tally tally = report_tally(report, NULL);

    if (tally.of[VERDICT_BREACHED] || tally.of[VERDICT_BROKEN])
        return STATUS_BREACHED;
    if (tally.of[VERDICT_UNPROVEN] || tally.required_skipped ||
        tally.of[VERDICT_HELD] + tally.of[VERDICT_WAIVED] == 0)
        return STATUS_UNPROVEN;
    return STATUS_HELD;
}

const char *report_answer(const cJSON *report)
{
    enum exit_status status = report_status(report);

    return status == STATUS_HELD ? "HELD" : status == STATUS_BREACHED ? "FAILED" : "NOT PROVEN";
}

static const char *join_counts(struct arena *arena, struct tally tally, bool always_skipped)
{
    struct strings counts = {0};

    for (size_t i = 0; i < VERDICT_COUNT; i++) {
        enum verdict verdict = report_worst_first[i];

        if (tally.of[verdict] || (always_skipped && verdict == VERDICT_SKIPPED))
            strings_add(arena, &counts,
                        arena_format(arena, "%zu %s", tally.of[verdict], verdict_names[verdict]));
    }
    if (tally.not_run)
        strings_add(arena, &counts, arena_format(arena, "%zu not run", tally.not_run));
    return strings_join(arena, counts, ", ");
}

const char *report_counts(struct arena *arena, struct tally tally)
{
    return join_counts(arena, tally, false);
}

const char *report_headline(struct arena *arena, const cJSON *report)
{
    struct tally tally = report_tally(report, NULL);

    if (report_status(report) == STATUS_HELD)
        tally.not_run = report_not_run(arena, report).count;
    return join_counts(arena, tally, true);
}

const char *report_summary(const cJSON *entry)
{
    const char *title = json_text(entry, "title", report_id(entry));

    return report_is_finding(entry) ? json_text(entry, "finding", title) : title;
}

const char *report_waiver(struct arena *arena, const cJSON *waiver)
{
    return arena_format(arena, "%s (until %s)", json_text(waiver, "reason", ""),
                        json_text(waiver, "until", "further notice"));
}

void report_make_printable(cJSON *value)
{
    if (cJSON_IsString(value)) {
        AUTO_BUFFER struct buffer text = BUFFER_WITH_LIMIT(4 * DOCUMENT_MAX_BYTES);
        size_t size = strlen(value->valuestring);

        if (text_append_printable(&text, value->valuestring, size, "\n\t") < 0)
            arena_out_of_memory();
        if (text.size != size)
            cJSON_SetValuestring(value, text.data);
    }
    for (cJSON *child = value->child; child; child = child->next)
        report_make_printable(child);
}

void report_set(cJSON *object, const char *key, cJSON *value)
{
    if (json_get(object, key))
        cJSON_ReplaceItemInObjectCaseSensitive(object, key, value);
    else
        cJSON_AddItemToObject(object, key, value);
}

size_t report_urgency(const cJSON *entry)
{
    static const char *const severities[] = {"critical", "high", "medium", "low"};
    size_t rank = 0;

    while (rank < COUNT_OF(severities) &&
           !same_text(severities[rank], json_text(entry, "severity", "")))
        rank++;
    return (size_t)(VERDICT_BREACHED - report_verdict(entry)) * (COUNT_OF(severities) + 1) + rank;
}

static int compare_urgency(const void *a, const void *b)
{
    const cJSON *left = *(const cJSON *const *)a;
    const cJSON *right = *(const cJSON *const *)b;

    if (report_urgency(left) != report_urgency(right))
        return report_urgency(left) < report_urgency(right) ? -1 : 1;
    return strcmp(report_id(left), report_id(right));
}

struct entries report_findings(struct arena *arena, const cJSON *report)
{
    struct entries findings = {0};

    JSON_EACH (entry, json_get(report, "checks"))
        if (report_is_finding(entry))
            entries_add(arena, &findings, entry);
    if (findings.count)
        qsort(findings.items, findings.count, sizeof(cJSON *), compare_urgency);
    return findings;
}

static int compare_groups(const void *a, const void *b)
{
    return strcmp(report_id(((const struct entries *)a)->items[0]),
                  report_id(((const struct entries *)b)->items[0]));
}

struct entries *report_groups(struct arena *arena, const cJSON *report, enum verdict verdict)
{
    struct entries all = {0};
    size_t count = 0;

    JSON_EACH (entry, json_get(report, "checks"))
        if (report_verdict(entry) == verdict)
            entries_add(arena, &all, entry);
    entries_sort(all, "reason");

    struct entries *groups = arena_take(arena, (all.count + 1) * sizeof *groups);
    for (size_t i = 0; i < all.count; i++) {
        if (i == 0 || !same_text(json_text(all.items[i], "reason", ""),
                                 json_text(all.items[i - 1], "reason", "")))
            groups[count++].items = &all.items[i];
        groups[count - 1].count++;
    }
    qsort(groups, count, sizeof *groups, compare_groups);
    return groups;
}
