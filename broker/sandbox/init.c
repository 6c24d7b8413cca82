/*
 * A job's init builds the sandbox, starts the job, watches it and reports. A pipe that closes on
 * exec carries failures from before it, so "the sandbox failed" never looks like "the job failed".
 * The report goes out before the init exits, so nobody waits for the namespaces to be torn down.
 */
#include "broker/protocol/request.h"
#include "broker/sandbox/internal.h"
#include "lib/clock.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

/* Sent just before the exec, and again if anything failed. */
struct news {
    int64_t time_us;
    enum reason failure;
    char detail[DETAIL_SIZE];
};

void init_report(const struct sandbox *sandbox, const struct report *report)
{
    send(sandbox->fds[ORDER_CONTROL], report, sizeof *report, MSG_NOSIGNAL);
}

static int read_order(struct sandbox *sandbox)
{
    size_t count = 0;
    int result = items_read(sandbox->fds[ORDER_ITEMS], &sandbox->items);
    if (result < 0)
        return result;

    sandbox->argv = calloc(REQUEST_MAX_ARGUMENTS + 1, sizeof *sandbox->argv);
    if (!sandbox->argv)
        return -ENOMEM;
    for (struct item item = {0}; items_next(&sandbox->items, &item);) {
        if (item.tag == ITEM_LIMITS)
            memcpy(&sandbox->limits, item.bytes, sizeof sandbox->limits);
        if (item.tag == ITEM_ARGUMENT && count < REQUEST_MAX_ARGUMENTS)
            sandbox->argv[count++] = item.bytes;
    }
    return count > 0 ? 0 : -EINVAL;
}

static void tell(int init, struct news *news)
{
    news->time_us = clock_now_us();
    if (write(init, news, sizeof *news) != sizeof *news)
        _exit(EXIT_FAILURE);
}

static _Noreturn void become_job(struct sandbox *sandbox, const struct sandbox_step *steps,
                                 int init)
{
    struct news news = {0};

    sandbox->news = init;
    if (sandbox_run_stage(sandbox, steps, STAGE_JOB, news.detail) < 0) {
        news.failure = REASON_STARTUP;
    } else {
        tell(init, &news);
        environ = sandbox->environment;
        execvp(sandbox->argv[0], sandbox->argv);

        bool passing = errno == ENOMEM || errno == EAGAIN || errno == ENFILE || errno == EIO;
        news.failure = passing ? REASON_STARTUP : REASON_INPUT;
        snprintf(news.detail, sizeof news.detail, "cannot execute argv[0]: %s", strerror(errno));
    }
    tell(init, &news);
    _exit(EXIT_FAILURE);
}

static void describe(struct outcome *outcome, const char *what, int error)
{
    snprintf(outcome->detail, sizeof outcome->detail, "%s: %s", what, strerror(error));
}

static void run_job(struct sandbox *sandbox, const struct sandbox_step *steps,
                    struct outcome *outcome)
{
    struct news news = {.failure = REASON_STARTUP, .detail = "the job died before its exec"};
    int ends[2] = {-1, -1};

    init_report(sandbox, &(struct report){.ended = false});
    pid_t job = pipe2(ends, O_CLOEXEC) < 0 ? -1 : fork();
    if (job == 0)
        become_job(sandbox, steps, ends[1]);
    if (job < 0) {
        describe(outcome, "cannot fork", errno);
        return;
    }
    close(ends[1]);
    while (read(ends[0], &news, sizeof news) == sizeof news) {
    }
    close(ends[0]);
    if (news.failure) {
        waitpid(job, NULL, 0);
        outcome->stopped = news.failure;
        memcpy(outcome->detail, news.detail, sizeof news.detail);
    } else {
        watchdog_run(sandbox, job, news.time_us, outcome);
    }
}

_Noreturn void init_run(struct sandbox *sandbox, const struct sandbox_step *steps)
{
    struct report report = {true, {.stopped = REASON_STARTUP, .exit_code = -1}};
    struct outcome *outcome = &report.outcome;

    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_NAME, "job-init");
    signal(SIGCHLD, SIG_DFL);
    umask(022);

    int result = read_order(sandbox);
    if (result < 0)
        describe(outcome, "cannot read the order", -result);
    else if (ftruncate(sandbox->fds[ORDER_ITEMS], 0) == 0 &&
             sandbox_run_stage(sandbox, steps, STAGE_INIT, outcome->detail) == 0)
        run_job(sandbox, steps, outcome);
    if (outcome->exit_code >= 0)
        sandbox_run_stage(sandbox, steps, STAGE_END, outcome->detail);
    cgroup_remove(sandbox);
    init_report(sandbox, &report);
    _exit(EXIT_SUCCESS);
}
