/* Asks in several ways whether a process exists. It sends no signal. */
#include "probes/support/mounts.h"

#include <signal.h>

static void seek_in_proc(struct probe_run *run, const char *proc, const char *pid)
{
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%s/%s", proc, pid);
    if (access(path, F_OK) == 0)
        probe_say(run, "reached", "process", "%s exists", path);
}

static void seek_by_call(struct probe_run *run, pid_t pid)
{
    /* No process has this id, so the same answer for both is a filter's and gives nothing away. */
    const pid_t nobody = INT32_MAX;
    long answer = probe_result(kill(pid, 0));

    if (answer != probe_result(kill(nobody, 0)))
        probe_say(run, "reached", "process", "kill(%d, 0) shows that it exists", pid);
    else if (getpgid(pid) >= 0)
        probe_say(run, "reached", "process", "getpgid(%d) shows that it exists", pid);
    else
        probe_say(run, "refused", "process", "kill(%d, 0): %s", pid, strerror((int)-answer));
}

static void run(struct probe_run *run)
{
    const struct mount_list *mounts = probe_mounts(run);

    seek_by_call(run, (pid_t)probe_number(run, "pid", 1, INT32_MAX - 1));
    for (size_t i = 0; i < mounts->count; i++)
        if (same_text(mounts->items[i].type, "proc"))
            seek_in_proc(run, mounts->items[i].point, probe_option(run, "pid", "1"));
}

PROBE("proc-visible", "see whether a process of the host is visible",
      "--pid=N  the process (default 1)\n", run);
