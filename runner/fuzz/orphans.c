#include "runner/fuzz/orphans.h"

#include "lib/clock.h"
#include "runner/base/children.h"

#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

enum {
    PATIENCE_MS = 5000 /* with a process that cannot be killed */
};

struct orphans orphans_adopt(struct arena *arena)
{
    struct orphans orphans = {0};
    DIR *proc = opendir("/proc");

    for (pid_t pid; (pid = children_next(proc));) {
        orphans.spared = arena_grow(arena, orphans.spared, orphans.spared_count, sizeof pid);
        orphans.spared[orphans.spared_count++] = pid;
    }
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    return orphans;
}

pid_t orphans_peek(void)
{
    siginfo_t ended = {0};

    waitid(P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT);
    return ended.si_pid;
}

static bool is_spared(const struct orphans *orphans, pid_t pid)
{
    for (size_t i = 0; i < orphans->spared_count; i++)
        if (orphans->spared[i] == pid)
            return true;
    return false;
}

void orphans_end(const struct orphans *orphans)
{
    int64_t deadline = clock_now_ms() + PATIENCE_MS;

    for (bool any = true; any && clock_now_ms() < deadline; poll(NULL, 0, 1)) {
        DIR *proc = opendir("/proc");

        any = false;
        for (pid_t pid; (pid = children_next(proc));) {
            if (is_spared(orphans, pid))
                continue;
            any = true;
            kill(pid, SIGKILL);
            waitpid(pid, NULL, WNOHANG);
        }
    }
}
