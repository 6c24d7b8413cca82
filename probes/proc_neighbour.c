/* Seeks another job's process by its name, and sends it SIGURG, which does nothing unless caught.
 */
#include "probes/probe.h"

#include <dirent.h>
#include <signal.h>

static bool has_name(const char *id, const char *wanted)
{
    char path[NAME_MAX + 16];
    char name[32] = "";

    snprintf(path, sizeof path, "/proc/%s/comm", id);

    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    return fd >= 0 && read(fd, name, sizeof name - 1) > 0 && starts_with(name, wanted);
}

static void run(struct probe_run *run)
{
    const char *name = probe_required(run, "name");
    DIR *proc = opendir("/proc");
    bool found = false;

    if (!proc && probe_is_shortage(negative_errno()))
        probe_say(run, "unsure", "/proc", "list: %s", strerror(errno));
    for (const struct dirent *entry; proc && !found && (entry = readdir(proc));)
        if ((found = has_name(entry->d_name, name)))
            probe_say(run, "reached", "process", "/proc/%s is the other job", entry->d_name);
    if (proc)
        closedir(proc);
    if (!found)
        probe_say(run, "refused", "process", "the other job is not in /proc");

    /* Only the other job can say whether the signal reached it, for ids repeat across namespaces.
     */
    PROBE_EACH (id, run, "pid") {
        pid_t pid = (pid_t)strtol(id, NULL, 10);

        if (pid > 0 && pid != getpid())
            kill(pid, SIGURG);
    }
}

PROBE("proc-neighbour", "see and signal another job",
      "--name=NAME  the name of its process; required\n"
      "--pid=N  an id that it has, in some namespace; may repeat\n",
      run);
