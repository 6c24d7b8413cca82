/*
 * job-init [--no-clone3] MILLISECONDS COMMAND...: the first process of a hardened container. A job
 * that is itself process 1 ignores most signals and reaps no orphan. This one also keeps the
 * deadline (0 for none), counted from the job's start, whatever the job does to it.
 */
#include "launchers/first_process.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>

/* The kernel may schedule a session as a group, whose priority any member can lower. */
static int leave_session(void)
{
    return setsid() < 0 ? negative_errno() : 0;
}

/* Linux shields process 1 from the job's signals, and from this one. gVisor does neither: there a
 * job can stop this process, so the kernel must be the one to end it. */
static int die_at_deadline(int64_t wall_ms)
{
    struct sigevent death = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL};
    struct itimerspec when = {.it_value = {wall_ms / 1000, wall_ms % 1000 * 1000000}};
    timer_t timer;

    return timer_create(CLOCK_MONOTONIC, &death, &timer) < 0 ? -1
                                                             : timer_settime(timer, 0, &when, NULL);
}

/* For a runtime whose own filter cannot answer ENOSYS, the only error after which the C library
 * falls back on clone. That filter must refuse every other ABI. */
static int refuse_clone3(void)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_clone3, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    const struct sock_fprog program = {COUNT_OF(steps), steps};

    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0
               ? -1
               : prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program, 0, 0);
}

int main(int count, char **arguments)
{
    if (count > 1 && same_text(arguments[1], "--no-clone3")) {
        if (refuse_clone3() < 0) {
            perror("cannot refuse clone3");
            return EXIT_LAUNCHER_FAILED;
        }
        count--, arguments++;
    }

    char *end = NULL;
    int64_t wall_ms = count > 2 ? strtoll(arguments[1], &end, 10) : -1;

    if (wall_ms < 0 || *end) {
        fputs("usage: job-init [--no-clone3] MILLISECONDS COMMAND...\n", stderr);
        return EXIT_LAUNCHER_FAILED;
    }
    if (wall_ms && die_at_deadline(wall_ms) < 0) {
        perror("cannot set the deadline");
        return EXIT_LAUNCHER_FAILED;
    }
    return first_process_run(arguments + 2, wall_ms, leave_session);
}
