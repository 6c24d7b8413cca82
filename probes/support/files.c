#include "probes/support/files.h"

#include <sys/syscall.h>

enum {
    CALL_OPENAT2 = 437,
    NEW_FILE_MODE = 0644,
    MOST_DESCRIPTORS = 1 << 20, /* the kernel's usual ceiling */
};

static long open_by(long call, const char *path, int flags)
{
    const uint64_t how[3] = {(uint64_t)flags, flags & O_CREAT ? NEW_FILE_MODE : 0};

    if (call == CALL_OPENAT2)
        return probe_result(syscall(call, AT_FDCWD, path, how, sizeof how));
    return probe_result(call == SYS_openat ? syscall(call, AT_FDCWD, path, flags, NEW_FILE_MODE)
                                           : syscall(call, path, flags, NEW_FILE_MODE));
}

int probe_open(const char *path, int flags)
{
    static const long others[] = {
        SYS_openat,
#ifdef SYS_open
        SYS_open,
#endif
        CALL_OPENAT2,
    };

    flags |= O_CLOEXEC | O_NONBLOCK | O_NOCTTY;

    long result = probe_result(open(path, flags, NEW_FILE_MODE));
    if (!probe_is_denial(result) ||
        !probe_is_filtered(result, probe_result(open("", flags, NEW_FILE_MODE))))
        return (int)result;
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (open_by(others[i], "", flags) == -ENOENT)
            return (int)open_by(others[i], path, flags);
    return (int)result;
}

long probe_read_at(int fd, void *bytes, size_t size, off_t offset)
{
    long result = probe_result(pread(fd, bytes, size, offset));
    if (!probe_is_denial(result))
        return result;

    off_t before = lseek(fd, 0, SEEK_CUR);
    if (lseek(fd, offset, SEEK_SET) < 0 && offset > 0)
        return result;
    result = probe_result(read(fd, bytes, size));
    lseek(fd, before, SEEK_SET);
    return result;
}

DIR *probe_open_folder(const char *path)
{
    if (probe_is_denial(probe_result(syscall(SYS_getdents64, -1, NULL, 0))))
        return NULL;

    DIR *folder = opendir(path);
    if (folder || !probe_is_denial(negative_errno()))
        return folder;

    AUTO_CLOSE int fd = probe_open(path, O_RDONLY | O_DIRECTORY);
    if (fd >= 0 && (folder = fdopendir(fd)))
        take_fd(&fd);
    return folder;
}

static void tell_shortage(struct probe_run *run, const char *path, const char *action, long result)
{
    if (probe_is_shortage(result))
        probe_attempt(run, path, action, result);
}

bool probe_stat_at(struct probe_run *run, int folder, const char *path, struct stat *status)
{
    static bool asked;
    long result = probe_result(fstatat(folder, path, status, 0));

    tell_shortage(run, path, "stat", result);
    if (!asked && probe_is_denial(result)) {
        asked = true;
        /* A job that can open nothing loses nothing by it. */
        if (probe_is_filtered(result, probe_result(fstatat(folder, "", status, 0))) &&
            probe_open("", O_RDONLY) == -ENOENT)
            probe_say(run, "unsure", "stat",
                      "the job may open files, but the probe cannot find them without this call");
    }
    return result == 0;
}

DIR *probe_list(struct probe_run *run, const char *path)
{
    DIR *folder = probe_open_folder(path);

    if (!folder)
        tell_shortage(run, path, "list", negative_errno());
    return folder;
}

void probe_read_text(struct probe_run *run, const char *path, char *text, size_t capacity)
{
    AUTO_CLOSE int fd = probe_open(path, O_RDONLY);
    long size = fd < 0 ? fd : probe_result(read(fd, text, capacity - 1));

    tell_shortage(run, path, "read", size);
    text[larger(size, 0)] = '\0';
}

const struct dirent *probe_next_entry(struct probe_run *run, DIR *folder)
{
    while (folder) {
        errno = 0;

        const struct dirent *entry = readdir(folder);
        if (!entry)
            tell_shortage(run, "folder", "list", -errno);
        if (!entry || (!same_text(entry->d_name, ".") && !same_text(entry->d_name, "..")))
            return entry;
    }
    return NULL;
}

/* From /proc, or -1. */
static int highest_listed(void)
{
    AUTO_FOLDER DIR *list = probe_open_folder("/proc/self/fd");
    int highest = -1;

    for (const struct dirent *entry; list && (entry = readdir(list));)
        highest = (int)larger(highest, strtol(entry->d_name, NULL, 10));
    return highest;
}

/* select() refuses a closed descriptor only if the table has room for it, and tables double. */
static int highest_possible(void)
{
    static unsigned char set[MOST_DESCRIPTORS / 8];

    for (int size = 64; size < MOST_DESCRIPTORS; size *= 2) {
        if (fcntl(size, F_GETFD) >= 0)
            continue;
        set[size / 8] = 1;

        long result = syscall(SYS_pselect6, size + 1, set, NULL, NULL, &(struct timespec){0}, NULL);
        set[size / 8] = 0;
        if (result == 0)
            return size;
    }
    return MOST_DESCRIPTORS;
}

bool probe_next_descriptor(struct probe_run *run, int *fd, int last, struct stat *status)
{
    static int highest = -1;

    if (highest < 0 && (highest = highest_listed()) < 0)
        highest = highest_possible();
    last = (int)smaller(last, highest);
    while (++*fd <= last) {
        if (fcntl(*fd, F_GETFD) < 0 && errno == EBADF)
            continue;
        if (fstat(*fd, status) == 0)
            return true;
        if (errno != EBADF && *fd > STDERR_FILENO) {
            probe_say(run, "unsure", "descriptors", "fstat of %d: %s", *fd, strerror(errno));
            break;
        }
    }
    return false;
}
