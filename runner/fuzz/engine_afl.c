/* AFL++: one main instance, which has cmplog, and secondaries with other schedules. They start from
 * the corpus and sync among themselves. It is steered by variables alone, never by host settings.
 */
#include "lib/clock.h"
#include "lib/io.h"
#include "runner/fuzz/corpus.h"
#include "runner/fuzz/engine.h"
#include "runner/fuzz/plot.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>

#define SETTINGS                                                                                   \
    "AFL_NO_UI=1 AFL_SKIP_CPUFREQ=1 AFL_NO_AFFINITY=1 AFL_SYNC_TIME=1 AFL_FAST_CAL=1 "             \
    "AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES=1 AFL_NO_CRASH_README=1 AFL_CMPLOG_ONLY_NEW=1 "         \
    "ASAN_OPTIONS=abort_on_error=1:symbolize=0:detect_leaks=0:malloc_context_size=0:"              \
    "allocator_may_return_null=1:quarantine_size_mb=32:handle_abort=0:handle_segv=0"

static const char *obstacle(const struct fuzz_run *run)
{
    const char *search = getenv("PATH");

    if (!path_find_program(run->campaign->arena, "afl-fuzz", search ? search : ""))
        return "afl-fuzz is not installed";
    return run->harness->programs[FUZZ_AFL] ? NULL : "it was not built for AFL++";
}

static void add_option(struct arena *arena, struct strings *command, const char *name,
                       const char *value)
{
    if (!value)
        return;
    strings_add(arena, command, name);
    strings_add(arena, command, value);
}

static void add_program(struct arena *arena, struct strings *command,
                        const struct fuzz_harness *harness)
{
    add_option(arena, command, "-t", "2000");
    add_option(arena, command, "--", harness->programs[FUZZ_AFL]);
    strings_add_all(arena, command, harness->arguments[FUZZ_AFL]);
    if (harness->reads_file && !strings_contain(harness->arguments[FUZZ_AFL], "@@"))
        strings_add(arena, command, "/dev/stdin"); /* for one that reads its argument or stdin */
}

static struct process_request request_for(struct fuzz_instance *instance)
{
    static const char *const schedules[] = {"fast", "explore", "coe", "rare", "exploit"};
    const struct fuzz_run *run = instance->run;
    const struct fuzz_harness *harness = run->harness;
    struct arena *arena = run->campaign->arena;
    bool is_main = instance->number == 0;
    struct process_request request = {.environment = strings_split(arena, SETTINGS, " ")};
    struct strings *command = &request.command;

    if (harness->mutator && !getenv("SANDPROOF_FUZZ_NO_MUTATOR")) {
        strings_add(arena, &request.environment,
                    arena_format(arena, "AFL_CUSTOM_MUTATOR_LIBRARY=%s", harness->mutator));
        strings_add(arena, &request.environment,
                    arena_format(arena, "SANDPROOF_FUZZ_HARNESS=%s", harness->name));
    }
    corpus_delete_tree(engine_folder(instance));
    strings_add(arena, command, "afl-fuzz");
    add_option(arena, command, "-i", harness->inputs);
    add_option(arena, command, "-o", run->folder);
    add_option(arena, command, is_main ? "-M" : "-S", path_name(engine_folder(instance)));
    add_option(arena, command, "-p", schedules[instance->number % COUNT_OF(schedules)]);
    add_option(arena, command, "-s", arena_format(arena, "%" PRId64, engine_seed(run)));
    add_option(arena, command, "-x", harness->dictionary);
    add_option(arena, command, "-c", is_main ? harness->cmplog : NULL);
    add_program(arena, command, harness);
    return request;
}

