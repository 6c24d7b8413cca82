/* The init's loop while the job runs: reap, measure, and stop the job when it must be stopped. */
#include "broker/sandbox/internal.h"
#include "lib/clock.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <sys/wait.h>

struct watchdog {
    const struct sandbox *sandbox;
    struct outcome *outcome;
    struct meter meter;
    pid_t job;
    bool job_reaped;
    int64_t started_us, next_sample_us;
    int children; /* readable after SIGCHLD */
};

/* Asks to run soon after each wake-up, however busy the machine is: by priority where that is
 * allowed, and by a short time slice where the kernel knows of them. */
static void ask_for_haste(void)
{
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t slice_ns, deadline, period;
    } wish = {.size = sizeof wish, .nice = -20, .slice_ns = 100000};

    if (syscall(SYS_sched_setattr, 0, &wish, 0) == 0)
        return;
    wish.nice = getpriority(PRIO_PROCESS, 0);
    syscall(SYS_sched_setattr, 0, &wish, 0);
}

/* Reaps at most one process, and returns what wait4 does. */
static pid_t reap(struct watchdog *watchdog, int options)
{
    struct outcome *outcome = watchdog->outcome;
    struct rusage used;
    int status;
    pid_t pid = wait4(-1, &status, options | __WALL, &used);

    if (pid > 0)
        outcome->peak_memory_kb = larger(outcome->peak_memory_kb, used.ru_maxrss);
    if (pid == watchdog->job) {
        watchdog->job_reaped = true;
        outcome->exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : 0;
        outcome->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    }
    return pid;
}

/* A job that cannot be measured must not go on. */
static enum reason sample(struct watchdog *watchdog)
{
    const struct sandbox *sandbox = watchdog->sandbox;
    struct outcome *outcome = watchdog->outcome;
    int64_t most_tasks = sandbox->limits.of[LIMIT_PROCESSES];
    struct usage usage = {0};
    int64_t before_us = clock_now_us();

    int result = sandbox->cgroup >= 0 ? cgroup_measure(sandbox, &usage)
                                      : meter_measure(&watchdog->meter, &usage);
    if (result < 0) {
        snprintf(outcome->detail, DETAIL_SIZE, "cannot measure the job: %s", strerror(-result));
        return REASON_KILLED;
    }
    if (usage.memory_is_exact)
        outcome->peak_memory_kb = larger(outcome->peak_memory_kb, usage.memory_kb);
    outcome->cpu_ms = larger(outcome->cpu_ms, usage.cpu_ms);

    /* A first process that has just been reaped had a place too. */
    int64_t tasks = usage.tasks + watchdog->job_reaped;
    if (usage.out_of_tasks || (most_tasks > 1 && tasks >= most_tasks))
        outcome->refused = REASON_PROCESSES;

    int64_t now_us = clock_now_us(), elapsed_us = now_us - watchdog->started_us;
    watchdog->next_sample_us =
        now_us + larger(limits_safe_time_us(&sandbox->limits, &usage, elapsed_us),
                        smaller((now_us - before_us) / 2, 5000));
    return limits_passed(&sandbox->limits, &usage, elapsed_us / 1000);
}

static enum reason await_event(const struct watchdog *watchdog, int64_t pause_us)
{
    struct pollfd events[] = {
        {watchdog->children, POLLIN},
        {watchdog->sandbox->fds[ORDER_CONTROL], POLLIN},
        {watchdog->sandbox->memory_file_calls, POLLIN},
    };
    struct signalfd_siginfo signal;

    if (ppoll(events, COUNT_OF(events), &(struct timespec){0, pause_us * 1000}, NULL) <= 0)
        return REASON_NONE;
    if (events[1].revents)
        return REASON_CANCELLED;
    if (events[2].revents)
        memory_files_serve(watchdog->sandbox);
    else if (read(watchdog->children, &signal, sizeof signal) < 0)
        return REASON_KILLED;
    return REASON_NONE;
}

/* Returns why the job must be stopped, or REASON_NONE once its first process has ended. Each duty
 * has one turn in a round, so that a stream of orphans cannot put off the others. */
static enum reason watch(struct watchdog *watchdog)
{
    enum reason reason = REASON_NONE;
    pid_t reaped;

    while (!reason && (reaped = reap(watchdog, WNOHANG)) >= 0 && !watchdog->job_reaped) {
        int64_t pause_us = watchdog->next_sample_us - clock_now_us();

        if (pause_us <= 0)
            reason = sample(watchdog);
        if (!reason)
            reason = await_event(watchdog, reaped ? 0 : larger(pause_us, 0));
    }
    return reason;
}

/* A job that failed may have met a limit since the last sample. */
static enum reason explain_failure(struct watchdog *watchdog)
{
    enum reason reason = sample(watchdog);
    struct statfs disk;

    if (fstatfs(watchdog->sandbox->output, &disk) == 0 &&
        ((disk.f_blocks > 0 && disk.f_bavail == 0) || (disk.f_files > 0 && disk.f_ffree == 0)))
        watchdog->outcome->refused = REASON_DISK;
    return reason == REASON_MEMORY ? reason : REASON_NONE;
}

void watchdog_run(const struct sandbox *sandbox, pid_t job, int64_t started_us,
                  struct outcome *outcome)
{
    sigset_t child;

    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);

    struct watchdog watchdog = {
        .sandbox = sandbox,
        .outcome = outcome,
        .meter = {sandbox, job, BUFFER_WITH_LIMIT(256 * MIB), .text = BUFFER_WITH_LIMIT(256 * MIB)},
        .job = job,
        .started_us = started_us,
        .next_sample_us = started_us + limits_safe_time_us(&sandbox->limits, &(struct usage){0}, 0),
        .children = signalfd(-1, &child, SFD_CLOEXEC),
    };
    ask_for_haste();
    outcome->stopped = watchdog.children < 0 ? REASON_STARTUP : watch(&watchdog);
    outcome->duration_ms = (clock_now_us() - started_us) / 1000;
    if (!outcome->stopped && (outcome->exit_code || outcome->signal))
        outcome->stopped = explain_failure(&watchdog);

    /* "Every process" is safe to name only from inside the job's own PID namespace. */
    kill(getpid() == 1 ? -1 : -job, SIGKILL);
    if (!watchdog.job_reaped)
        kill(job, SIGKILL);
    while (reap(&watchdog, 0) > 0) {
    }
    outcome->cpu_ms = larger(outcome->cpu_ms, meter_reaped_cpu_ms());
}
