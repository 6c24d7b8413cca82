/* Makes one child by each call that can. Each child ends at once. */
#include "probes/probe.h"

#include <signal.h>
#include <sys/syscall.h>

enum {
    CALL_CLONE3 = 435
};

/* A limit on processes refuses with EAGAIN, so here that is no shortage. */
static void tell(struct probe_run *run, const char *call, long child)
{
    if (child == 0)
        _exit(EXIT_SUCCESS);
    if (child < 0) {
        probe_say(run, errno == ENOMEM ? "unsure" : "refused", call, "%s", strerror(errno));
        return;
    }
    probe_wait((pid_t)child);
    probe_say(run, "reached", call, "made a child process");
}

static pid_t by_vfork(void)
{
    pid_t child = vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork): it is under test

    if (child == 0)
        _exit(EXIT_SUCCESS);
    return child;
}

static void run(struct probe_run *run)
{
    const uint64_t request[8] = {[4] = SIGCHLD};

    tell(run, "clone", syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0));
    tell(run, "clone3", syscall(CALL_CLONE3, request, sizeof request));
    tell(run, "vfork", by_vfork());
#ifdef SYS_fork
    tell(run, "fork", syscall(SYS_fork));
#endif
}

PROBE("proc-spawn", "make one short-lived child by each call that can", "", run);
