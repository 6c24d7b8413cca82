#include "runner/report/load.h"

#include "runner/base/path.h"
#include "runner/report/fuzz.h"

static int check_entry(const struct document *document, const cJSON *entry, struct problem *problem)
{
    const char *verdict = json_text(entry, "verdict", NULL);

    if (!*report_id(entry))
        return document_refuse(document, entry, problem, "a check needs an \"id\", as text");
    if (!verdict)
        return document_refuse(document, entry, problem,
                               "\"%.80s\" has no \"verdict\"; is this the report of a run?",
                               report_id(entry));
    if (!same_text(verdict, verdict_names[verdict_named(verdict)]))
        return document_refuse(document, json_get(entry, "verdict"), problem,
                               "\"%.60s\" is no verdict: held, breached, broken, unproven, waived "
                               "or skipped",
                               verdict);
    return 0;
}

static int check_entries(struct arena *arena, const struct document *document, const cJSON *checks,
                         struct problem *problem)
{
    if (!cJSON_IsArray(checks))
        return document_refuse(document, checks ? checks : document->root, problem,
                               "not a report: it needs a list of \"checks\"");
    JSON_EACH (entry, checks)
        if (check_entry(document, entry, problem) < 0)
            return -EINVAL;

    struct entries sorted = entries_sorted(arena, checks, "id");
    for (size_t i = 1; i < sorted.count; i++)
        if (same_text(report_id(sorted.items[i - 1]), report_id(sorted.items[i])))
            return document_refuse(document, sorted.items[i], problem, "\"%.80s\" is listed twice",
                                   report_id(sorted.items[i]));
    return 0;
}

static int read_report(struct arena *arena, struct document *document, cJSON **report,
                       struct problem *problem)
{
    cJSON *root = document->root;
    const cJSON *format = json_get(root, "format");
    cJSON *checks = cJSON_IsObject(root) ? cJSON_GetObjectItemCaseSensitive(root, "checks") : NULL;

    if (json_integer(root, "format", 0) != 1)
        return document_refuse(document, format ? format : root, problem, "%s",
                               json_integer(root, "format", 0) > 1
                                   ? "this report's format is newer than 1; update sandproof"
                                   : "not a report: it needs \"format\": 1, as a plain number");
    report_make_printable(root);

    bool fuzz = !checks && cJSON_IsArray(json_get(root, "runs"));
    if (!fuzz && check_entries(arena, document, checks, problem) < 0)
        return -EINVAL;
    document->root = NULL;
    arena_own(arena, root);
    if (!fuzz) {
        cJSON_DeleteItemFromObjectCaseSensitive(root, "fuzz");
        cJSON_DeleteItemFromObjectCaseSensitive(root, "fuzzed");
        entries_sort_in_place(arena, checks, "id");
    }
    *report = fuzz ? report_from_fuzz(arena, root) : root;
    return 0;
}

int report_parse(struct arena *arena, const char *name, const void *bytes, size_t size,
                 cJSON **report, struct problem *problem)
{
    AUTO_DOCUMENT struct document document = {0};
    int result = document_parse(&document, name, bytes, size, NULL, problem);

    return result < 0 ? result : read_report(arena, &document, report, problem);
}

const char *report_path(struct arena *arena, const char *path)
{
    static const char *const names[] = {"report.json", "fuzz.json"};

    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (access(path_from(arena, path, names[i]), F_OK) == 0)
            return path_from(arena, path, names[i]);
    return path;
}

int report_load(struct arena *arena, const char *path, cJSON **report, struct problem *problem)
{
    AUTO_DOCUMENT struct document document = {0};
    int result = document_load(&document, report_path(arena, path), NULL, problem);

    return result < 0 ? result : read_report(arena, &document, report, problem);
}