/* It only warns of an input of the corpus that fails, and does not count it among its crashes. */
static void read_line(struct fuzz_instance *instance, const char *line)
{
    struct arena *arena = instance->run->campaign->arena;
    const char *name = strstr(line, "Attempting dry run") ? strstr(line, "orig:") : NULL;

    if (name) {
        name += strlen("orig:");
        instance->trying = arena_copy(arena, name, strcspn(name, "'"));
        instance->execs++;
    } else if (instance->trying &&
               (strstr(line, "results in a crash") || strstr(line, "results in a timeout"))) {
        strings_add_once(arena, strstr(line, "a crash") ? &instance->crashes : &instance->stalls,
                         path_from(arena, instance->run->harness->inputs, instance->trying));
    } else if (!instance->ready_ms && strstr(line, "Fuzzing test case")) {
        instance->ready_ms = clock_now_ms();
    }
}

/* A row of plot_data is added every few seconds. */
static void look(struct fuzz_instance *instance)
{
    AUTO_ARENA struct arena arena = {0};
    AUTO_CLOSE int fd =
        open(arena_format(&arena, "%s/i%zu/plot_data", instance->run->folder, instance->number),
             O_RDONLY | O_CLOEXEC);
    char head[1024] = {0}, tail[1024] = {0};

    if (fd < 0 || pread(fd, head, sizeof head - 1, 0) <= 0 ||
        pread(fd, tail, sizeof tail - 1,
              larger(lseek(fd, 0, SEEK_END) - (off_t)sizeof tail + 1, 0)) <= 0)
        return;
    instance->execs = larger(instance->execs, plot_read(head, tail, "total_execs"));
    instance->run->edges = larger(instance->run->edges, plot_read(head, tail, "edges_found"));
}

static double read_statistic(const char *text, const char *name)
{
    const char *line = strstr(text, name);
    const char *colon = line ? strchr(line, ':') : NULL;

    return colon ? strtod(colon + 1, NULL) : 0;
}

static void collect(struct fuzz_instance *instance)
{
    struct fuzz_run *run = instance->run;
    struct arena *arena = run->campaign->arena;
    const char *folder = engine_folder(instance);
    char text[4096];

    if (io_read_text(AT_FDCWD, path_from(arena, folder, "fuzzer_stats"), text, sizeof text) == 0) {
        double stability = read_statistic(text, "\nstability ");

        instance->execs = larger(instance->execs, (int64_t)read_statistic(text, "\nexecs_done "));
        run->edges = larger(run->edges, (int64_t)read_statistic(text, "\nedges_found "));
        if (run->stability == 0 || stability < run->stability)
            run->stability = stability;
    }
    strings_add_all(arena, &instance->crashes,
                    corpus_list(arena, path_from(arena, folder, "crashes")));
    strings_add_all(arena, &instance->stalls,
                    corpus_list(arena, path_from(arena, folder, "hangs")));
}

static int share(struct fuzz_run *run)
{
    AUTO_ARENA struct arena arena = {0};
    struct strings found = {0};
    size_t too_large = 0;

    for (size_t i = 0; i < run->instance_count; i++) {
        struct strings entries =
            corpus_list(&arena, path_from(&arena, engine_folder(&run->instances[i]), "queue"));

        STRINGS_EACH (entry, entries)
            if (!strstr(path_name(entry), "orig:"))
                strings_add(&arena, &found, entry);
    }
    return corpus_add_files(run->harness->inputs, found, &too_large);
}

static struct process_request request_pruning(struct fuzz_instance *instance, const char *into)
{
    const struct fuzz_run *run = instance->run;
    struct arena *arena = run->campaign->arena;
    struct process_request request = {.environment = strings_split(arena, SETTINGS, " ")};

    strings_add(arena, &request.environment, "AFL_ALLOW_TMP=1");
    strings_add(arena, &request.command, "afl-cmin");
    add_option(arena, &request.command, "-i", run->harness->inputs);
    add_option(arena, &request.command, "-o", into);
    add_program(arena, &request.command, run->harness);
    return request;
}

const struct engine engine_afl = {obstacle, request_for, read_line,       look,
                                  collect,  share,       request_pruning, SIGINT};
