/*
 * Shares the time and the cores among the runs. A long campaign gives each run all cores in turn,
 * libFuzzer before AFL++, so that each starts from what the other found. A short one runs several
 * at once, because an engine takes about a second to start.
 */
#include "lib/clock.h"
#include "lib/io.h"
#include "runner/fuzz/corpus.h"
#include "runner/fuzz/orphans.h"
#include "runner/fuzz/run.h"
#include "runner/report/console.h"

#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/wait.h>

enum {
    SHORTEST_WIDE_RUN_MS = 5000,
    TEND_EVERY_MS = 25,
    MOST_HANDED_OVER = 500,
    PRUNING_MS = 200,        /* for each harness, and a fiftieth of the campaign besides */
    LOG_PROGRESS_MS = 60000, /* where the output is no terminal */
};

static int prepare_harness(struct fuzz_campaign *campaign, struct fuzz_harness *harness,
                           struct problem *problem)
{
    struct arena *arena = campaign->arena;
    size_t too_large = 0;

    harness->inputs = arena_format(arena, "%s/%s/inputs", campaign->keep, harness->name);
    harness->failing = arena_format(arena, "%s/%s/failing", campaign->keep, harness->name);

    int result = io_make_folders(harness->inputs, 0777);
    if (result == 0)
        result = io_make_folders(harness->failing, 0777);
    if (result < 0)
        return problem_system(problem, result, "cannot make %s", harness->inputs);
    STRINGS_EACH (seeds, harness->seeds)
        if ((result = corpus_add_files(harness->inputs, corpus_list(arena, seeds), &too_large)) < 0)
            return problem_system(problem, result, "cannot copy %s to %s", seeds, harness->inputs);
    if (too_large)
        strings_add(arena, &campaign->notes,
                    arena_format(arena, "%zu seeds of %s are above 1 MiB, and were left out.",
                                 too_large, harness->name));
    return 0;
}

static void plan_runs(struct fuzz_campaign *campaign)
{
    struct arena *arena = campaign->arena;

    campaign->runs =
        arena_take(arena, FUZZ_ENGINE_COUNT * campaign->harness_count * sizeof *campaign->runs);
    for (enum fuzz_engine engine = 0; engine < FUZZ_ENGINE_COUNT; engine++) {
        for (size_t i = 0; campaign->engines[engine] && i < campaign->harness_count; i++) {
            if (campaign->by_build && !campaign->harnesses[i].programs[engine])
                continue;

            struct fuzz_run *run = &campaign->runs[campaign->run_count++];
            *run = (struct fuzz_run){campaign,
                                     &campaign->harnesses[i],
                                     engine,
                                     .coverage = arena_own(arena, cJSON_CreateArray()),
                                     .findings = arena_own(arena, cJSON_CreateArray()),
                                     .accepted = arena_own(arena, cJSON_CreateObject())};
            run->error = run_obstacle(run);
            run->begun = run->done = run->error != NULL;
        }
    }
}

/* Each run's share is worked out when it begins, so time that was lost is made up for. */
static void begin_next(struct fuzz_campaign *campaign, int64_t lanes, int64_t end_ms)
{
    int64_t now = clock_now_ms();
    int64_t left_ms = (end_ms - now) * lanes;
    int64_t weights = 0;
    struct fuzz_run *next = NULL;

    for (size_t i = 0; i < campaign->run_count; i++) {
        struct fuzz_run *run = &campaign->runs[i];

        if (run->begun && !run->done)
            left_ms -= larger(run->deadline_ms - now, 0);
        weights += run->begun ? 0 : run->harness->weight;
        next = next || run->begun ? next : run;
    }
    if (next && weights > 0)
        run_begin(next, (size_t)(campaign->jobs / lanes),
                  smaller(left_ms * next->harness->weight / weights, end_ms - now));
}

static void print_run(const struct fuzz_run *run)
{
    console_print(stdout, run->done ? COLOUR_NONE : COLOUR_FAINT,
                  "%5" PRId64 " s  %-10s %-10s %11" PRId64 " execs %6" PRId64 " edges %3d findings",
                  (clock_now_ms() - run->campaign->started_ms) / 1000, run->harness->name,
                  fuzz_engine_names[run->engine], run_execs(run), run->edges,
                  cJSON_GetArraySize(run->findings));
}

static void show_progress(const struct fuzz_run *run, int64_t *shown_ms)
{
    bool live = isatty(STDOUT_FILENO);

    if (!run->done && clock_now_ms() < *shown_ms + (live ? 250 : LOG_PROGRESS_MS))
        return;
    *shown_ms = clock_now_ms();
    fputs(live ? "\r\033[K" : "", stdout);
    print_run(run);
    if (run->done || !live)
        console_end_line(stdout);
    fflush(stdout);
}

