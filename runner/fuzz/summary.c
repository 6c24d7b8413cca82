/* fuzz.json, and the same for the terminal. */
#include "lib/clock.h"
#include "lib/version.h"
#include "runner/fuzz/corpus.h"
#include "runner/fuzz/fuzz.h"
#include "runner/report/console.h"
#include "runner/report/report.h"

/* What a baseline is matched by. */
static const char *const never_masked[] = {"harness", "engine", "cause", "inputBase64", NULL};

static const char *error_of(const struct fuzz_run *run)
{
    if (run->error || run->execs > 0)
        return run->error;
    return run->campaign->interrupted ? "the campaign was interrupted first" : "it ran nothing";
}

enum exit_status fuzz_status(const struct fuzz_campaign *campaign)
{
    bool proven = !campaign->interrupted && campaign->errors.count == 0 && campaign->run_count > 0;

    for (const struct fuzz_finding *finding = campaign->findings; finding; finding = finding->next)
        if (!json_flag(finding->entry, "known", false))
            return STATUS_BREACHED;
    for (size_t i = 0; i < campaign->run_count; i++)
        proven = proven && !error_of(&campaign->runs[i]);
    return proven ? STATUS_HELD : STATUS_UNPROVEN;
}

static cJSON *describe_run(const struct fuzz_run *run)
{
    AUTO_ARENA struct arena arena = {0};
    cJSON *entry = cJSON_CreateObject();

    cJSON_AddStringToObject(entry, "harness", run->harness->name);
    cJSON_AddStringToObject(entry, "engine", fuzz_engine_names[run->engine]);
    cJSON_AddNumberToObject(entry, "instances", (double)run->instance_count);
    cJSON_AddNumberToObject(entry, "durationMs", (double)run->duration_ms);
    cJSON_AddNumberToObject(entry, "execs", (double)run->execs);
    cJSON_AddNumberToObject(entry, "edges", (double)run->edges);
    cJSON_AddNumberToObject(entry, "corpus",
                            (double)corpus_list(&arena, run->harness->inputs).count);
    if (run->stability > 0)
        cJSON_AddNumberToObject(entry, "stability", run->stability);
    cJSON_AddItemToObject(entry, "coverage", cJSON_Duplicate(run->coverage, true));
    if (run->engine == FUZZ_WIRE)
        cJSON_AddItemToObject(entry, "accepted", cJSON_Duplicate(run->accepted, true));
    cJSON_AddItemToObject(entry, "findings", cJSON_Duplicate(run->findings, true));
    if (error_of(run))
        cJSON_AddStringToObject(entry, "error", error_of(run));
    return entry;
}

cJSON *fuzz_summarise(struct fuzz_campaign *campaign)
{
    struct arena *arena = campaign->arena;
    cJSON *summary = arena_own(arena, cJSON_CreateObject());
    cJSON *runs = cJSON_CreateArray();
    struct strings errors = {0};
    char started[CLOCK_UTC_SIZE];

    strings_add_all(arena, &errors, campaign->errors);
    for (size_t i = 0; i < campaign->run_count; i++) {
        const struct fuzz_run *run = &campaign->runs[i];

        cJSON_AddItemToArray(runs, describe_run(run));
        if (error_of(run) && (run->error || !campaign->interrupted))
            strings_add(arena, &errors,
                        arena_format(arena, "%s under %s: %s", run->harness->name,
                                     fuzz_engine_names[run->engine], error_of(run)));
    }
    clock_format_utc(campaign->started_epoch_ms, started);
    cJSON_AddNumberToObject(summary, "format", 1);
    cJSON_AddStringToObject(summary, "version", sandproof_version);
    cJSON_AddStringToObject(summary, "startedAt", started);
    cJSON_AddNumberToObject(summary, "durationMs", (double)(clock_now_ms() - campaign->started_ms));
    cJSON_AddNumberToObject(summary, "seconds", (double)campaign->seconds);
    cJSON_AddNumberToObject(summary, "seed", (double)campaign->seed);
    cJSON_AddBoolToObject(summary, "interrupted", campaign->interrupted);
    report_add_host(summary, campaign->jobs);

    cJSON *target = cJSON_AddObjectToObject(summary, "target");
    cJSON_AddStringToObject(target, "name", campaign->subject);
    if (campaign->subject_file)
        cJSON_AddStringToObject(target, "file", campaign->subject_file);
    cJSON_AddItemToObject(summary, "notes", strings_to_json(campaign->notes));
    cJSON_AddItemToObject(summary, "errors", strings_to_json(errors));
    cJSON_AddItemToObject(summary, "runs", runs);
    secrets_mask_json(&campaign->secrets, summary, never_masked);
    report_make_printable(summary);
    return summary;
}

