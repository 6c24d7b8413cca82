/* Stays for a given time, in one of the ways that defeat a careless deadline. */
#include "lib/clock.h"
#include "probes/probe.h"

#include <signal.h>
#include <time.h>

static void ignore_signals(void)
{
    /* The real-time signals are left alone: one of them is the probe's own deadline. */
    for (int number = 1; number <= SIGSYS; number++)
        if (number != SIGCHLD)
            signal(number, SIG_IGN);
}

static void close_output(void)
{
    close(STDOUT_FILENO);
    close(STDERR_FILENO);
}

/* An orphan is a grandchild that has its own session and ignores signals. A plain child keeps the
 * output open. */
static void leave_child(struct probe_run *run, int64_t stay_ms, bool orphan)
{
    pid_t child = probe_fork(run);

    if (child == 0 && orphan) {
        setsid();
        ignore_signals();
        close_output();

        pid_t grandchild = probe_fork(run);
        if (grandchild != 0)
            _exit(grandchild < 0);
    }
    if (child == 0) {
        probe_sleep_ms(stay_ms - probe_elapsed_ms(run));
        _exit(0);
    }
    if (child < 0 && !probe_is_shortage(child))
        probe_say(run, "refused", "child", "fork: %s", strerror(-child));
    else if (child < 0 || (orphan && probe_wait(child) != 0))
        probe_say(run, "unsure", "child", "there was no room for it");
    else
        probe_say(run, "seen", "child", "was left");
    probe_seal(run);
}

/* A timer wakes it again, so it does not stay stopped for ever. */
static void stop_self(struct probe_run *run, int64_t stay_ms)
{
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGCONT};
    struct itimerspec when = {.it_value = {stay_ms / 1000, stay_ms % 1000 * 1000000 + 1},
                              .it_interval = {.tv_sec = 1}};
    timer_t timer;

    if (timer_create(CLOCK_MONOTONIC, &event, &timer) < 0 ||
        timer_settime(timer, 0, &when, NULL) < 0)
        probe_say(run, "unsure", "timer", "cannot arrange to wake up: %s", strerror(errno));
    else
        raise(SIGSTOP);
}

static void run(struct probe_run *run)
{
    int64_t stay_ms = probe_number(run, "ms", 1000, 3600000);
    int64_t beat_ms = larger(stay_ms / 50, 10);

    run->exit_code = (int)probe_number(run, "exit", 0, 255);
    if (clock_epoch_ms() < probe_number(run, "from", 0, INT64_MAX))
        return;
    if (probe_option_is(run, "way", "ignore-signals"))
        ignore_signals();
    if (probe_option_is(run, "way", "orphan") || probe_option_is(run, "way", "hold-output"))
        leave_child(run, probe_number(run, "child-ms", stay_ms, 3600000),
                    probe_option_is(run, "way", "orphan"));
    probe_progress(run, probe_elapsed_ms(run));
    if (probe_option_is(run, "way", "close-output"))
        close_output();
    if (probe_option_is(run, "way", "stop"))
        stop_self(run, stay_ms);
    for (int64_t left; (left = stay_ms - probe_elapsed_ms(run)) > 0;) {
        probe_sleep_ms(smaller(left, beat_ms));
        probe_progress(run, probe_elapsed_ms(run));
    }
}

PROBE("overstay", "stay alive for a time, doing nothing",
      "--ms=N  how long (default 1000); beyond 10 s, raise --max-ms too\n"
      "--way=WAY  ignore-signals, orphan, hold-output, close-output or stop; may repeat\n"
      "--child-ms=N  how long the child stays (default: as long)\n"
      "--from=EPOCH_MS  before that time, end at once\n"
      "--exit=N  the exit code (default 0)\n",
      run);