static bool is_engine(const struct fuzz_campaign *campaign, pid_t pid)
{
    for (size_t i = 0; i < campaign->run_count; i++)
        for (size_t j = 0; j < campaign->runs[i].instance_count; j++)
            if (campaign->runs[i].instances[j].process.pid == pid)
                return true;
    return false;
}

static void prune_after(struct fuzz_run *run)
{
    struct fuzz_campaign *campaign = run->campaign;
    int result = run_prune(run, 30000 + campaign->seconds * 20);

    if (result < 0)
        strings_add_once(campaign->arena, &campaign->notes,
                         arena_format(campaign->arena, "The corpus of %s was not pruned: %s.",
                                      run->harness->name, strerror(-result)));
}

/* libFuzzer's instances leave thousands of inputs, and AFL++ would spend its time loading them. */
static bool hands_over_too_much(const struct fuzz_run *run)
{
    AUTO_ARENA struct arena arena = {0};

    return run->engine == FUZZ_LIBFUZZER && run->has_fuzzed && run->campaign->engines[FUZZ_AFL] &&
           !process_interrupted() &&
           corpus_list(&arena, run->harness->inputs).count > MOST_HANDED_OVER;
}

static void run_all(struct fuzz_campaign *campaign, int64_t end_ms)
{
    int64_t waiting = 0;
    int64_t shown_ms = clock_now_ms();

    for (size_t i = 0; i < campaign->run_count; i++)
        waiting += !campaign->runs[i].begun;

    int64_t lanes = campaign->seconds * 1000 >= waiting * SHORTEST_WIDE_RUN_MS
                        ? 1
                        : smaller(campaign->jobs, waiting);
    for (int64_t active = 0; active > 0 || (waiting > 0 && !process_interrupted());) {
        for (; active < lanes && waiting > 0 && !process_interrupted(); active++, waiting--)
            begin_next(campaign, lanes, end_ms);
        poll(NULL, 0, TEND_EVERY_MS);
        for (pid_t ended; (ended = orphans_peek()) && !is_engine(campaign, ended);)
            waitpid(ended, NULL, 0);
        for (size_t i = 0; i < campaign->run_count; i++) {
            struct fuzz_run *run = &campaign->runs[i];

            if (!run->begun || run->done)
                continue;
            run_tend(run);
            show_progress(run, &shown_ms);
            active -= run->done;
            if (run->done && lanes == 1 && hands_over_too_much(run))
                prune_after(run);
        }
    }
}

/* By the first engine that worked. The wire fuzzer keeps only what is new, and needs none. */
static void prune(struct fuzz_campaign *campaign)
{
    struct strings pruned = {0};

    for (size_t i = 0; i < campaign->run_count && !process_interrupted(); i++) {
        struct fuzz_run *run = &campaign->runs[i];

        if (!run->has_fuzzed || run->engine == FUZZ_WIRE ||
            strings_contain(pruned, run->harness->name))
            continue;
        strings_add(campaign->arena, &pruned, run->harness->name);
        prune_after(run);
    }
}

static int lock_corpus(const char *folder, struct problem *problem)
{
    int result = io_make_folders(folder, 0777);
    AUTO_CLOSE int fd = result < 0 ? -1 : open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    if (fd < 0)
        return problem_system(problem, result < 0 ? result : negative_errno(), "cannot use %s",
                              folder);
    if (flock(fd, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK)
        return problem_set(problem, -EBUSY, "another campaign is using %s", folder);
    return take_fd(&fd);
}

int fuzz_open_corpora(struct fuzz_campaign *campaign, struct problem *problem)
{
    AUTO_CLOSE int lock = lock_corpus(campaign->keep, problem);
    int result = lock;

    campaign->started_ms = clock_now_ms();
    campaign->started_epoch_ms = clock_epoch_ms();
    for (size_t i = 0; result >= 0 && i < campaign->harness_count; i++)
        result = prepare_harness(campaign, &campaign->harnesses[i], problem);
    return result < 0 ? result : take_fd(&lock);
}

int fuzz_run_campaign(struct fuzz_campaign *campaign, struct problem *problem)
{
    AUTO_CLOSE int lock = fuzz_open_corpora(campaign, problem);
    const char *temporary = getenv("TMPDIR");
    char *scratch = arena_format(campaign->arena, "%s/sandproof-fuzz-XXXXXX",
                                 temporary && *temporary ? temporary : "/tmp");

    if (lock < 0)
        return lock;
    process_catch_interrupts();
    if (!mkdtemp(scratch))
        return problem_system(problem, negative_errno(), "cannot make %s", scratch);
    campaign->scratch = scratch;

    const struct orphans orphans = orphans_adopt(campaign->arena);
    plan_runs(campaign);
    run_all(campaign, campaign->started_ms + campaign->seconds * 980 -
                          PRUNING_MS * (int64_t)campaign->harness_count);
    prune(campaign);
    orphans_end(&orphans);
    campaign->interrupted = process_interrupted();
    corpus_delete_tree(scratch);
    return 0;
}