static void print_line(const char *label, enum colour colour, const char *text)
{
    console_print(stdout, colour, "%-10s", label);
    console_print(stdout, COLOUR_NONE, "%s", text);
    console_end_line(stdout);
}

static void print_lines(const char *label, const cJSON *lines)
{
    JSON_EACH (line, lines)
        print_line(line == lines->child ? label : "", COLOUR_FAINT, line->valuestring);
}

static void print_finding(struct arena *arena, const cJSON *run, const cJSON *finding)
{
    bool known = json_flag(finding, "known", false);
    const cJSON *evidence = json_get(finding, "evidence");
    const cJSON *cause = json_get(finding, "runCause");

    console_end_line(stdout);
    print_line(
        known ? "KNOWN" : "FINDING", known ? COLOUR_YELLOW : COLOUR_RED,
        arena_format(
            arena, "%s  %s%s", json_text(run, "harness", ""), json_text(finding, "title", ""),
            json_flag(finding, "reproduced", true) ? "" : "; it did not fail again when replayed"));
    if (!known)
        print_lines("dialogue", json_get(finding, "dialogue"));
    if (!known && (cause || cJSON_GetArraySize(evidence) > 1)) /* a harness's one is the title */
        print_lines("evidence", evidence);
    if (!known && cause) {
        print_line("cause", COLOUR_FAINT,
                   arena_format(arena, "%s (%s)", json_text(cause, "title", ""),
                                json_text(cause, "id", "")));
        print_line("fix", COLOUR_FAINT, json_text(finding, "fix", ""));
        print_lines("by hand", json_get(finding, "curl"));
    }
    if (!known && json_get(finding, "asCheck"))
        print_line("as check", COLOUR_FAINT, json_text(finding, "asCheck", ""));
    print_line("again", COLOUR_FAINT, json_text(finding, "replay", ""));
}

static void print_accepted(struct arena *arena, const cJSON *accepted)
{
    struct strings counts = {0};

    JSON_EACH (op, accepted)
        strings_add(arena, &counts, arena_format(arena, "%.0f %s", op->valuedouble, op->string));
    if (counts.count)
        print_line("accepted", COLOUR_FAINT, strings_join(arena, counts, ", "));
}

void fuzz_print_summary(struct arena *arena, const cJSON *summary)
{
    size_t counts[2] = {0}; /* new, known */
    double execs = 0;

    JSON_EACH (run, json_get(summary, "runs")) {
        execs += (double)json_integer(run, "execs", 0);
        print_accepted(arena, json_get(run, "accepted"));
        JSON_EACH (finding, json_get(run, "findings")) {
            counts[json_flag(finding, "known", false)]++;
            print_finding(arena, run, finding);
        }
    }
    console_end_line(stdout);
    JSON_EACH (error, json_get(summary, "errors"))
        print_line("ERROR", COLOUR_RED, error->valuestring);
    JSON_EACH (note, json_get(summary, "notes"))
        print_line("note", COLOUR_YELLOW, note->valuestring);
    console_print(stdout, COLOUR_BOLD, "%s: %zu new, %zu known, %d errors in %.0f executions%s",
                  json_text(json_get(summary, "target"), "name", ""), counts[0], counts[1],
                  cJSON_GetArraySize(json_get(summary, "errors")), execs,
                  json_flag(summary, "interrupted", false) ? " (interrupted)" : "");
    console_end_line(stdout);
}
