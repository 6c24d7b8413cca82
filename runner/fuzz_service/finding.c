/* A finding of a service: its entry in fuzz.json, and its input, which is a check for `run`. */
#include "lib/io.h"
#include "lib/sha256.h"
#include "runner/base/pointer.h"
#include "runner/fuzz/baseline.h"
#include "runner/fuzz/corpus.h"
#include "runner/fuzz_service/hunt.h"
#include "runner/report/causes.h"

enum {
    CAUSE_DIGITS = 16
};

/* For the faults that no shipped check is about. */
static const char unshipped[] =
    "{\"area\": \"service\", \"severity\": \"high\","
    " \"why\": \"Any caller can make the same calls.\","
    " \"fix\": \"Check all of a request before acting on any of it, and let no failure of one "
    "request end the service.\"}";

static cJSON *make_check(struct arena *arena, const struct campaign *setting, const cJSON *steps,
                         const cJSON *answer, const char *cause)
{
    static const char *const copied[] = {"area", "severity", "why", "fix", "references"};
    const struct check *shipped =
        catalogue_find(&setting->catalogue, json_text(answer, "check", ""));
    const cJSON *model =
        shipped ? shipped->document.root : arena_own(arena, cJSON_Parse(unshipped));
    const char *title = json_text(answer, "title", "");
    cJSON *check = arena_own(arena, cJSON_CreateObject());

    cJSON_AddNumberToObject(check, "format", 1);
    cJSON_AddStringToObject(check, "id",
                            arena_format(arena, "%s" CAUSES_FUZZED "%.8s",
                                         shipped ? shipped->id : "service.request", cause));
    cJSON_AddStringToObject(check, "title",
                            arena_format(arena, "The calls by which %s do no harm", title));
    cJSON_AddStringToObject(check, "finding",
                            shipped ? json_text(model, "finding", "")
                                    : arena_format(arena, "%c%s", *title & ~0x20, title + 1));
    for (size_t i = 0; i < COUNT_OF(copied); i++)
        cJSON_AddItemToObject(check, copied[i], cJSON_Duplicate(json_get(model, copied[i]), true));
    cJSON_AddItemToObject(check, "needs", cJSON_Parse("[\"described\"]"));
    cJSON_AddStringToObject(check, "judge", "sequence");
    cJSON_AddItemToObject(cJSON_AddObjectToObject(check, "settings"), "steps",
                          cJSON_Duplicate(steps, true));
    cJSON_AddObjectToObject(check, "source");
    return check;
}

/* As a report with just this breach would name it. */
static void add_cause(struct arena *arena, const cJSON *check, const cJSON *answer, cJSON *entry)
{
    cJSON *report = arena_own(arena, cJSON_CreateObject());
    cJSON *breach = cJSON_Duplicate(check, true);

    cJSON_AddStringToObject(breach, "verdict", "breached");
    cJSON_AddItemToArray(cJSON_AddArrayToObject(breach, "subjects"),
                         cJSON_CreateString(json_text(answer, "subject", "")));
    cJSON_AddItemToArray(cJSON_AddArrayToObject(report, "checks"), breach);

    struct causes causes = causes_of(arena, report);
    cJSON *cause = cJSON_AddObjectToObject(entry, "runCause");
    cJSON_AddStringToObject(cause, "id", causes.items->id);
    cJSON_AddStringToObject(cause, "title", causes.items->title);
    cJSON_AddStringToObject(entry, "fix", causes.items->fix);
    cJSON_AddStringToObject(entry, "severity", json_text(check, "severity", ""));
}

/* The options go before a command after "--". */
static const char *command_with(const struct fuzz_run *run, const char *const *first)
{
    struct arena *arena = run->campaign->arena;
    struct strings words = {0};

    strings_add(arena, &words, path_from(arena, run->campaign->installation.bin, "sandproof"));
    for (; *first; first++)
        strings_add(arena, &words, *first);
    strings_add_all(arena, &words, run->harness->selector);
    return strings_quote(arena, words);
}

cJSON *fuzz_record_sequence(struct fuzz_run *run, const struct campaign *setting,
                            const cJSON *steps, const cJSON *answer, bool reproduced)
{
    struct fuzz_campaign *campaign = run->campaign;
    struct arena *arena = campaign->arena;
    const char *title = arena_format(arena, "%s", json_text(answer, "title", ""));
    AUTO_BUFFER struct buffer input = CORPUS_INPUT;
    char cause[SHA256_HEX_SIZE];

    sha256_hex_of(title, strlen(title), cause);
    cause[CAUSE_DIGITS] = '\0';

    const cJSON *check = make_check(arena, setting, steps, answer, cause);
    /* Calls that did not fail again would hold as a check, so --checks must not find them. */
    const char *name = arena_format(arena, "findings/%s-%s.%s", run->harness->name, cause,
                                    reproduced ? "json" : "txt");
    const char *path = path_from(arena, campaign->out, name);
    int result = json_append(&input, check, true);
    if (result < 0 || (result = io_make_folders(path_folder(arena, path), 0777)) < 0 ||
        (result = io_replace_file(path, input.data, input.size)) < 0 ||
        (reproduced && (result = corpus_add(run->harness->failing, &input)) < 0))
        strings_add(arena, &campaign->errors,
                    arena_format(arena, "cannot write %s: %s", path, strerror(-result)));

    cJSON *entry = cJSON_CreateObject();
    cJSON_AddStringToObject(entry, "cause", cause);
    cJSON_AddStringToObject(entry, "title", title);
    cJSON_AddNumberToObject(entry, "count", 1);
    cJSON_AddBoolToObject(entry, "reproduced", reproduced);
    add_cause(arena, check, answer, entry);
    cJSON_AddItemToObject(entry, "dialogue", cJSON_Duplicate(json_get(answer, "dialogue"), true));
    cJSON_AddItemToObject(entry, "curl", cJSON_Duplicate(json_get(answer, "curl"), true));
    cJSON_AddItemToArray(cJSON_AddArrayToObject(entry, "evidence"),
                         cJSON_CreateString(json_text(answer, "evidence", "")));
    cJSON_AddStringToObject(entry, "input", name);
    cJSON_AddStringToObject(entry, "replay",
                            command_with(run, (const char *[]){"fuzz", "--replay", path, NULL}));
    if (reproduced)
        cJSON_AddStringToObject(
            entry, "asCheck",
            command_with(run, (const char *[]){"run", "--checks", path_folder(arena, path),
                                               "--only", json_text(check, "id", ""), NULL}));
    baseline_keep_input(campaign, &input, entry);
    cJSON_AddItemToArray(run->findings, entry);

    struct fuzz_finding *finding = arena_take(arena, sizeof *finding);
    *finding =
        (struct fuzz_finding){run->harness, title, .entry = entry, .next = campaign->findings};
    campaign->findings = finding;
    return entry;
}
