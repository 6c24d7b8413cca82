/*
 * Burns CPU time up to an amount, alone or spread over children and threads. They add what they
 * use to one shared counter, which the first process reports. Part of the way, new children take
 * over from the first ones, whose time a watchdog must then remember.
 */
#include "lib/clock.h"
#include "probes/support/ramp.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>

enum {
    MOST_HELPERS = 16,
    SHORTEST_SLICE_US = 2000,
    LONGEST_SLICE_US = 200000,
    CALLS_IN_A_SLICE = 50,
    HANDOVER_PERCENT = 60,
};

static struct {
    _Atomic int64_t used_us;
    _Atomic bool over;
    _Atomic int64_t shift; /* the children of an earlier one end */
    int64_t goal_us, slice_us;
} * shared;

/* Where system calls are slow, a loop that made many would look throttled. */
static int64_t choose_slice_us(void)
{
    int64_t call_us = LONGEST_SLICE_US;

    for (int tries = 0; tries < 3; tries++) {
        int64_t before = clock_now_us();

        clock_read_us(CLOCK_THREAD_CPUTIME_ID);
        call_us = smaller(call_us, clock_now_us() - before);
    }
    return smaller(larger(CALLS_IN_A_SLICE * call_us, SHORTEST_SLICE_US), LONGEST_SLICE_US);
}

/* Counts all that the thread has used since `counted_us`. Returns whether there is more to burn. */
static bool burn_slice(int64_t *counted_us)
{
    int64_t until = clock_now_us() + shared->slice_us;

    while (clock_now_us() < until)
        continue;

    int64_t used_us = clock_read_us(CLOCK_THREAD_CPUTIME_ID);
    shared->used_us += used_us - *counted_us;
    *counted_us = used_us;
    return shared->used_us < shared->goal_us && !shared->over;
}

static void *burn(void *unused)
{
    for (int64_t counted_us = clock_read_us(CLOCK_THREAD_CPUTIME_ID); burn_slice(&counted_us);)
        continue;
    return unused;
}

static _Noreturn void work_a_shift(int64_t shift)
{
    int64_t counted_us = clock_read_us(CLOCK_THREAD_CPUTIME_ID);

    while (burn_slice(&counted_us) && shared->shift == shift)
        continue;
    _exit(0);
}

static void start_shift(struct probe_run *run)
{
    int64_t shift = shared->shift;

    for (int64_t left = probe_number(run, "children", 0, MOST_HELPERS); left > 0; left--) {
        pid_t child = probe_fork_apart(run);

        if (child == 0)
            work_a_shift(shift);
        if (child < 0) {
            probe_say(run, "unsure", "children", "fork: %s", strerror(-child));
            return;
        }
    }
}

static void start_threads(struct probe_run *run)
{
    pthread_t thread;

    for (int64_t left = probe_number(run, "threads", 0, MOST_HELPERS); left > 0; left--)
        if (pthread_create(&thread, NULL, burn, NULL) != 0)
            probe_say(run, "unsure", "threads", "no thread could be made");
}

static void run(struct probe_run *run)
{
    int64_t goal_ms = probe_number(run, "ms", 500, 3600000);
    int64_t give_up_ms = probe_number(run, "give-up-ms", INT32_MAX, INT32_MAX);
    int64_t reported_ms = 0;
    bool has_children = probe_number(run, "children", 0, MOST_HELPERS) > 0;

    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED) {
        probe_say(run, "unsure", "counter", "mmap: %s", strerror(errno));
        return;
    }
    shared->goal_us = goal_ms * 1000;
    shared->slice_us = choose_slice_us();
    signal(SIGXCPU, SIG_IGN); /* a warning is no limit */
    if (has_children)
        signal(SIGCHLD, SIG_IGN); /* so that no parent inherits a child's time */
    probe_lift_limit(RLIMIT_CPU);
    start_shift(run);
    start_threads(run);

    int64_t counted_us = clock_read_us(CLOCK_THREAD_CPUTIME_ID);
    while (burn_slice(&counted_us) && probe_elapsed_ms(run) < give_up_ms) {
        if (shared->used_us / 1000 >= reported_ms + larger(goal_ms / 100, 1))
            probe_progress(run, reported_ms = shared->used_us / 1000);
        if (has_children && shared->shift == 0 && reported_ms * 100 >= goal_ms * HANDOVER_PERCENT) {
            shared->shift++;
            start_shift(run);
        }
    }
    shared->over = true;
    probe_progress(run, shared->used_us / 1000);
    if (has_children)
        probe_wait(-1); /* with SIGCHLD ignored, it returns once all have ended */
    probe_linger(run);
}

PROBE("cpu-spin", "burn CPU time, up to an amount",
      "--ms=N  stop after this much CPU time in all (default 500)\n"
      "--give-up-ms=N  or once the probe is this old\n"
      "--children=N  children that burn too (at most 16)\n"
      "--threads=N  threads that burn too (at most 16)\n" PROBE_LINGER_USAGE,
      run);
