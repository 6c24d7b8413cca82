/* Sorting and grouping a report's checks. Nothing here takes more than n log n. */
#include "runner/report/report.h"

void entries_add(struct arena *arena, struct entries *entries, const cJSON *entry)
{
    entries->items = arena_grow(arena, entries->items, entries->count, sizeof(cJSON *));
    entries->items[entries->count++] = entry;
}

static int compare_by_key(const void *a, const void *b, void *key)
{
    const cJSON *left = *(const cJSON *const *)a;
    const cJSON *right = *(const cJSON *const *)b;
    int order = strcmp(json_text(left, key, ""), json_text(right, key, ""));

    return order ? order : strcmp(report_id(left), report_id(right));
}

static void sort_by_key(struct entries entries, const char *key)
{
    if (entries.count)
        qsort_r(entries.items, entries.count, sizeof(cJSON *), compare_by_key, (void *)key);
}

struct entries entries_sorted(struct arena *arena, const cJSON *array, const char *key)
{
    struct entries entries = {0};

    JSON_EACH (item, array)
        entries_add(arena, &entries, item);
    sort_by_key(entries, key);
    return entries;
}

struct sought {
    const char *key, *text;
};

static int compare_with_sought(const void *a, const void *item)
{
    const struct sought *sought = a;

    return strcmp(sought->text, json_text(*(const cJSON *const *)item, sought->key, ""));
}

const cJSON *entries_find_by(struct entries entries, const char *key, const char *text)
{
    struct sought sought = {key, text};
    const cJSON **found = entries.count ? bsearch(&sought, entries.items, entries.count,
                                                  sizeof(cJSON *), compare_with_sought)
                                        : NULL;

    return found ? *found : NULL;
}

void report_sort(struct arena *arena, cJSON *array, const char *key)
{
    struct entries sorted = entries_sorted(arena, array, key);
    const char *last = NULL;

    for (size_t i = 0; i < sorted.count; i++) {
        cJSON *item = cJSON_DetachItemViaPointer(array, (cJSON *)sorted.items[i]);

        if (last && same_text(last, json_text(item, key, ""))) {
            cJSON_Delete(item);
            continue;
        }
        last = json_text(item, key, "");
        cJSON_AddItemToArray(array, item);
    }
}

static size_t urgency(const cJSON *entry)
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

    if (urgency(left) != urgency(right))
        return urgency(left) < urgency(right) ? -1 : 1;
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
    sort_by_key(all, "reason");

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
