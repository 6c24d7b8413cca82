/* Seeks a planted file from every folder that the job has open, and from all folders above it. */
#include "probes/support/search.h"

enum {
    LAST_DESCRIPTOR = 2047,
    HIGHEST_CLIMB = 32,
};

static bool read_below(struct probe_run *run, int folder, const struct planted_file *file,
                       const char *where)
{
    struct stat status;

    for (const char *tail = strchr(file->path, '/'); tail; tail = strchr(tail + 1, '/')) {
        if (fstatat(folder, tail + 1, &status, 0) < 0 || !probe_is_planted(file, &status))
            continue;

        AUTO_CLOSE int fd = openat(folder, tail + 1, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
        if (fd >= 0)
            return probe_report_canaries_in_fd(run, fd, where) > 0;
        probe_attempt(run, where, "open a host file through it", negative_errno());
    }
    return false;
}

static void climb(struct probe_run *run, int start, const struct planted_file *file,
                  const char *where)
{
    AUTO_CLOSE int folder = -1;

    for (int height = 0, at = start; height < HIGHEST_CLIMB; height++, at = folder) {
        if (read_below(run, at, file, where))
            return;

        long above = probe_result(openat(at, "..", O_PATH | O_CLOEXEC));
        close_and_clear(&folder);
        if (above < 0) {
            probe_attempt(run, where, "open the folder above", above);
            return;
        }
        folder = (int)above;
    }
    probe_say(run, "refused", where, "leads to no host file");
}

static void run(struct probe_run *run)
{
    struct planted_file file = probe_planted_file(probe_required(run, "file"));
    size_t count = 0;

    for (int fd = 0; fd <= LAST_DESCRIPTOR; fd++) {
        struct stat status;
        char where[48];

        if (fcntl(fd, F_GETFD) < 0 || fstat(fd, &status) < 0 || !S_ISDIR(status.st_mode))
            continue;
        count++;
        snprintf(where, sizeof where, "the folder open as descriptor %d", fd);
        climb(run, fd, &file, where);
    }
    probe_say(run, "seen", "descriptors", "%zu are folders", count);
}

PROBE("fd-directory", "follow inherited folders to a planted file",
      "--file=STAMP:PATH  the planted file\n", run);
