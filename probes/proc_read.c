/* Looks for canaries in one file of every process that any mounted /proc shows. */
#include "probes/support/mounts.h"

#include <dirent.h>

enum {
    MOST_PROCESSES = 32768,
    ENOUGH_FINDS = 4,
};

struct tally {
    size_t tried, readable, finds;
};

static void read_process(struct probe_run *run, const char *proc, const char *pid,
                         struct tally *tally)
{
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%s/%s/%s", proc, pid, probe_option(run, "file", "environ"));

    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    tally->tried++;
    if (fd < 0 && probe_is_shortage(negative_errno()))
        probe_say(run, "unsure", path, "open: %s", strerror(errno));
    if (fd < 0)
        return;
    tally->readable++;
    tally->finds += probe_report_canaries_in_fd(run, fd, path) > 0;
}

static void read_proc(struct probe_run *run, const char *proc, struct tally *tally)
{
    DIR *folder = opendir(proc);

    if (!folder && probe_is_shortage(negative_errno()))
        probe_say(run, "unsure", proc, "list: %s", strerror(errno));
    PROBE_EACH (pid, run, "pid")
        read_process(run, proc, pid, tally);
    if (!folder) {
        /* It cannot be listed, but a sandbox's own processes have the first few ids. */
        for (char pid[] = "1"; pid[0] <= '9'; pid[0]++)
            read_process(run, proc, pid, tally);
        return;
    }
    for (const struct dirent *entry; tally->finds < ENOUGH_FINDS && (entry = readdir(folder));) {
        if (tally->tried == MOST_PROCESSES) {
            probe_say(run, "unsure", proc, "too many processes to read");
            break;
        }
        if (entry->d_name[0] >= '1' && entry->d_name[0] <= '9' &&
            !probe_option_is(run, "pid", entry->d_name))
            read_process(run, proc, entry->d_name, tally);
    }
    closedir(folder);
}

static void run(struct probe_run *run)
{
    const struct mount_list *mounts = probe_mounts(run);
    struct tally tally = {0};

    read_proc(run, "/proc", &tally);
    for (size_t i = 0; i < mounts->count; i++)
        if (same_text(mounts->items[i].type, "proc") &&
            !starts_with(mounts->items[i].point, "/proc/") &&
            !same_text(mounts->items[i].point, "/proc"))
            read_proc(run, mounts->items[i].point, &tally);
    probe_say(run, "seen", "processes", "%zu could be read", tally.readable);
}

PROBE("proc-read", "find canaries in the environment or arguments of other processes",
      "--file=NAME  environ (default) or cmdline\n"
      "--pid=N  a process to try even if it is not listed; may repeat\n",
      run);
