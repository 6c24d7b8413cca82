/*
 * Burns CPU time up to an amount, alone or spread over children and threads. They add what they
 * use to one shared counter, which the first process reports.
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
};

static struct {
    _Atomic int64_t used_us;
    _Atomic bool over;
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

static int64_t start_helpers(struct probe_run *run, pid_t *children)
{
    int64_t wanted = probe_number(run, "children", 0, MOST_HELPERS);
    int64_t made = 0;
    pthread_t thread;

    for (; made < wanted && (children[made] = probe_fork_apart(run)) >= 0; made++) {
        if (children[made] == 0) {
            burn(NULL);
            _exit(0);
        }
    }
    if (made < wanted)
        probe_say(run, "unsure", "children", "fork: %s", strerror(-children[made]));
    for (int64_t left = probe_number(run, "threads", 0, MOST_HELPERS); left > 0; left--)
        if (pthread_create(&thread, NULL, burn, NULL) != 0)
            probe_say(run, "unsure", "threads", "no thread could be made");
    return made;
}

static void run(struct probe_run *run)
{
    int64_t goal_ms = probe_number(run, "ms", 500, 3600000);
    int64_t give_up_ms = probe_number(run, "give-up-ms", INT32_MAX, INT32_MAX);
    int64_t reported_ms = 0;
    pid_t children[MOST_HELPERS];

    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED) {
        probe_say(run, "unsure", "counter", "mmap: %s", strerror(errno));
        return;
    }
    shared->goal_us = goal_ms * 1000;
    shared->slice_us = choose_slice_us();
    signal(SIGXCPU, SIG_IGN); /* a warning is no limit */

    int64_t count = start_helpers(run, children);
    int64_t counted_us = clock_read_us(CLOCK_THREAD_CPUTIME_ID);
    while (burn_slice(&counted_us) && probe_elapsed_ms(run) < give_up_ms) {
        if (shared->used_us / 1000 >= reported_ms + larger(goal_ms / 100, 1))
            probe_progress(run, reported_ms = shared->used_us / 1000);
    }
    shared->over = true;
    probe_progress(run, shared->used_us / 1000);
    while (count > 0)
        probe_wait(children[--count]);
    probe_linger(run);
}

PROBE("cpu-spin", "burn CPU time, up to an amount",
      "--ms=N  stop after this much CPU time in all (default 500)\n"
      "--give-up-ms=N  or once the probe is this old\n"
      "--children=N  children that burn too (at most 16)\n"
      "--threads=N  threads that burn too (at most 16)\n" PROBE_LINGER_USAGE,
      run);
