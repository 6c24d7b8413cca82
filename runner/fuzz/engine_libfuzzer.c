/* libFuzzer, and the wire fuzzer, which takes the same options and prints the same lines. Their
 * instances write straight into the corpus, and read each other's inputs from there. */
#include "lib/clock.h"
#include "lib/io.h"
#include "runner/fuzz/corpus.h"
#include "runner/fuzz/engine.h"

#include <inttypes.h>
#include <signal.h>

/* The text of libfuzzer.options, for runs with the mutator. Given one, libFuzzer lets inputs grow
 * at once, and they get slow. Ours stacks changes by itself, so few more are needed. */
extern const char libfuzzer_options[];

static const char *obstacle(const struct fuzz_run *run)
{
    return run->harness->programs[run->engine] ? NULL : "it was not built for libFuzzer";
}

/* The user's own settings come last, and so win. */
static const char *settings(struct arena *arena, const char *variable, const char *ours)
{
    const char *theirs = getenv(variable);

    return arena_format(arena, "%s=%s:%s", variable, ours, theirs ? theirs : "");
}

/* It leaves the inputs that it dies of in the instance's folder, which starts empty. */
static struct process_request start_request(const struct fuzz_instance *instance)
{
    const struct fuzz_run *run = instance->run;
    struct arena *arena = run->campaign->arena;
    const char *folder = engine_folder(instance);
    struct process_request request = {0};

    corpus_delete_tree(folder);
    io_make_folders(folder, 0700);
    /* Symbols are looked up once, in the triage. Left alone, UBSan would report and go on. */
    strings_add(arena, &request.environment,
                settings(arena, "ASAN_OPTIONS", "symbolize=0:quarantine_size_mb=32"));
    strings_add(arena, &request.environment, settings(arena, "UBSAN_OPTIONS", "halt_on_error=1"));
    strings_add(arena, &request.command, run->harness->programs[run->engine]);
    strings_add_all(arena, &request.command, run->harness->arguments[run->engine]);
    strings_add(arena, &request.command, "-timeout=10");
    strings_add(arena, &request.command, arena_format(arena, "-artifact_prefix=%s/", folder));
    return request;
}

static struct process_request request_for(struct fuzz_instance *instance)
{
    const struct fuzz_run *run = instance->run;
    const struct fuzz_harness *harness = run->harness;
    struct arena *arena = run->campaign->arena;
    struct process_request request = start_request(instance);

    strings_add(arena, &request.command, "-print_final_stats=1");
    strings_add(arena, &request.command, "-print_funcs=0");
    strings_add(arena, &request.command, arena_format(arena, "-seed=%" PRId64, engine_seed(run)));
    if (harness->shipped)
        strings_add(arena, &request.command, "-max_len=4096");
    if (harness->shipped && !getenv("SANDPROOF_FUZZ_NO_MUTATOR")) {
        struct strings options = strings_split(arena, libfuzzer_options, "\n");

        STRINGS_EACH (option, options)
            strings_add(arena, &request.command, arena_format(arena, "-%s", option));
    }
    if (harness->dictionary)
        strings_add(arena, &request.command, arena_format(arena, "-dict=%s", harness->dictionary));
    strings_add(arena, &request.command, harness->inputs);
    return request;
}

static void count_accepted(struct fuzz_run *run, const char *line)
{
    const char *colon = strchr(line, ':');
    const char *op = arena_copy(run->campaign->arena, line, strcspn(line, ":"));
    int64_t count = json_integer(run->accepted, op, 0) + (colon ? strtoll(colon + 1, NULL, 10) : 0);

    cJSON_DeleteItemFromObjectCaseSensitive(run->accepted, op);
    cJSON_AddNumberToObject(run->accepted, op, (double)count);
}

/* "#1024 NEW cov: 80 ft: ..." as it goes, and "stat::NAME: 1024" at its end. */
static void read_line(struct fuzz_instance *instance, const char *line)
{
    static const char executed[] = "stat::number_of_executed_units:";
    static const char accepted[] = "stat::accepted_";
    const char *edges = strstr(line, " cov: ");

    if (starts_with(line, executed))
        instance->execs = strtoll(line + strlen(executed), NULL, 10);
    if (starts_with(line, accepted))
        count_accepted(instance->run, line + strlen(accepted));
    if (line[0] != '#' || !edges)
        return;
    instance->execs = strtoll(line + 1, NULL, 10);
    instance->run->edges =
        larger(instance->run->edges, strtoll(edges + strlen(" cov: "), NULL, 10));
    if (!instance->ready_ms && strstr(line, "INITED"))
        instance->ready_ms = clock_now_ms();
}

static void collect(struct fuzz_instance *instance)
{
    struct arena *arena = instance->run->campaign->arena;
    struct strings files = corpus_list(arena, engine_folder(instance));

    STRINGS_EACH (file, files) {
        if (starts_with(path_name(file), "timeout-"))
            strings_add(arena, &instance->stalls, file);
        else if (!starts_with(path_name(file), "slow-unit-"))
            strings_add(arena, &instance->crashes, file);
    }
}

static struct process_request request_pruning(struct fuzz_instance *instance, const char *into)
{
    const struct fuzz_run *run = instance->run;
    struct arena *arena = run->campaign->arena;
    const char *scratch = run->campaign->scratch;
    struct process_request request = start_request(instance);

    strings_add(arena, &request.environment, arena_format(arena, "TMPDIR=%s", scratch));
    strings_add(arena, &request.command, "-merge=1");
    strings_add(arena, &request.command, into);
    strings_add(arena, &request.command, run->harness->inputs);
    return request;
}

const struct engine engine_libfuzzer = {obstacle,
                                        request_for,
                                        read_line,
                                        .collect = collect,
                                        .request_pruning = request_pruning,
                                        .stop_signal = SIGUSR1};
