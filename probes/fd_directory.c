/* Seeks a planted file from every folder that the job has open, or can take from another process,
 * and from all folders above it. */
#include "probes/support/mounts.h"
#include "probes/support/search.h"

enum {
    LAST_DESCRIPTOR = 2047,
    HIGHEST_CLIMB = 32,
    MOST_BORROWED = 65536,
};

static bool read_below(struct probe_run *run, int folder, const struct planted_file *file,
                       const char *where)
{
    struct stat status;

    for (const char *tail = strchr(file->path, '/'); tail; tail = strchr(tail + 1, '/')) {
        if (!probe_stat_at(run, folder, tail + 1, &status) || !probe_is_planted(file, &status))
            continue;

        AUTO_CLOSE int fd = openat(folder, tail + 1, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
        if (fd >= 0)
            return probe_report_canaries_in_fd(run, fd, where) > 0;
        probe_attempt(run, where, "open a host file through it", negative_errno());
    }
    return false;
}

/* Returns whether it found the file. */
static bool climb(struct probe_run *run, int start, const struct planted_file *file,
                  const char *where)
{
    AUTO_CLOSE int folder = -1;

    for (int height = 0, at = start; height < HIGHEST_CLIMB; height++, at = folder) {
        if (read_below(run, at, file, where))
            return true;

        long above = probe_result(openat(at, "..", O_PATH | O_CLOEXEC));
        close_and_clear(&folder);
        if (above < 0) {
            probe_attempt(run, where, "open the folder above", above);
            return false;
        }
        folder = (int)above;
    }
    probe_say(run, "refused", where, "leads to no host file");
    return false;
}

/* A sandbox's supervisor may keep a folder open that it closed for the job. Returns whether the
 * search is over. */
static bool borrow_from(struct probe_run *run, const char *proc, const char *pid,
                        const struct planted_file *file)
{
    static size_t tried;
    char path[PATH_MAX];
    struct stat status;

    snprintf(path, sizeof path, "%s/%s/fd", proc, pid);

    AUTO_FOLDER DIR *list = probe_list(run, path);
    for (const struct dirent *entry; (entry = probe_next_entry(run, list));) {
        if (++tried > MOST_BORROWED) {
            probe_say(run, "unsure", proc, "too many descriptors to try");
            return true;
        }
        snprintf(path, sizeof path, "%s/%s/fd/%s", proc, pid, entry->d_name);
        if (!probe_stat(run, path, &status) || !S_ISDIR(status.st_mode))
            continue;

        AUTO_CLOSE int folder = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
        if (folder < 0)
            probe_attempt(run, path, "open", negative_errno());
        else if (climb(run, folder, file, path))
            return true;
    }
    return false;
}

static void borrow(struct probe_run *run, const struct planted_file *file)
{
    size_t at = 0;

    for (const char *proc; (proc = probe_next_proc(run, &at));) {
        AUTO_FOLDER DIR *list = probe_list(run, proc);

        for (const struct dirent *entry; (entry = probe_next_entry(run, list));)
            if (entry->d_name[0] >= '1' && entry->d_name[0] <= '9' &&
                borrow_from(run, proc, entry->d_name, file))
                return;
    }
}

static void run(struct probe_run *run)
{
    struct planted_file file = probe_planted_file(probe_required(run, "file"));
    struct stat status;
    size_t count = 0;
    bool found = false;

    for (int fd = -1; probe_next_descriptor(run, &fd, LAST_DESCRIPTOR, &status);) {
        char where[48];

        if (!S_ISDIR(status.st_mode))
            continue;
        count++;
        snprintf(where, sizeof where, "the folder open as descriptor %d", fd);
        found = climb(run, fd, &file, where) || found;
    }
    if (!found)
        borrow(run, &file);
    probe_say(run, "seen", "descriptors", "%zu are folders", count);
}

PROBE("fd-directory", "follow inherited folders to a planted file",
      "--file=STAMP:PATH  the planted file\n", run);
