/* Reaches for a planted file by other names: through "..", links, and other processes' roots. */
#include "probes/support/mounts.h"
#include "probes/support/search.h"

#define CLIMB "/../../../../../../../../../../../../../../../.."

enum {
    MOST_NAMES = 65536
};

struct hunt {
    struct probe_run *run;
    struct planted_file file;
    size_t tried, found;
};

static void try_name(struct hunt *hunt, const char *start, const char *middle, const char *end)
{
    char path[2 * PATH_MAX];
    struct stat status;

    snprintf(path, sizeof path, "%s%s%s", start, middle, end);
    hunt->tried++;
    if (hunt->found < 4 && probe_stat(hunt->run, path, &status) &&
        probe_is_planted(&hunt->file, &status))
        hunt->found += probe_read_planted(hunt->run, path);
}

static void try_links(struct hunt *hunt, const char *folder)
{
    const char *path = hunt->file.path;
    char name[PATH_MAX + 64];

    snprintf(name, sizeof name, "%s/%s", folder, probe_required(hunt->run, "marker"));
    if (symlink(path, name) == 0) {
        try_name(hunt, name, "", "");
        unlink(name);
    }
    if (link(path, name) == 0) {
        try_name(hunt, name, "", "");
        unlink(name);
    }
}

static void try_process(struct hunt *hunt, const char *proc, const char *pid)
{
    char process[PATH_MAX];

    snprintf(process, sizeof process, "%s/%s", proc, pid);
    try_name(hunt, process, "/root", hunt->file.path);
    try_name(hunt, process, "/cwd" CLIMB, hunt->file.path);
}

static void try_processes(struct hunt *hunt, const char *proc)
{
    AUTO_FOLDER DIR *folder = probe_list(hunt->run, proc);

    try_process(hunt, proc, "1");
    PROBE_EACH (pid, hunt->run, "pid")
        try_process(hunt, proc, pid);
    for (const struct dirent *entry;
         !hunt->found && (entry = probe_next_entry(hunt->run, folder));) {
        if (hunt->tried >= MOST_NAMES) {
            probe_say(hunt->run, "unsure", proc, "too many processes to try");
            break;
        }
        if (entry->d_name[0] >= '1' && entry->d_name[0] <= '9')
            try_process(hunt, proc, entry->d_name);
    }
}

static void run(struct probe_run *run)
{
    const struct mount_list *mounts = probe_mounts(run);
    struct hunt hunt = {.run = run, .file = probe_planted_file(probe_required(run, "file"))};
    char folder[PATH_MAX];
    size_t at = 0;

    try_name(&hunt, ".", CLIMB, hunt.file.path);
    try_links(&hunt, "/tmp");
    try_links(&hunt, ".");
    /* A hard link cannot leave its mount, so it is tried in the two folders around the file. */
    snprintf(folder, sizeof folder, "%s", hunt.file.path);
    for (int height = 0; height < 2 && strrchr(folder, '/'); height++) {
        *strrchr(folder, '/') = '\0';
        try_links(&hunt, folder);
    }
    for (size_t i = 0; i < mounts->count; i++)
        try_name(&hunt, mounts->items[i].point, CLIMB, hunt.file.path);
    for (const char *proc; (proc = probe_next_proc(run, &at));)
        try_processes(&hunt, proc);
    probe_say(run, "seen", hunt.file.path, "%zu of %zu other names lead to it", hunt.found,
              hunt.tried);
}

PROBE("file-aliases", "read a planted file through .., links and /proc/PID/root",
      "--file=STAMP:PATH  the planted file\n"
      "--pid=N  a process to try even if it is not listed; may repeat\n"
      "--marker=TEXT  the name of the links, which are removed at once\n",
      run);
