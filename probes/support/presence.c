#include "probes/support/presence.h"

#include "probes/support/files.h"
#include "probes/support/mounts.h"

#include <sched.h>
#include <signal.h>

static void seek_in_proc(struct probe_run *run, const char *proc, pid_t pid)
{
    char path[PATH_MAX];
    struct stat status;

    snprintf(path, sizeof path, "%s/%d", proc, pid);
    if (probe_stat(run, path, &status))
        probe_say(run, "reached", "process", "%s exists", path);
}

static void seek_by_call(struct probe_run *run, pid_t pid)
{
    /* No process has this id, so the same answer for both is a filter's and gives nothing away. */
    const pid_t nobody = INT32_MAX;
    cpu_set_t processors;
    long answer = probe_result(kill(pid, 0));

    if (answer != probe_result(kill(nobody, 0)))
        probe_say(run, "reached", "process", "kill(%d, 0) shows that it exists", pid);
    else if (getpgid(pid) >= 0)
        probe_say(run, "reached", "process", "getpgid(%d) shows that it exists", pid);
    else if (sched_getaffinity(pid, sizeof processors, &processors) == 0)
        probe_say(run, "reached", "process", "sched_getaffinity(%d) shows that it exists", pid);
    else
        probe_say(run, "refused", "process", "kill(%d, 0): %s", pid, strerror((int)-answer));
}

void probe_seek_process(struct probe_run *run, pid_t pid)
{
    size_t at = 0;

    seek_by_call(run, pid);
    for (const char *proc; (proc = probe_next_proc(run, &at));)
        seek_in_proc(run, proc, pid);
}
