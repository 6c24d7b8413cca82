#include "runner/fuzz/triage.h"

#include "lib/io.h"
#include "lib/sha256.h"
#include "runner/fuzz/baseline.h"
#include "runner/fuzz/cause.h"
#include "runner/fuzz/corpus.h"
#include "runner/fuzz/minimise.h"
#include "runner/fuzz/replay.h"

enum {
    CAUSE_DIGITS = 16
};

static cJSON *show_input(struct arena *arena, const struct buffer *input)
{
    AUTO_BUFFER struct buffer text = BUFFER_WITH_LIMIT(4 * KIB);

    for (size_t i = 0; i < input->size && i < 1000; i++) {
        char byte = input->data[i];
        bool plain = byte == '\n' || (byte >= ' ' && byte <= '~' && byte != '\\');

        buffer_format(&text, plain ? "%c" : "\\x%02x", (unsigned char)byte);
    }
    buffer_append_text(&text, input->size > 1000 ? "..." : "");
    return strings_to_json(strings_split(arena, buffer_text(&text), "\n"));
}

static const char *replay_command(const struct fuzz_run *run, const char *path)
{
    struct arena *arena = run->campaign->arena;
    struct strings words = {0};

    strings_add(arena, &words, path_from(arena, run->campaign->installation.bin, "sandproof"));
    strings_add(arena, &words, "fuzz");
    strings_add_all(arena, &words, run->harness->selector);
    strings_add(arena, &words, "--replay");
    strings_add(arena, &words, path);
    return strings_quote(arena, words);
}

/* `said` is NULL if the input fails again, and otherwise all that is known of the failure. */
static cJSON *describe(struct fuzz_run *run, const char *title, const struct buffer *input,
                       const char *said)
{
    struct fuzz_campaign *campaign = run->campaign;
    struct arena *arena = campaign->arena;
    const char *whole = arena_format(arena, "%s\n%s", run->harness->name, title);
    char cause[SHA256_HEX_SIZE];

    sha256_hex_of(whole, strlen(whole), cause);
    cause[CAUSE_DIGITS] = '\0';

    const char *name = arena_format(arena, "findings/%s-%s", run->harness->name, cause);
    const char *path = path_from(arena, campaign->out, name);
    int result = io_make_folders(path_folder(arena, path), 0777);
    if (result < 0 || (result = io_replace_file(path, buffer_text(input), input->size)) < 0)
        strings_add(arena, &campaign->errors,
                    arena_format(arena, "cannot write %s: %s", path, strerror(-result)));

    const char *output =
        said ? said : replay_file(arena, run->harness, run->engine, path, true).output;
    cJSON *dialogue = cause_dialogue(arena, output);
    if (!dialogue->child) {
        cJSON_Delete(dialogue);
        dialogue = show_input(arena, input);
    }

    cJSON *entry = cJSON_CreateObject();
    cJSON_AddStringToObject(entry, "cause", cause);
    cJSON_AddStringToObject(entry, "title", title);
    cJSON_AddNumberToObject(entry, "count", 0);
    cJSON_AddBoolToObject(entry, "reproduced", !said);
    cJSON_AddItemToObject(entry, "dialogue", dialogue);
    cJSON_AddItemToObject(entry, "evidence", cause_evidence(arena, output));
    cause_add_place(arena, output, entry);
    cJSON_AddStringToObject(entry, "input", name);
    cJSON_AddStringToObject(entry, "replay", replay_command(run, path));
    baseline_keep_input(campaign, input, entry);
    cJSON_AddBoolToObject(entry, "known", baseline_covers(run, entry, output));
    return entry;
}

static struct fuzz_finding *find(const struct fuzz_run *run, const char *title)
{
    struct fuzz_finding *finding = run->campaign->findings;

    while (finding &&
           !(finding->harness == run->harness &&
             (same_text(finding->title, title) || strings_contain(finding->traces, title))))
        finding = finding->next;
    return finding;
}

static struct fuzz_finding *classify(struct fuzz_run *run, const char *path, struct buffer *input,
                                     const char *trace, const char *said)
{
    struct fuzz_campaign *campaign = run->campaign;
    struct arena *arena = campaign->arena;
    const char *title = said || same_text(trace, CAUSE_TIMEOUT)
                            ? NULL
                            : replay_file(arena, run->harness, run->engine, path, true).title;
    struct fuzz_finding *finding = title ? find(run, title) : NULL;

    if (!finding) {
        if (!said)
            minimise(run, input, trace);
        corpus_add(run->harness->failing, input);
        finding = arena_take(arena, sizeof *finding);
        *finding =
            (struct fuzz_finding){run->harness, title ? title : trace, .next = campaign->findings};
        finding->entry = describe(run, finding->title, input, said);
        cJSON_AddItemToArray(run->findings, finding->entry);
        campaign->findings = finding;
    }
    strings_add(arena, &finding->traces, trace);
    return finding;
}

/* Returns false if the input cannot be read. `said` is as for describe(). */
static bool record(struct fuzz_run *run, const char *path, const char *trace, const char *said)
{
    AUTO_BUFFER struct buffer input = CORPUS_INPUT;
    AUTO_BUFFER struct buffer original = CORPUS_INPUT;
    struct fuzz_finding *finding = find(run, trace);

    if (io_read_file(path, &input) < 0)
        return false;
    buffer_append(&original, buffer_text(&input), input.size);
    if (!finding)
        finding =
            classify(run, path, &input, arena_format(run->campaign->arena, "%s", trace), said);
    run->removals += corpus_remove(run->harness->inputs, &original);

    cJSON *count = cJSON_GetObjectItemCaseSensitive(finding->entry, "count");
    cJSON_SetNumberHelper(count, count->valuedouble + 1);
    return true;
}

bool triage_retry(struct fuzz_run *run, const char *path)
{
    AUTO_ARENA struct arena arena = {0};
    const char *trace = replay_file(&arena, run->harness, run->engine, path, false).title;

    return trace && record(run, path, trace, NULL);
}

static void remark(const struct fuzz_run *run, struct strings *list, const char *text)
{
    struct arena *arena = run->campaign->arena;

    strings_add_once(arena, list,
                     arena_format(arena, "%s under %s: %s", run->harness->name,
                                  fuzz_engine_names[run->engine], text));
}

/* Each instance names the corpus's failing inputs, and the first to end has them taken out. */
static bool was_taken_out(const char *path)
{
    return access(path, F_OK) < 0;
}

void triage_crash(struct fuzz_run *run, const char *path, const char *said)
{
    AUTO_ARENA struct arena arena = {0};

    if (was_taken_out(path) || triage_retry(run, path))
        return;

    /* AFL++ does not pass on what the harness printed. */
    const char *trace =
        run->engine == FUZZ_AFL ? "a crash that does not happen again" : cause_title(&arena, said);
    if (!trace || !record(run, path, trace, said))
        remark(run, &run->campaign->errors, "the engine died of an input, and named no cause");
}

void triage_stall(struct fuzz_run *run, const char *path)
{
    /* All hangs are one finding, and to replay each would take longer than to find it did. */
    if (was_taken_out(path) || (find(run, CAUSE_TIMEOUT) ? record(run, path, CAUSE_TIMEOUT, NULL)
                                                         : triage_retry(run, path)))
        return;
    /* A busy machine can hold an input up for the 2 s that AFL++ waits, but hardly for 10 s. */
    remark(run, run->engine == FUZZ_AFL ? &run->campaign->notes : &run->campaign->errors,
           "an input timed out, but not when it was replayed");
}
