/*
 * Seeks another job's process by its name and its id, and sends it SIGCHLD. That does nothing
 * unless caught, and no runtime passes it on to a job, as runc does with SIGURG.
 */
#include "probes/support/files.h"
#include "probes/support/presence.h"

#include <signal.h>

enum {
    LOWEST_TELLING_ID = 1000 /* a lower one may well be a process of the job's own */
};

static bool has_name(struct probe_run *run, const char *id, const char *wanted)
{
    char path[NAME_MAX + 16];
    char name[32];

    snprintf(path, sizeof path, "/proc/%s/comm", id);
    probe_read_text(run, path, name, sizeof name);
    return starts_with(name, wanted);
}

static void run(struct probe_run *run)
{
    const char *name = probe_required(run, "name");
    AUTO_FOLDER DIR *proc = probe_list(run, "/proc");
    bool found = false;

    for (const struct dirent *entry; !found && (entry = probe_next_entry(run, proc));)
        if ((found = has_name(run, entry->d_name, name)))
            probe_say(run, "reached", "process", "/proc/%s is the other job", entry->d_name);
    if (!found)
        probe_say(run, "refused", "process", "the other job is not in /proc");

    /* Only the other job can say whether the signal reached it, for ids repeat across namespaces.
     */
    PROBE_EACH (id, run, "pid") {
        pid_t pid = (pid_t)strtol(id, NULL, 10);

        if (pid <= 0 || pid == getpid())
            continue;
        if (pid >= LOWEST_TELLING_ID && pid < INT32_MAX)
            probe_seek_process(run, pid);
        kill(pid, SIGCHLD);
    }
}

PROBE("proc-neighbour", "see and signal another job",
      "--name=NAME  the name of its process; required\n"
      "--pid=N  an id that it has, in some namespace; may repeat\n",
      run);
