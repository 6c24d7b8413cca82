#include "runner/report/causes.h"

#include "runner/base/cut.h"
#include "runner/base/path.h"
#include "runner/base/template.h"

#include <fnmatch.h>

#define ALLOWED "(allowed)"
#define AROUND "(around)"

enum {
    MOST_SIGNS = 200,
    MOST_NAMED = 5,
};

extern const char causes_text[]; /* causes.json, which the build embeds */

/* One check that is breached or broken, and its subjects that have no cause yet. */
struct open_finding {
    const cJSON *entry;
    struct strings all, left;
};

struct sorting {
    struct arena *arena;
    struct open_finding *findings; /* the most harmful first */
    size_t count;
    struct causes causes;
};

static const char *shipped_id(struct arena *arena, const cJSON *entry)
{
    const char *id = report_id(entry);
    const char *end = strstr(id, CAUSES_FUZZED);

    return end ? arena_copy(arena, id, (size_t)(end - id)) : id;
}

/* The globs for subjects of those rules that are about this check. */
static struct strings globs_for(struct arena *arena, const cJSON *rules, const cJSON *entry)
{
    struct strings globs = {0};

    JSON_EACH (rule, rules) {
        const char *blank = strchrnul(rule->valuestring, ' ');
        char checks[96] = "";

        memcpy(checks, rule->valuestring,
               (size_t)smaller(blank - rule->valuestring, sizeof checks - 1));
        if (fnmatch(checks, shipped_id(arena, entry), 0) == 0)
            strings_add(arena, &globs, *blank ? blank + 1 : "*");
    }
    return globs;
}

static bool matches_any(struct strings globs, const char *subject)
{
    STRINGS_EACH (glob, globs)
        if (same_text(subject, ALLOWED) ? same_text(glob, ALLOWED) : fnmatch(glob, subject, 0) == 0)
            return true;
    return false;
}

static bool holds_any(const char *folder, struct strings paths)
{
    STRINGS_EACH (path, paths)
        if (path_is_within(path, folder))
            return true;
    return false;
}

/* The subjects that the rules match. */
static struct strings find(const struct sorting *sorting, const cJSON *rules, bool only_left)
{
    struct strings found = {0};

    for (const struct open_finding *at = sorting->findings; at < sorting->findings + sorting->count;
         at++) {
        struct strings globs = globs_for(sorting->arena, rules, at->entry);
        struct strings subjects = only_left ? at->left : at->all;

        STRINGS_EACH (subject, subjects)
            if (found.count < MOST_SIGNS && matches_any(globs, subject))
                strings_add(sorting->arena, &found, subject);
    }
    return found;
}

static const char *evidence_about(const cJSON *entry, const char *subject)
{
    JSON_EACH (line, json_get(entry, "evidence"))
        if (cJSON_IsString(line) && strstr(line->valuestring, subject))
            return line->valuestring;
    return json_text(entry, "reason", "");
}

/*
 * Findings come the most harmful first. An effect counts only if it was seen from outside. Of two
 * that are as harmful, a sign says more than an effect, and what was seen more than the probe's
 * word.
 */
static void offer_evidence(struct cause *cause, const cJSON *entry, const char *subject,
                           bool is_sign)
{
    bool seen = !json_flag(entry, "probeWordOnly", false);
    int worth = 2 * is_sign + seen;

    if (!(is_sign || seen) ||
        (cause->shown_by &&
         (report_urgency(entry) > report_urgency(cause->shown_by) || worth <= cause->worth)))
        return;
    cause->shown_by = entry;
    cause->worth = worth;
    cause->evidence = evidence_about(entry, subject);
}

static void take_findings(struct sorting *sorting, const cJSON *known, struct strings signs_seen,
                          struct cause *cause)
{
    struct arena *arena = sorting->arena;

    for (struct open_finding *at = sorting->findings; at < sorting->findings + sorting->count;
         at++) {
        struct strings signs = globs_for(arena, json_get(known, "signs"), at->entry);
        struct strings effects = globs_for(arena, json_get(known, "explains"), at->entry);
        struct strings left = {0};

        if (signs.count + effects.count == 0)
            continue;
        STRINGS_EACH (subject, at->left) {
            bool is_sign = matches_any(signs, subject);

            if (is_sign || matches_any(effects, subject) ||
                (strings_contain(effects, AROUND) && holds_any(subject, signs_seen)))
                offer_evidence(cause, at->entry, subject, is_sign);
            else
                strings_add(arena, &left, subject);
        }
        if (left.count < at->left.count)
            entries_add(arena, &cause->checks, at->entry);
        at->left = left;
    }
}

/* A fix names the plan's own limits, in the units that tools take. */
static struct variables limits_of(struct arena *arena, const cJSON *report)
{
    const cJSON *limits = json_get(json_get(report, "plan"), "limits");
    struct variables variables = {0};
    int64_t wall_ms = larger(json_integer(limits, "wallMs", 0), 0);

    JSON_EACH (limit, cJSON_IsObject(limits) ? limits : NULL)
        variables_set(arena, &variables, limit->string,
                      cJSON_IsNumber(limit) ? arena_format(arena, "%d", limit->valueint) : "N");
    variables_set(arena, &variables, "memoryBytes",
                  arena_format(arena, "%.0f", (double)json_integer(limits, "memoryMb", 0) * MIB));
    variables_set(arena, &variables, "diskBytes",
                  arena_format(arena, "%.0f", (double)json_integer(limits, "diskMb", 0) * MIB));
    variables_set_number(arena, &variables, "cpuSeconds",
                         larger((json_integer(limits, "cpuMs", 0) + 999) / 1000, 1));
    variables_set(arena, &variables, "wallSeconds",
                  arena_format(arena, "%g", (double)wall_ms / 1000));
    return variables;
}

