#include "runner/fuzz/run.h"

#include "lib/clock.h"
#include "lib/io.h"
#include "runner/fuzz/corpus.h"
#include "runner/fuzz/triage.h"

#include <signal.h>

enum {
    LEAST_FUZZING_MS = 200,
    MOST_LOADING_MS = 120000,   /* past the deadline, for an engine that still reads the corpus */
    MOST_STOPPING_MS = 25000,   /* libFuzzer takes up to 16 s to call an input a hang */
    MOST_INTERRUPTED_MS = 1000, /* after Ctrl-C, nobody waits for that */
};

static const struct engine *engine_of(const struct fuzz_run *run)
{
    return run->engine == FUZZ_AFL ? &engine_afl : &engine_libfuzzer;
}

const char *run_obstacle(const struct fuzz_run *run)
{
    return engine_of(run)->obstacle(run);
}

static void start_instance(struct fuzz_run *run, size_t number)
{
    struct fuzz_instance *instance = &run->instances[number];

    /* AFL++ will not start from nothing. */
    AUTO_ARENA struct arena arena = {0};
    if (run->engine == FUZZ_AFL && corpus_list(&arena, run->harness->inputs).count == 0)
        corpus_add(run->harness->inputs, &(struct buffer){.data = "\n", .size = 1});

    *instance = (struct fuzz_instance){run, number};
    int result = process_start(&instance->process, engine_of(run)->request(instance));
    run->starts++;
    instance->running = result == 0;
    if (result < 0)
        run->error = arena_format(run->campaign->arena, "cannot start: %s", strerror(-result));
}

/* A finding is reported every night until it is fixed. Then its input joins the corpus. */
static void retry_failing(struct fuzz_run *run)
{
    struct strings files = corpus_list(run->campaign->arena, run->harness->failing);
    size_t too_large = 0;

    STRINGS_EACH (file, files) {
        if (process_interrupted() || triage_retry(run, file))
            continue;
        if (corpus_add_files(run->harness->inputs,
                             (struct strings){(const char *[]){file, NULL}, 1}, &too_large) == 0)
            unlink(file);
    }
}

void run_begin(struct fuzz_run *run, size_t instance_count, int64_t duration_ms)
{
    struct arena *arena = run->campaign->arena;

    run->begun = true;
    run->started_ms = clock_now_ms();
    run->deadline_ms = run->started_ms + duration_ms;
    run->instance_count = instance_count;
    run->instances = arena_take(arena, instance_count * sizeof *run->instances);
    run->folder = arena_format(arena, "%s/%s-%s", run->campaign->scratch, run->harness->name,
                               fuzz_engine_names[run->engine]);
    io_make_folders(run->folder, 0700);
    if (!run->harness->retried)
        retry_failing(run);
    run->harness->retried = true;
    for (size_t i = 0; i < instance_count; i++)
        start_instance(run, i);
}

/* Returns whether anything had come. */
static bool read_lines(struct fuzz_instance *instance)
{
    struct buffer *said = &instance->process.said;
    size_t got = process_read(&instance->process);

    if (got == 0)
        return false;
    instance->unread = (size_t)smaller((int64_t)(instance->unread + got), (int64_t)said->size);
    for (char *line = said->data + said->size - instance->unread, *end; (end = strchr(line, '\n'));
         line = end + 1) {
        *end = '\0';
        engine_of(instance->run)->read_line(instance, line);
        *end = '\n';
        instance->unread -= (size_t)(end + 1 - line);
    }
    return true;
}

static void stop_if_due(struct fuzz_instance *instance)
{
    struct fuzz_run *run = instance->run;
    int64_t now = clock_now_ms();
    int64_t due = instance->ready_ms
                      ? larger(run->deadline_ms, instance->ready_ms + LEAST_FUZZING_MS)
                  : run->has_fuzzed ? run->deadline_ms
                                    : run->deadline_ms + MOST_LOADING_MS;

    if (!instance->stopped_ms && (now >= due || process_interrupted() || run->error)) {
        instance->stopped_ms = now;
        process_signal(&instance->process,
                       instance->ready_ms ? engine_of(run)->stop_signal : SIGINT);
    } else if (instance->stopped_ms && now > instance->stopped_ms + MOST_STOPPING_MS) {
        process_signal(&instance->process, SIGKILL);
        run->error = run->error ? run->error : "the engine did not stop when its time was up";
    } else if (process_interrupted() && engine_of(run)->stop_signal != SIGINT &&
               now > instance->stopped_ms + MOST_INTERRUPTED_MS) {
        process_signal(&instance->process, SIGINT);
    }
}

