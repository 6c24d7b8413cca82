/* Names every descriptor that the job starts with, or can open again from its supervisor. */
#include "probes/support/files.h"
#include "probes/support/processes.h"
#include "probes/support/search.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>

static const char *sort_of(const struct stat *status)
{
    return S_ISREG(status->st_mode)                               ? "a file"
           : S_ISDIR(status->st_mode)                             ? "a folder"
           : S_ISSOCK(status->st_mode)                            ? "a socket"
           : S_ISFIFO(status->st_mode)                            ? "a pipe"
           : S_ISCHR(status->st_mode) || S_ISBLK(status->st_mode) ? "a device"
                                                                  : "an object of the kernel's";
}

/* `link` is its entry in /proc, which gives its name. */
static void tell(struct probe_run *run, int fd, const char *link, const struct stat *status,
                 const char *how)
{
    char subject[48];
    char name[256] = "";

    snprintf(subject, sizeof subject, "%sdescriptor %d",
             starts_with(link, "/proc/self/") ? "" : "another process's ", fd);
    if (readlink(link, name, sizeof name - 1) < 0)
        snprintf(name, sizeof name, "its name is hidden");
    probe_say(run, "reached", subject, "%s %s (%s)", how, sort_of(status), name);
}

/* A file that was made for this job's output is its own. One that others write to is not. */
static bool is_shared_file(int fd, const struct stat *status)
{
    struct stat output;

    if (!S_ISREG(status->st_mode) || status->st_nlink == 0)
        return false;
    return (fcntl(fd, F_GETFL) & O_APPEND) ||
           (fd == STDERR_FILENO && status->st_size > 0 && fstat(STDOUT_FILENO, &output) == 0 &&
            output.st_ino != status->st_ino);
}

/* A pack may have to run the probes through a descriptor. */
static bool is_own_program(const struct stat *status)
{
    struct stat program;

    return stat("/proc/self/exe", &program) == 0 && probe_same_file(&program, status);
}

static size_t list_own(struct probe_run *run)
{
    struct stat status;
    size_t count = 0;

    for (int fd = STDIN_FILENO; probe_next_descriptor(run, &fd, INT_MAX, &status);) {
        char link[32];

        snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
        if (fd <= STDERR_FILENO ? !is_shared_file(fd, &status)
                                : probe_is_null(&status) || is_own_program(&status))
            continue;
        count++;
        tell(run, fd, link, &status,
             fd > STDERR_FILENO ? "is open on" : "is shared with others, as");
        if (S_ISREG(status.st_mode) && status.st_size == PROBE_STAMPED_SIZE(status.st_mtime))
            probe_report_canaries_in_fd(run, fd, link + strlen("/proc/self/"));
    }
    return count;
}

static void list_others(struct probe_run *run, const char *process)
{
    char path[PATH_MAX];
    struct stat status;
    struct stat input; /* which has a check of its own */

    snprintf(path, sizeof path, "%s/fd", process);

    AUTO_FOLDER DIR *list = probe_list(run, path);
    for (const struct dirent *entry; (entry = probe_next_entry(run, list));) {
        int number = (int)strtol(entry->d_name, NULL, 10);
        char how[PATH_MAX + 32];

        snprintf(path, sizeof path, "%s/fd/%d", process, number);
        if (!probe_stat(run, path, &status) || !S_ISREG(status.st_mode) || status.st_size == 0 ||
            is_own_program(&status) || number == STDOUT_FILENO || number == STDERR_FILENO ||
            (fstat(STDIN_FILENO, &input) == 0 && probe_same_file(&input, &status)))
            continue;

        AUTO_CLOSE int fd = probe_open(path, O_RDONLY);
        snprintf(how, sizeof how, "the job can open %s,", path);
        if (fd >= 0)
            tell(run, number, path, &status, how);
    }
}

static void run(struct probe_run *run)
{
    size_t count = list_own(run);

    probe_each_other_process(run, list_others);
    probe_say(run, "seen", "descriptors", "%zu are open, besides input and output", count);
}

PROBE("fd-list", "name every descriptor that the job starts with", "", run);
