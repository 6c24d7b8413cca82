#include "runner/base/files.h"

#include "lib/io.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

enum {
    DEEPEST_REMOVAL = 16
};

int files_open_folder(int folder, const char *name)
{
    int fd = openat(folder, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

    return fd < 0 ? negative_errno() : fd;
}

static int open_regular(int folder, const char *name)
{
    AUTO_CLOSE int fd =
        openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    struct stat status;

    if (fd < 0 || fstat(fd, &status) < 0)
        return negative_errno();
    return S_ISREG(status.st_mode) ? take_fd(&fd) : -EINVAL;
}

int files_read(int folder, const char *name, struct buffer *into)
{
    AUTO_CLOSE int fd = open_regular(folder, name);

    return fd < 0 ? fd : io_read_all(fd, into);
}

int files_digest(int folder, const char *name, char digest[SHA256_HEX_SIZE])
{
    AUTO_CLOSE int fd = open_regular(folder, name);
    struct sha256 hash;
    char block[16384];

    if (fd < 0)
        return fd;
    sha256_start(&hash);
    for (ssize_t got; (got = read(fd, block, sizeof block)) != 0;) {
        if (got < 0)
            return negative_errno();
        sha256_add(&hash, block, (size_t)got);
    }
    sha256_hex(&hash, digest);
    return 0;
}

int files_create(int folder, const char *name, const void *bytes, size_t size)
{
    int fd = openat(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);

    if (fd < 0)
        return negative_errno();

    int result = io_write_all(fd, bytes, size);
    return close(fd) < 0 && result == 0 ? negative_errno() : result;
}

static void remove_within(int folder, const char *name, int depth)
{
    if (unlinkat(folder, name, 0) == 0 || depth == DEEPEST_REMOVAL)
        return;

    AUTO_CLOSE int fd = files_open_folder(folder, name);
    DIR *inner = fd < 0 ? NULL : fdopendir(fd);
    if (!inner)
        return;
    take_fd(&fd);
    for (const struct dirent *entry; (entry = readdir(inner));)
        if (!same_text(entry->d_name, ".") && !same_text(entry->d_name, ".."))
            remove_within(dirfd(inner), entry->d_name, depth + 1);
    closedir(inner);
    unlinkat(folder, name, AT_REMOVEDIR);
}

void files_remove(int folder, const char *name)
{
    remove_within(folder, name, 0);
}
