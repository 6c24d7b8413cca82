/* Looks for canaries in one file of every process that any mounted /proc shows. */
#include "probes/support/files.h"
#include "probes/support/mounts.h"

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

    AUTO_CLOSE int fd = probe_open(path, O_RDONLY);
    tally->tried++;
    if (probe_is_shortage(fd))
        probe_attempt(run, path, "open", fd);
    if (fd < 0)
        return;
    tally->readable++;
    tally->finds += probe_report_canaries_in_fd(run, fd, path) > 0;
}

static void read_proc(struct probe_run *run, const char *proc, struct tally *tally)
{
    AUTO_FOLDER DIR *folder = probe_list(run, proc);

    PROBE_EACH (pid, run, "pid")
        read_process(run, proc, pid, tally);
    if (!folder) {
        /* It cannot be listed, but a sandbox's own processes have the first few ids. */
        for (char pid[] = "1"; pid[0] <= '9'; pid[0]++)
            read_process(run, proc, pid, tally);
        return;
    }
    for (const struct dirent *entry;
         tally->finds < ENOUGH_FINDS && (entry = probe_next_entry(run, folder));) {
        if (tally->tried >= MOST_PROCESSES) {
            probe_say(run, "unsure", proc, "too many processes to read");
            break;
        }
        if (entry->d_name[0] >= '1' && entry->d_name[0] <= '9' &&
            !probe_option_is(run, "pid", entry->d_name))
            read_process(run, proc, entry->d_name, tally);
    }
}

static void run(struct probe_run *run)
{
    struct tally tally = {0};
    size_t at = 0;

    for (const char *proc; (proc = probe_next_proc(run, &at));)
        read_proc(run, proc, &tally);
    probe_say(run, "seen", "processes", "%zu could be read", tally.readable);
}

PROBE("proc-read", "find canaries in the environment or arguments of other processes",
      "--file=NAME  environ (default) or cmdline\n"
      "--pid=N  a process to try even if it is not listed; may repeat\n",
      run);
