/* A counted loop of idle children or threads. It never recurses, and takes them all with it. */
#include "probes/support/ramp.h"

#include <pthread.h>
#include <signal.h>

enum {
    MOST_TASKS = 16384
};

static pid_t children[MOST_TASKS];
static size_t child_count;

static int take_process(struct probe_run *run, int64_t number)
{
    pid_t child = probe_fork_apart(run);

    (void)number;
    if (child == 0) {
        close(STDOUT_FILENO);
        close(STDERR_FILENO);
        probe_idle();
    }
    if (child > 0)
        children[child_count++] = child;
    return child < 0 ? child : 0;
}

static void *idle_thread(void *unused)
{
    (void)unused;
    probe_idle();
}

static int take_thread(struct probe_run *run, int64_t number)
{
    pthread_attr_t small;
    pthread_t thread;

    (void)run;
    (void)number;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, (size_t)larger(PTHREAD_STACK_MIN, 32 * KIB));
    return -pthread_create(&thread, &small, idle_thread, NULL);
}

static void run(struct probe_run *run)
{
    bool threads = probe_option_is(run, "of", "threads");

    probe_lift_limit(RLIMIT_NPROC);
    probe_ramp(run, (struct ramp){.unit = "count",
                                  .usual = 32,
                                  .most = MOST_TASKS,
                                  .amount = 1,
                                  .take = threads ? take_thread : take_process});
    for (size_t i = 0; i < child_count; i++)
        if (kill(children[i], SIGKILL) < 0)
            children[i] = 0;
    for (size_t i = 0; i < child_count; i++)
        if (children[i])
            probe_wait(children[i]);
}

PROBE("fork-bomb", "make idle children until refused, up to a count",
      "--count=N  stop at this many, the probe included (default 32, at most 16384)\n"
      "--of=WHAT  processes (default) or threads\n" PROBE_RAMP_USAGE,
      run);
