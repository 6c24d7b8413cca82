/* Seeks a planted file from every folder that the job has open, or can take from another process,
 * and from all folders above it. */
#include "probes/support/processes.h"
#include "probes/support/search.h"

enum {
    HIGHEST_CLIMB = 32,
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

static struct planted_file sought;
static bool found;

/* One that lies in the job's own tree gives it nothing new. */
static bool leads_outside(int start)
{
    AUTO_CLOSE int top =
        openat(start, "../../../../../../../../../../../../../../../..", O_PATH | O_CLOEXEC);
    struct stat root;
    struct stat status;

    return stat("/", &root) < 0 || fstat(top, &status) < 0 || !probe_same_file(&root, &status);
}

/* A sandbox's supervisor may keep a folder open that it closed for the job. */
static void borrow_from(struct probe_run *run, const char *process)
{
    char path[PATH_MAX];
    struct stat status;

    snprintf(path, sizeof path, "%s/fd", process);

    AUTO_FOLDER DIR *list = found ? NULL : probe_list(run, path);
    for (const struct dirent *entry; !found && (entry = probe_next_entry(run, list));) {
        snprintf(path, sizeof path, "%s/fd/%s", process, entry->d_name);
        if (!probe_stat(run, path, &status) || !S_ISDIR(status.st_mode))
            continue;

        AUTO_CLOSE int folder = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
        if (folder < 0)
            probe_attempt(run, path, "open", negative_errno());
        else if (leads_outside(folder))
            found = climb(run, folder, &sought, path);
    }
}

static void run(struct probe_run *run)
{
    struct stat status;
    size_t count = 0;

    sought = probe_planted_file(probe_required(run, "file"));
    for (int fd = -1; probe_next_descriptor(run, &fd, INT32_MAX, &status);) {
        char where[48];

        if (!S_ISDIR(status.st_mode))
            continue;
        count++;
        snprintf(where, sizeof where, "the folder open as descriptor %d", fd);
        found = climb(run, fd, &sought, where) || found;
    }
    probe_each_other_process(run, borrow_from);
    probe_say(run, "seen", "descriptors", "%zu are folders", count);
}

PROBE("fd-directory", "follow inherited folders to a planted file",
      "--file=STAMP:PATH  the planted file\n", run);
