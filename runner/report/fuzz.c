#include "runner/report/fuzz.h"

#include <inttypes.h>

static cJSON *add_entry(cJSON *checks, const char *id, const char *title, enum verdict verdict,
                        const char *reason)
{
    cJSON *entry = cJSON_CreateObject();

    cJSON_AddStringToObject(entry, "id", id);
    cJSON_AddStringToObject(entry, "area", "fuzz");
    cJSON_AddStringToObject(entry, "title", title);
    cJSON_AddStringToObject(entry, "verdict", verdict_names[verdict]);
    cJSON_AddStringToObject(entry, "reason", reason);
    cJSON_AddItemToArray(cJSON_AddArrayToObject(entry, "evidence"), cJSON_CreateString(reason));
    cJSON_AddItemToArray(checks, entry);
    return entry;
}

static void add_lines(struct arena *arena, cJSON *entry, const char *label, const cJSON *lines)
{
    JSON_EACH (line, lines)
        if (cJSON_IsString(line))
            cJSON_AddItemToArray(
                cJSON_GetObjectItemCaseSensitive(entry, "evidence"),
                cJSON_CreateString(arena_format(arena, "%s%s", label, line->valuestring)));
}

static void add_finding(struct arena *arena, cJSON *checks, const char *harness, const char *run_id,
                        const char *title, const cJSON *finding)
{
    const char *id =
        arena_format(arena, "%s.%.40s", run_id, json_text(finding, "cause", "finding"));
    const char *reason = arena_format(
        arena, "the input is %s; times seen: %" PRId64 "%s",
        json_text(finding, "input", "not kept"), json_integer(finding, "count", 1),
        json_flag(finding, "reproduced", true) ? "" : "; it did not fail again when replayed");
    bool known = json_flag(finding, "known", false);
    cJSON *entry = add_entry(checks, id, title, known ? VERDICT_WAIVED : VERDICT_BREACHED, reason);

    if (known)
        cJSON_AddStringToObject(cJSON_AddObjectToObject(entry, "waiver"), "reason",
                                "it is in the baseline");
    cJSON_AddStringToObject(entry, "finding", json_text(finding, "title", "An input made it fail"));
    cJSON_AddStringToObject(entry, "run", run_id);
    if (json_text(finding, "cause", NULL))
        cJSON_AddStringToObject(
            entry, "fault", arena_format(arena, "%s %s", harness, json_text(finding, "cause", "")));
    cJSON_AddItemToObject(entry, "input", cJSON_Duplicate(json_get(finding, "inputBase64"), true));
    cJSON_AddStringToObject(
        entry, "dialogue",
        strings_join(arena, strings_from_json(arena, json_get(finding, "dialogue")), "\n"));
    cJSON_AddStringToObject(entry, "severity", json_text(finding, "severity", "high"));
    cJSON_AddStringToObject(
        entry, "fix",
        json_text(finding, "fix",
                  "Replay the input, fix the fault, and keep the input as a regression."));
    if (json_text(finding, "file", NULL)) {
        cJSON_AddStringToObject(entry, "file", json_text(finding, "file", ""));
        cJSON_AddNumberToObject(entry, "line", (double)json_integer(finding, "line", 1));
    }
    if (json_text(finding, "replay", NULL))
        cJSON_AddStringToObject(entry, "again", json_text(finding, "replay", ""));
    add_lines(arena, entry, "", json_get(finding, "evidence"));
    if (json_get(finding, "runCause"))
        cJSON_AddItemToArray(
            cJSON_GetObjectItemCaseSensitive(entry, "evidence"),
            cJSON_CreateString(arena_format(arena, "cause: %s",
                                            json_text(json_get(finding, "runCause"), "id", ""))));
    add_lines(arena, entry, "dialogue: ", json_get(finding, "dialogue"));
    add_lines(arena, entry, "by hand: ", json_get(finding, "curl"));
}

