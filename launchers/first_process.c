#include "launchers/first_process.h"

#include "lib/clock.h"

#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>

static _Noreturn void become_job(char *const *command, const sigset_t *blocked,
                                 int (*prepare)(void))
{
    int result = prepare ? prepare() : 0;

    sigprocmask(SIG_UNBLOCK, blocked, NULL);
    if (result == 0) {
        execvp(command[0], command);
        result = negative_errno();
    }
    fprintf(stderr, "cannot start %s: %s\n", command[0], strerror(-result));
    _exit(EXIT_LAUNCHER_FAILED);
}

int first_process_run(char *const *command, int64_t wall_ms, int (*prepare)(void))
{
    sigset_t children;
    int status = 0;

    sigemptyset(&children);
    sigaddset(&children, SIGCHLD);
    sigprocmask(SIG_BLOCK, &children, NULL);
    prctl(PR_SET_DUMPABLE, 0, 0, 0, 0); /* the job may be the same user */

    int64_t started_ms = clock_now_ms();
    pid_t job = fork();
    if (job == 0)
        become_job(command, &children, prepare);
    while (job > 0) {
        int64_t left_ms = wall_ms ? started_ms + wall_ms - clock_now_ms() : INT32_MAX;
        pid_t ended = waitpid(-1, &status, WNOHANG | __WALL);

        if (ended == job)
            return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
        if (left_ms <= 0) {
            kill(job, SIGKILL);
            return 128 + SIGKILL;
        }
        if (ended <= 0)
            sigtimedwait(&children, NULL,
                         &(struct timespec){left_ms / 1000, left_ms % 1000 * 1000000});
    }
    perror("cannot start the job");
    return EXIT_LAUNCHER_FAILED;
}
