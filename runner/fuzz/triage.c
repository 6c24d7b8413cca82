/* From an input that an engine died of, to a finding. */
#include "lib/clock.h"
#include "lib/io.h"
#include "lib/sha256.h"
#include "runner/fuzz/cause.h"
#include "runner/fuzz/corpus.h"
#include "runner/fuzz/engine.h"
#include "runner/report/console.h"

#include <sys/wait.h>

enum {
    REPLAY_MS = 10000,
    LEAST_MINIMISING_MS = 2000,
    MOST_MINIMISING_MS = 30000,
    CAUSE_DIGITS = 16,
};

struct replay {
    const char *title; /* NULL if it passed */
    const char *output;
    bool ran;
};

/* `fully` looks up symbols and asks for the dialogue. */
static struct replay replay_file(struct arena *arena, const struct fuzz_harness *harness,
                                 enum fuzz_engine engine, const char *path, bool fully)
{
    AUTO_PROCESS struct process process = {0};
    struct process_request request = {.input = path};

    strings_add(
        arena, &request.environment,
        arena_format(arena, "ASAN_OPTIONS=handle_abort=1:handle_sigill=1:symbolize=%d", fully));
    strings_add(arena, &request.environment,
                arena_format(arena, "UBSAN_OPTIONS=print_stacktrace=1:symbolize=%d", fully));
    if (fully)
        strings_add(arena, &request.environment, "SANDPROOF_FUZZ_TRACE=1");
    strings_add(arena, &request.command, harness->programs[engine]);
    strings_add_all(arena, &request.command, harness->arguments);
    strings_add(arena, &request.command, path);

    int result = process_run(&process, request, engine == FUZZ_WIRE ? 6 * REPLAY_MS : REPLAY_MS);
    struct replay replay = {.output = arena_format(arena, "%s", buffer_text(&process.said))};
    if (result == -ETIMEDOUT)
        replay.title = "timeout";
    else if (process.status != 0 &&
             (engine != FUZZ_WIRE || WEXITSTATUS(process.status) == STATUS_BREACHED))
        replay.title = cause_title(arena, replay.output);
    if (!replay.title && WIFSIGNALED(process.status))
        replay.title = arena_format(arena, "killed by signal %d", WTERMSIG(process.status));
    replay.ran = replay.title || (result == 0 && process.status == 0);
    return replay;
}

/* An input that is being made smaller. */
struct shrinking {
    const struct fuzz_run *run;
    struct buffer *input;
    const char *trace; /* the title that it must keep */
    int64_t deadline_ms;
};

static bool may_go_on(const struct shrinking *shrinking)
{
    return clock_now_ms() < shrinking->deadline_ms && !process_interrupted();
}

static bool try_without(const struct shrinking *shrinking, size_t from, size_t to)
{
    AUTO_ARENA struct arena arena = {0};
    AUTO_BUFFER struct buffer rest = CORPUS_INPUT;
    const struct fuzz_run *run = shrinking->run;
    const char *path = path_from(&arena, run->campaign->scratch, "candidate");
    struct buffer *input = shrinking->input;

    buffer_append(&rest, input->data, from);
    if (buffer_append(&rest, input->data + to, input->size - to) < 0 || rest.size == 0 ||
        io_replace_file(path, rest.data, rest.size) < 0)
        return false;

    struct replay replay = replay_file(&arena, run->harness, run->engine, path, false);
    if (!replay.title || !same_text(replay.title, shrinking->trace))
        return false;
    buffer_clear(input);
    buffer_append(input, rest.data, rest.size);
    return true;
}

/* Where `count` pieces end. A piece ends with one of the separators, or with NULL is one byte. */
static size_t skip_pieces(const struct buffer *input, size_t at, size_t count,
                          const char *separators)
{
    for (; at < input->size && count > 0; at++)
        count -= !separators || (input->data[at] && strchr(separators, input->data[at]));
    return at;
}

static void remove_pieces(const struct shrinking *shrinking, const char *separators)
{
    size_t count = 1;

    while (skip_pieces(shrinking->input, 0, 2 * count, separators) < shrinking->input->size)
        count *= 2;
    for (; count > 0; count /= 2) {
        for (size_t at = 0; at < shrinking->input->size && may_go_on(shrinking);) {
            size_t end = skip_pieces(shrinking->input, at, count, separators);

            if (!try_without(shrinking, at, end))
                at = end;
        }
    }
}