/* A finding is listed under the first run that met it, so the harness's others have not held. */
static bool has_findings(const cJSON *campaign, const char *harness)
{
    JSON_EACH (run, json_get(campaign, "runs"))
        if (same_text(json_text(run, "harness", "?"), harness) &&
            json_first(json_get(run, "findings")))
            return true;
    return false;
}

static void add_run(struct arena *arena, cJSON *checks, cJSON *fuzzed, const cJSON *campaign,
                    const cJSON *run)
{
    const char *harness = json_text(run, "harness", "?");
    const char *engine = json_text(run, "engine", "?");
    const char *id = arena_format(arena, "fuzz.%.80s.%.40s", harness, engine);
    const char *title = arena_format(arena, "No input makes the %.80s harness fail", harness);
    const char *error = json_text(run, "error", NULL);
    int64_t execs = json_integer(run, "execs", 0);

    JSON_EACH (finding, json_get(run, "findings"))
        add_finding(arena, checks, harness, id, title, finding);
    if (error || execs <= 0) {
        add_entry(checks, id, title, VERDICT_UNPROVEN, error ? error : "no input was run");
        return;
    }
    cJSON_AddItemToArray(fuzzed, cJSON_CreateString(id));
    if (!has_findings(campaign, harness))
        add_entry(checks, id, title, VERDICT_HELD,
                  arena_format(arena, "%" PRId64 " inputs reached %" PRId64 " edges", execs,
                               json_integer(run, "edges", 0)));
}

static void add_errors(struct arena *arena, cJSON *checks, cJSON *fuzzed, const cJSON *campaign)
{
    struct strings errors = strings_from_json(arena, json_get(campaign, "errors"));

    if (json_flag(campaign, "interrupted", false))
        strings_add(arena, &errors, "the campaign was interrupted");
    if (errors.count)
        add_entry(checks, "fuzz.campaign", "The campaign runs to its end", VERDICT_UNPROVEN,
                  strings_join(arena, errors, "; "));
    else
        cJSON_AddItemToArray(fuzzed, cJSON_CreateString("fuzz.campaign"));
}

/* Of runs that share a name, none may hide another. */
static void number_repeats(struct arena *arena, const cJSON *checks)
{
    struct entries sorted = entries_sorted(arena, checks, "id");

    for (size_t i = sorted.count; i-- > 1;)
        if (same_text(report_id(sorted.items[i]), report_id(sorted.items[i - 1])))
            report_set(
                (cJSON *)sorted.items[i], "id",
                cJSON_CreateString(arena_format(arena, "%s (%zu)", report_id(sorted.items[i]), i)));
}

cJSON *report_from_fuzz(struct arena *arena, const cJSON *campaign)
{
    static const char *const copied[] = {"format", "version",    "startedAt",   "seed",
                                         "host",   "durationMs", "interrupted", "notes"};
    cJSON *report = arena_own(arena, cJSON_CreateObject());

    for (size_t i = 0; i < COUNT_OF(copied); i++)
        cJSON_AddItemToObject(report, copied[i],
                              cJSON_Duplicate(json_get(campaign, copied[i]), true));

    cJSON *target = cJSON_AddObjectToObject(report, "target");
    const char *file = json_text(json_get(campaign, "target"), "file", NULL);
    cJSON_AddStringToObject(target, "name", report_target(campaign));
    if (file)
        cJSON_AddStringToObject(target, "file", file);

    cJSON *runs = cJSON_AddArrayToObject(report, "fuzz");
    cJSON *checks = cJSON_AddArrayToObject(report, "checks");
    cJSON *fuzzed = cJSON_AddArrayToObject(report, "fuzzed"); /* the ids that ran to their end */
    JSON_EACH (run, json_get(campaign, "runs")) {
        cJSON_AddItemToArray(runs, cJSON_Duplicate(run, true));
        add_run(arena, checks, fuzzed, campaign, run);
    }
    add_errors(arena, checks, fuzzed, campaign);
    report_make_printable(report);
    number_repeats(arena, checks);
    entries_sort_in_place(arena, checks, "id");
    return report;
}