static void triage_instance(const struct fuzz_instance *instance)
{
    STRINGS_EACH (crash, instance->crashes)
        triage_crash(instance->run, crash, buffer_text(&instance->process.said));
    STRINGS_EACH (stall, instance->stalls)
        triage_stall(instance->run, stall);
}

static void end_instance(struct fuzz_instance *instance)
{
    struct fuzz_run *run = instance->run;
    int64_t removals = run->removals;

    for (int rounds = 0; rounds < 64 && read_lines(instance); rounds++)
        continue;
    engine_of(run)->collect(instance);
    run->execs += instance->execs;
    run->has_fuzzed |= instance->ready_ms != 0;
    instance->execs = 0;
    instance->running = false;
    triage_instance(instance);

    bool early = !instance->stopped_ms;
    if (early && !instance->crashes.count && !instance->stalls.count && !run->error)
        run->error = arena_format(run->campaign->arena, "the engine stopped: %s",
                                  process_last_words(run->campaign->arena, &instance->process));
    process_release(&instance->process);

    /* Every input of the corpus is tried, however many of them fail and use up the time. */
    bool has_work =
        clock_now_ms() < run->deadline_ms || (!run->has_fuzzed && run->removals > removals);
    if (early && has_work && !run->error && !process_interrupted())
        start_instance(run, instance->number);
}

/* One point for each second in which the coverage grew, and one at the end. */
static void note_coverage(struct fuzz_run *run)
{
    int point[2] = {(int)((clock_now_ms() - run->started_ms) / 1000), (int)run->edges};
    cJSON *last = run->coverage->child ? run->coverage->child->prev : NULL;

    if (point[1] == 0 || (last && last->child->next->valueint == point[1] && !run->done))
        return;
    if (last && last->child->valueint == point[0])
        cJSON_SetNumberHelper(last->child->next, point[1]);
    else
        cJSON_AddItemToArray(run->coverage, cJSON_CreateIntArray(point, 2));
}

static void end_run(struct fuzz_run *run)
{
    int result = engine_of(run)->share ? engine_of(run)->share(run) : 0;

    run->done = true;
    run->duration_ms = clock_now_ms() - run->started_ms;
    if (result < 0 && !run->error)
        run->error = arena_format(run->campaign->arena, "cannot add to %s: %s",
                                  run->harness->inputs, strerror(-result));
    if (!run->has_fuzzed && !run->error && !process_interrupted())
        run->error = "it never got past its first inputs";
    corpus_delete_tree(run->folder);
}

void run_tend(struct fuzz_run *run)
{
    bool running = false;

    for (size_t i = 0; i < run->instance_count; i++) {
        struct fuzz_instance *instance = &run->instances[i];

        if (!instance->running)
            continue;
        for (int rounds = 0; rounds < 64 && read_lines(instance); rounds++)
            continue;
        if (engine_of(run)->look)
            engine_of(run)->look(instance);
        if (process_reap(&instance->process))
            end_instance(instance);
        else
            stop_if_due(instance);
        running = running || instance->running;
    }
    if (!running)
        end_run(run);
    note_coverage(run);
}

int run_prune(struct fuzz_run *run, int64_t most_ms)
{
    AUTO_ARENA struct arena arena = {0};
    struct fuzz_instance instance = {run};
    const char *folder = path_from(&arena, run->folder, "pruned");

    corpus_delete_tree(folder);

    int result = io_make_folders(folder, 0700);
    if (result < 0)
        return result;
    result =
        process_run(&instance.process, engine_of(run)->request_pruning(&instance, folder), most_ms);
    if (result == 0 && instance.process.status != 0)
        result = -ECANCELED;

    /* This build sees the other engine's inputs for the first time, and skips those it dies of. */
    engine_of(run)->collect(&instance);
    triage_instance(&instance);
    process_release(&instance.process);
    return result < 0 ? result : corpus_replace(run->harness->inputs, corpus_list(&arena, folder));
}

int64_t run_execs(const struct fuzz_run *run)
{
    int64_t execs = run->execs;

    for (size_t i = 0; i < run->instance_count; i++)
        execs += run->instances[i].execs;
    return execs;
}
