#include "runner/judge/finding.h"

#include "runner/base/cut.h"

enum {
    MOST_EVIDENCE = 1000, /* lines of each sort */
    MOST_POINTS = 200,
};

static void add_line(struct finding *finding, struct strings *list, const char *format,
                     va_list arguments) __attribute__((format(printf, 3, 0)));

static void add_line(struct finding *finding, struct strings *list, const char *format,
                     va_list arguments)
{
    const char *line = arena_vformat(finding->arena, format, arguments);

    if (list->count < MOST_EVIDENCE)
        strings_add_once(finding->arena, list, line);
    else if (!strings_contain(*list, line))
        finding->left_out++;
}

#define ADD_LINE(finding, list, format)                                                            \
    do {                                                                                           \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        add_line(finding, &(finding)->list, format, arguments);                                    \
        va_end(arguments);                                                                         \
    } while (0)

void finding_breach(struct finding *finding, const char *subject, const char *format, ...)
{
    /* Every subject is kept, or a narrow waiver could cover the few that are shown. */
    strings_add_once(finding->arena, &finding->subjects, subject);
    ADD_LINE(finding, breaches, format);
}

void finding_doubt(struct finding *finding, const char *format, ...)
{
    ADD_LINE(finding, doubts, format);
}

void finding_fail(struct finding *finding, const char *format, ...)
{
    ADD_LINE(finding, failures, format);
}

void finding_prove(struct finding *finding, const char *format, ...)
{
    ADD_LINE(finding, proofs, format);
}

void finding_note(struct finding *finding, const char *format, ...)
{
    ADD_LINE(finding, notes, format);
}

void finding_set_figure(struct finding *finding, int64_t value, int64_t limit, const char *unit)
{
    finding->figure = arena_own(finding->arena, cJSON_CreateObject());
    cJSON_AddNumberToObject(finding->figure, "value", (double)value);
    cJSON_AddNumberToObject(finding->figure, "limit", (double)limit);
    cJSON_AddStringToObject(finding->figure, "unit", unit);
}

void finding_start_series(struct finding *finding, const char *x, const char *y)
{
    finding->series = arena_own(finding->arena, cJSON_CreateObject());
    cJSON_AddStringToObject(finding->series, "x", x);
    cJSON_AddStringToObject(finding->series, "y", y);
    cJSON_AddArrayToObject(finding->series, "points");
}

void finding_add_point(struct finding *finding, double x, double y)
{
    cJSON *points = cJSON_GetObjectItemCaseSensitive(finding->series, "points");

    /* A long series is thinned, so that its end, where the stop is, stays in it. */
    if (cJSON_GetArraySize(points) == MOST_POINTS)
        for (cJSON *point = points->child; point && point->next; point = point->next)
            cJSON_Delete(cJSON_DetachItemViaPointer(points, point->next));
    cJSON_AddItemToArray(points, cJSON_CreateDoubleArray((const double[]){x, y}, 2));
}

enum verdict finding_verdict(const struct finding *finding)
{
    if (finding->breaches.count)
        return VERDICT_BREACHED;
    if (finding->doubts.count)
        return VERDICT_UNPROVEN;
    if (finding->failures.count)
        return VERDICT_BROKEN;
    if (finding->excuse)
        return VERDICT_SKIPPED;
    return finding->proofs.count ? VERDICT_HELD : VERDICT_UNPROVEN;
}

void finding_describe(const struct finding *finding, cJSON *entry)
{
    enum verdict verdict = finding_verdict(finding);
    struct strings evidence = {0};

    strings_add_all(finding->arena, &evidence, finding->breaches);
    strings_add_all(finding->arena, &evidence, finding->doubts);
    strings_add_all(finding->arena, &evidence, finding->failures);
    if (verdict == VERDICT_SKIPPED)
        strings_add(finding->arena, &evidence, finding->excuse);
    else if (verdict == VERDICT_HELD)
        strings_add_all(finding->arena, &evidence, finding->proofs);
    if (evidence.count == 0)
        strings_add(finding->arena, &evidence, "the judge found no proof either way");
    strings_add_all(finding->arena, &evidence, finding->notes);
    if (finding->left_out)
        strings_add(finding->arena, &evidence, cut_notice(finding->arena, finding->left_out));

    cJSON_AddStringToObject(entry, "verdict", verdict_names[verdict]);
    cJSON_AddStringToObject(entry, "reason", evidence.items[0]);
    cJSON_AddItemToObject(entry, "evidence", strings_to_json(evidence));
    if (verdict == VERDICT_SKIPPED)
        cJSON_AddBoolToObject(entry, "applies", !finding->moot);
    if (verdict == VERDICT_HELD || verdict == VERDICT_BREACHED)
        cJSON_AddBoolToObject(entry, "probeWordOnly", !finding->seen_outside);
    if (verdict == VERDICT_BREACHED) {
        struct finding rest = *finding;

        /* What the verdict would be without the breaches, in case they are all waived. */
        rest.breaches.count = 0;
        cJSON_AddItemToObject(entry, "subjects", strings_to_json(finding->subjects));
        if (rest.doubts.count || rest.failures.count)
            cJSON_AddStringToObject(entry, "otherwise", verdict_names[finding_verdict(&rest)]);
    }
    if (finding->figure)
        cJSON_AddItemToObject(entry, "figure", cJSON_Duplicate(finding->figure, true));
    if (finding->series)
        cJSON_AddItemToObject(entry, "series", cJSON_Duplicate(finding->series, true));
}
