/*
 * job-init MILLISECONDS COMMAND...: the first process of a hardened container. A job that is itself
 * process 1 ignores most signals and reaps no orphan. This one also keeps the deadline (0 for
 * none), counted from the job's start, and nothing in the container can signal it.
 */
#include "launchers/first_process.h"

#include <stdio.h>

/* The kernel may schedule a session as a group, whose priority any member can lower. */
static int leave_session(void)
{
    return setsid() < 0 ? negative_errno() : 0;
}

int main(int count, char **arguments)
{
    char *end = NULL;
    int64_t wall_ms = count > 2 ? strtoll(arguments[1], &end, 10) : -1;

    if (wall_ms < 0 || *end) {
        fputs("usage: job-init MILLISECONDS COMMAND...\n", stderr);
        return EXIT_LAUNCHER_FAILED;
    }
    return first_process_run(arguments + 2, wall_ms, leave_session);
}