/* Lines, then members, then bytes. Our own inputs stay readable only if their words stay whole. */
static void minimise(const struct fuzz_run *run, struct buffer *input, const char *trace)
{
    int64_t most_ms =
        smaller(larger(run->campaign->seconds * 100, LEAST_MINIMISING_MS), MOST_MINIMISING_MS);
    const struct shrinking shrinking = {run, input, trace, clock_now_ms() + most_ms};

    if (same_text(trace, "timeout"))
        return;
    remove_pieces(&shrinking, "\n");
    remove_pieces(&shrinking, "\n");
    remove_pieces(&shrinking, ",");
    if (!run->harness->shipped || !memchr(buffer_text(input), '\n', input->size))
        remove_pieces(&shrinking, NULL);
}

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
    cJSON_AddBoolToObject(entry, "known", strings_contain(campaign->known, cause));
    cJSON_AddBoolToObject(entry, "reproduced", !said);
    cJSON_AddItemToObject(entry, "dialogue", dialogue);
    cJSON_AddItemToObject(entry, "evidence", cause_evidence(arena, output));
    cJSON_AddStringToObject(entry, "input", name);
    cJSON_AddStringToObject(entry, "replay", replay_command(run, path));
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
    const char *title =
        said ? NULL : replay_file(arena, run->harness, run->engine, path, true).title;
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

bool triage_suspect(struct fuzz_run *run, const char *path, const char *said)
{
    AUTO_ARENA struct arena arena = {0};
    AUTO_BUFFER struct buffer input = CORPUS_INPUT;

    if (io_read_file(path, &input) < 0)
        return false;

    const char *trace = replay_file(&arena, run->harness, run->engine, path, false).title;
    bool reproduced = trace != NULL;
    if (!reproduced && said)
        trace = cause_title(&arena, said);
    if (!reproduced && said && !trace && strstr(path, "/crashes/"))
        trace = "a crash that does not happen again";
    /* On a busy machine any input can be slow once. */
    if (!trace || (!reproduced && same_text(trace, "timeout")))
        return false;

    AUTO_BUFFER struct buffer original = CORPUS_INPUT;
    struct fuzz_finding *finding = find(run, trace);
    buffer_append(&original, buffer_text(&input), input.size);
    if (!finding)
        finding = classify(run, path, &input, arena_format(run->campaign->arena, "%s", trace),
                           reproduced ? NULL : said);
    run->removals += corpus_remove(run->harness->inputs, &original);

    cJSON *count = cJSON_GetObjectItemCaseSensitive(finding->entry, "count");
    cJSON_SetNumberHelper(count, count->valuedouble + 1);
    return true;
}

static void print_lines(cJSON *lines)
{
    JSON_EACH (line, lines) {
        console_print(stdout, COLOUR_NONE, "%s", line->valuestring);
        console_end_line(stdout);
    }
    cJSON_Delete(lines);
}

enum exit_status fuzz_replay(struct fuzz_campaign *campaign, const char *input,
                             struct problem *problem)
{
    const struct fuzz_harness *harness = campaign->harnesses;
    struct replay replay = {.output = "it is not built; scripts/fuzz builds it"};

    for (enum fuzz_engine engine = 0; engine < FUZZ_ENGINE_COUNT && !replay.title; engine++)
        if (harness->programs[engine] && campaign->engines[engine])
            replay = replay_file(campaign->arena, harness, engine, input, true);
    replay.output = secrets_mask(campaign->arena, &campaign->secrets, replay.output);
    if (replay.title)
        replay.title = secrets_mask(campaign->arena, &campaign->secrets, replay.title);
    if (!replay.ran) {
        problem_set(problem, -ECANCELED, "%s did not run: %s", harness->name, replay.output);
        return STATUS_UNPROVEN;
    }
    print_lines(cause_dialogue(campaign->arena, replay.output));
    print_lines(cause_evidence(campaign->arena, replay.output));
    console_print(stdout, replay.title ? COLOUR_RED : COLOUR_GREEN, "%s  %s",
                  replay.title ? "FAILED" : "PASSED", replay.title ? replay.title : input);
    console_end_line(stdout);
    return replay.title ? STATUS_BREACHED : STATUS_HELD;
}
