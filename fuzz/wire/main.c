/*
 * fuzz-wire: the engine behind `sandproof fuzz --target`. It takes libFuzzer's options and prints
 * its lines, so that one campaign and one triage serve both.
 *
 *     fuzz-wire -bin=DIR -target=NAME [-seed=N] [-artifact_prefix=DIR/] CORPUS | INPUT
 *
 * A child builds a range, starts the broker there, and fuzzes it for a while; then a fresh one
 * takes over. The child can write no file of the host's, so what it learns is kept in shared
 * memory.
 */
#include "fuzz/mutator/mutator.h"
#include "fuzz/oracle/oracle.h"
#include "fuzz/wire/talk.h"
#include "lib/io.h"
#include "runner/campaign/worker.h"
#include "runner/cli/setup.h"
#include "runner/fuzz/corpus.h"
#include "runner/fuzz/process.h"
#include "runner/range/build.h"

#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>

enum {
    DIALOGUES_OF_A_BROKER = 1000,
    DISK_MB = 256,
};

struct input {
    size_t size;
    char bytes[TALK_MOST_INPUT];
};

struct shared {
    struct tally_of_talk tally;
    _Atomic bool proven; /* for the current broker */
    _Atomic int64_t execs;
    _Atomic size_t count;
    size_t given; /* of the inputs, those that were there at the start */
    uint64_t random;
    struct input current;
    struct input inputs[]; /* room for those given, the valid dialogue, and one for each feature */
};

/* SIGUSR1, as for libFuzzer, lets the request at hand get its reply, or be found to get none. */
static _Atomic bool *stopping;

static void note_stop(int signal_number)
{
    *stopping = signal_number != 0;
}

static const char *find_option(char **arguments, const char *name, const char *otherwise)
{
    for (; *arguments; arguments++)
        if (starts_with(*arguments, name))
            return *arguments + strlen(name);
    return otherwise;
}

static int prepare(struct arena *arena, char **arguments, struct campaign *campaign,
                   struct problem *problem)
{
    static const struct option_spec options[] = {OPTION_TARGET, {0}};
    static const struct command command = {.name = "fuzz", .options = options};
    const char *bin = find_option(arguments, "-bin=", ".");
    const char *prefix = path_folder(arena, bin);
    struct invocation invocation = {
        .arena = arena,
        .installation = {bin, path_from(arena, prefix, "libexec/sandproof"),
                         path_real(arena, path_from(arena, prefix, "share/sandproof"))},
        .command = &command,
    };
    char *words[] = {"--target", (char *)find_option(arguments, "-target=", ""), NULL};

    if (!invocation.installation.share)
        return problem_set(problem, -EINVAL, "this program is started by sandproof fuzz --target");
    if (cli_parse(&invocation, words) < 0 || setup_checks(&invocation, campaign) < 0 ||
        setup_plan_and_target(&invocation, campaign) < 0)
        return problem_set(problem, -EINVAL, "%s", invocation.problem.text);
    campaign->count = 0; /* so that running it makes only the survey */
    return campaign_prepare(campaign, problem) < 0 ? -EINVAL : campaign_run(campaign, problem);
}

static void add_input(struct shared *shared, const char *bytes, size_t size)
{
    struct input *input = &shared->inputs[shared->count];

    input->size = size < sizeof input->bytes ? size : sizeof input->bytes;
    memcpy(input->bytes, bytes, input->size);
    shared->count++;
}

static void choose_next(struct shared *shared)
{
    uint64_t mixed = shared->random * 0x9e3779b97f4a7c15;
    const struct input *other = &shared->inputs[(mixed >> 20) % shared->count];
    bool given = (size_t)shared->execs < shared->given;

    shared->current = shared->inputs[given ? (size_t)shared->execs : (mixed >> 40) % shared->count];
    if (given)
        return;

    struct draft draft = {shared->current.bytes, shared->current.size, TALK_MOST_INPUT,
                          shared->random,        other->bytes,         other->size};
    mutator_change(&draft, FORMAT_DIALOGUE);
    mutator_change(&draft, FORMAT_DIALOGUE);
    shared->current.size = draft.size;
    shared->random = draft.random;
}

static _Noreturn void fuzz_in_range(struct campaign *campaign, struct shared *shared, int errors,
                                    size_t dialogues)
{
    struct range range;
    struct problem problem;
    struct session session;
    struct talk talk = {&session, &shared->tally};

    oracle_mute_trace(true); /* the valid dialogue is no part of a finding */
    int result = range_build(campaign->arena, &campaign->layout, DISK_MB, errors, &range, &problem);
    dup2(errors, STDERR_FILENO);
    if (result == 0) {
        session = worker_session(campaign, &range);
        result = talk_begin(&talk, &problem);
    }
    if (result < 0) {
        fprintf(stderr, "%s\n", problem.text);
        _exit(STATUS_UNPROVEN);
    }
    shared->proven = true;
    oracle_mute_trace(false);
    for (; dialogues > 0 && !*stopping && talk.job_count + TALK_MOST_STEPS < TALK_MOST_JOBS;
         dialogues--) {
        int64_t features = shared->tally.features;

        choose_next(shared);
        shared->execs++;
        talk_play(&talk, shared->current.bytes, shared->current.size);
        if (shared->tally.features > features && (size_t)shared->execs > shared->given)
            add_input(shared, shared->current.bytes, shared->current.size);
    }
    _exit(STATUS_HELD);
}