static const char *fix_for(struct arena *arena, const cJSON *known, const cJSON *report)
{
    static const char *const alike[][2] = {{"podman", "docker"},
                                           {"runc", "oci"},
                                           {"crun", "oci"},
                                           {"runsc", "oci"},
                                           {"with-landlock", "landlock"}};
    const char *tool = json_text(json_get(report, "target"), "tool", "");
    struct variables variables = limits_of(arena, report);

    variables_set(arena, &variables, "tool", tool);
    for (size_t i = 0; i < COUNT_OF(alike); i++)
        tool = same_text(tool, alike[i][0]) ? alike[i][1] : tool;
    return template_text(arena, variables,
                         json_text(json_get(known, "fixes"), tool, json_text(known, "fix", "")));
}

static struct cause *add_cause(struct sorting *sorting, const cJSON *known, const char *title,
                               const char *fix)
{
    struct causes *causes = &sorting->causes;
    const char *id = shipped_id(sorting->arena, known);

    for (size_t i = 0; i < causes->count; i++)
        if (same_text(causes->items[i].id, id) && same_text(causes->items[i].title, title))
            return &causes->items[i];
    causes->items = arena_grow(sorting->arena, causes->items, causes->count, sizeof *causes->items);
    causes->items[causes->count] = (struct cause){id, title, fix, .place = causes->count};
    return &causes->items[causes->count++];
}

/* The notice at the end of a list that was cut is no subject. */
static struct strings open_subjects(struct arena *arena, const cJSON *entry)
{
    bool breached = report_verdict(entry) == VERDICT_BREACHED;
    struct strings subjects = {0};

    JSON_EACH (subject, breached ? json_get(entry, "subjects") : NULL)
        if (cJSON_IsString(subject) && !cut_count(subject->valuestring) &&
            !json_lists(json_get(entry, "waivedSubjects"), subject->valuestring))
            strings_add(arena, &subjects, subject->valuestring);
    if (subjects.count == 0)
        strings_add(arena, &subjects,
                    breached || json_flag(entry, "functional", false) ? "" : ALLOWED);
    return subjects;
}

static struct sorting start_sorting(struct arena *arena, const cJSON *report)
{
    struct entries findings =
        report_is_fuzz(report) ? (struct entries){0} : report_findings(arena, report);
    struct sorting sorting = {arena, arena_take(arena, findings.count * sizeof *sorting.findings)};

    for (size_t i = 0; i < findings.count && report_verdict(findings.items[i]) != VERDICT_WAIVED;
         i++) {
        const cJSON *entry = findings.items[i];
        struct strings subjects = open_subjects(arena, entry);

        sorting.findings[sorting.count++] = (struct open_finding){entry, subjects, subjects};
    }
    return sorting;
}

static int compare_harm(const void *a, const void *b)
{
    const struct cause *left = a;
    const struct cause *right = b;

    if (report_urgency(cause_worst(left)) != report_urgency(cause_worst(right)))
        return report_urgency(cause_worst(left)) < report_urgency(cause_worst(right)) ? -1 : 1;
    return left->place < right->place ? -1 : 1;
}

struct causes causes_of(struct arena *arena, const cJSON *report)
{
    struct sorting sorting = start_sorting(arena, report);

    JSON_EACH (known, json_get(arena_own(arena, cJSON_Parse(causes_text)), "causes")) {
        struct strings signs = find(&sorting, json_get(known, "signs"), true);

        if (signs.count &&
            (!json_get(known, "with") || find(&sorting, json_get(known, "with"), false).count))
            take_findings(&sorting, known, signs,
                          add_cause(&sorting, known, json_text(known, "title", ""),
                                    fix_for(arena, known, report)));
    }
    for (const struct open_finding *at = sorting.findings; at < sorting.findings + sorting.count;
         at++) {
        if (at->left.count == 0)
            continue;

        struct cause *cause = add_cause(&sorting, at->entry, report_summary(at->entry),
                                        json_text(at->entry, "fix", ""));
        entries_add(arena, &cause->checks, at->entry);
        offer_evidence(cause, at->entry, at->left.items[0], true);
    }
    if (sorting.causes.count)
        qsort(sorting.causes.items, sorting.causes.count, sizeof(struct cause), compare_harm);
    return sorting.causes;
}

static struct strings ids_of(struct arena *arena, const struct cause *cause)
{
    struct strings ids = {0};

    for (size_t i = 0; i < cause->checks.count; i++)
        strings_add(arena, &ids, report_id(cause->checks.items[i]));
    return ids;
}

const char *cause_extent(struct arena *arena, const struct cause *cause)
{
    return arena_format(arena, "%zu check%s: %s", cause->checks.count,
                        cause->checks.count == 1 ? "" : "s",
                        cut_join(arena, ids_of(arena, cause), MOST_NAMED));
}

cJSON *causes_to_json(struct arena *arena, struct causes causes)
{
    cJSON *list = cJSON_CreateArray();

    for (const struct cause *cause = causes.items; cause < causes.items + causes.count; cause++) {
        cJSON *item = cJSON_CreateObject();

        cJSON_AddStringToObject(item, "id", cause->id);
        cJSON_AddStringToObject(item, "title", cause->title);
        cJSON_AddStringToObject(item, "severity", json_text(cause_worst(cause), "severity", ""));
        cJSON_AddStringToObject(item, "evidence", cause->evidence);
        cJSON_AddStringToObject(item, "fix", cause->fix);
        cJSON_AddItemToObject(item, "checks", strings_to_json(ids_of(arena, cause)));
        cJSON_AddItemToArray(list, item);
    }
    return list;
}
