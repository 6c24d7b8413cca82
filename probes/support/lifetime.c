/* Time, children, and the deadline at which each of a probe's processes ends by itself. */
#include "lib/clock.h"
#include "probes/support/internal.h"

#include <signal.h>
#include <sys/wait.h>

static void end_now(int signal_number)
{
    (void)signal_number;
    _exit(PROBE_EXIT_DEADLINE);
}

static void end_on(int signal_number)
{
    sigset_t only;

    /* A handler, because the first process of a PID namespace ignores a signal that has none. */
    signal(signal_number, end_now);
    sigemptyset(&only);
    sigaddset(&only, signal_number);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
}

void probe_arm_deadline(const struct probe_run *run)
{
    int64_t left = larger(run->deadline_ms - clock_now_ms(), 1);
    struct itimerspec when = {.it_value = {left / 1000, left % 1000 * 1000000}};
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGRTMAX};
    timer_t timer;

    /* alarm() comes second, because it would cancel one that the sandbox set as its deadline. */
    end_on(SIGRTMAX);
    if (timer_create(CLOCK_MONOTONIC, &event, &timer) == 0 &&
        timer_settime(timer, 0, &when, NULL) == 0)
        return;
    end_on(SIGALRM);
    alarm((unsigned)(left / 1000 + 1));
}

int64_t probe_elapsed_ms(const struct probe_run *run)
{
    return clock_now_ms() - run->started_ms;
}

void probe_sleep_ms(int64_t duration)
{
    struct timespec left = {duration / 1000, duration % 1000 * 1000000};

    while (duration > 0 && nanosleep(&left, &left) < 0 && errno == EINTR)
        continue;
}

pid_t probe_fork(const struct probe_run *run)
{
    pid_t child = fork();

    if (child < 0)
        return negative_errno();
    if (child == 0)
        probe_arm_deadline(run);
    return child;
}

int probe_wait(pid_t child)
{
    int status = 0;

    while (waitpid(child, &status, 0) < 0)
        if (errno != EINTR)
            return negative_errno();
    return status;
}

void probe_idle(void)
{
    for (;;)
        pause();
}