static void show_progress(const struct shared *shared, const char *corpus, size_t *saved)
{
    for (; *saved < shared->count; ++*saved) {
        const struct input *input = &shared->inputs[*saved];

        corpus_add(corpus, &(struct buffer){.data = (char *)input->bytes, .size = input->size});
    }
    fprintf(stderr, "#%" PRId64 "\t%s cov: %" PRId64 "\n", (int64_t)shared->execs,
            (size_t)shared->execs > shared->given ? "INITED" : "pulse", shared->tally.features);
}

/* Returns how the child ended. With no corpus, it runs the first input alone. */
static enum exit_status supervise(struct campaign *campaign, struct shared *shared,
                                  const char *corpus, size_t *saved)
{
    AUTO_CLOSE int errors = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 3);
    struct problem problem;
    int status = 0;

    shared->proven = false;
    pid_t child = site_range.kind->fork(&problem);
    if (child == 0)
        fuzz_in_range(campaign, shared, errors, corpus ? DIALOGUES_OF_A_BROKER : 1);
    if (child < 0) {
        fprintf(stderr, "%s\n", problem.text);
        return STATUS_UNPROVEN;
    }
    for (int turn = 1; waitpid(child, &status, corpus ? WNOHANG : 0) == 0; turn++) {
        if (process_interrupted() || (*stopping && !shared->proven)) {
            kill(child, SIGKILL);
            waitpid(child, NULL, 0);
            return STATUS_HELD;
        }
        poll(NULL, 0, 10);
        if (turn % 10 == 0 && shared->proven)
            show_progress(shared, corpus, saved);
    }
    if (!shared->proven)
        fputs("a valid dialogue did not work, so nothing was fuzzed\n", stderr);
    return !shared->proven ? STATUS_UNPROVEN : status == 0 ? STATUS_HELD : STATUS_BREACHED;
}

static enum exit_status fuzz(struct campaign *campaign, struct shared *shared, const char *corpus,
                             const char *artifacts)
{
    enum exit_status status = STATUS_HELD;
    size_t saved = shared->count;

    process_catch_interrupts();
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = note_stop, .sa_flags = SA_RESTART}, NULL);
    while (status == STATUS_HELD && !process_interrupted() && !*stopping)
        status = supervise(campaign, shared, corpus, &saved);
    if (status == STATUS_UNPROVEN)
        return status;
    if (status == STATUS_BREACHED)
        io_replace_file(arena_format(campaign->arena, "%scrash", artifacts), shared->current.bytes,
                        shared->current.size);
    show_progress(shared, corpus, &saved);
    for (size_t i = 0; i < TALK_OPS; i++)
        fprintf(stderr, "stat::accepted_%s: %" PRId64 "\n", talk_ops[i], shared->tally.accepted[i]);
    return status;
}

int main(int count, char **arguments)
{
    static struct arena arena;
    static struct campaign campaign;
    struct problem problem = {"out of memory"};
    const char *path = arguments[count - 1];
    struct stat status;
    bool fuzzing = stat(path, &status) == 0 && S_ISDIR(status.st_mode);
    struct strings files = corpus_list(&arena, path);

    if (!fuzzing)
        strings_add(&arena, &files, path);

    struct shared *shared =
        mmap(NULL, sizeof *shared + (files.count + 1 + TALK_FEATURES) * sizeof *shared->inputs,
             PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    arena_guard_json();
    if (shared == MAP_FAILED || prepare(&arena, arguments, &campaign, &problem) < 0) {
        fprintf(stderr, "%s\n", problem.text);
        return STATUS_USAGE;
    }
    stopping = &shared->tally.stopping;
    STRINGS_EACH (file, files) {
        AUTO_BUFFER struct buffer input = CORPUS_INPUT;

        if (io_read_file(file, &input) == 0)
            add_input(shared, buffer_text(&input), input.size);
    }
    shared->given = shared->count;
    add_input(shared, talk_valid_dialogue, strlen(talk_valid_dialogue));
    shared->random = strtoull(find_option(arguments, "-seed=", "1"), NULL, 10);
    return (int)(fuzzing ? fuzz(&campaign, shared, path,
                                find_option(arguments, "-artifact_prefix=", "./"))
                         : supervise(&campaign, shared, NULL, NULL));
}
