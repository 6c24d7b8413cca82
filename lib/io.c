#include "lib/io.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/stat.h>

int io_write_all(int fd, const void *bytes, size_t size)
{
    const char *next = bytes;

    while (size > 0) {
        ssize_t written = write(fd, next, size);
        if (written < 0 && errno == EINTR)
            continue;
        if (written <= 0)
            return written < 0 ? negative_errno() : -EIO;
        next += written;
        size -= (size_t)written;
    }
    return 0;
}

int io_flush_stdout(void)
{
    /* The errno of an earlier failure is gone, so one more newline asks for it again. */
    bool lost = ferror(stdout);

    if ((lost && putchar('\n') == EOF) || fflush(stdout) != 0)
        return negative_errno();
    return lost ? -EIO : 0;
}

int io_read_all(int fd, struct buffer *into)
{
    char chunk[16384];

    for (;;) {
        ssize_t size = read(fd, chunk, sizeof chunk);
        if (size < 0 && errno == EINTR)
            continue;
        if (size < 0)
            return negative_errno();
        if (buffer_append(into, chunk, (size_t)size) < 0 || size == 0)
            return into->error;
    }
}

int io_read_file(const char *path, struct buffer *into)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);

    return fd < 0 ? negative_errno() : io_read_all(fd, into);
}

int io_read_text(int folder, const char *path, char *text, size_t capacity)
{
    AUTO_CLOSE int fd = openat(folder, path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    ssize_t size = fd < 0 ? -1 : read(fd, text, capacity - 1);

    if (size < 0)
        return negative_errno();
    text[size] = '\0';
    return 0;
}

int io_write_text(int folder, const char *path, const char *text)
{
    AUTO_CLOSE int fd = openat(folder, path, O_WRONLY | O_CLOEXEC | O_NOCTTY);

    return fd < 0 ? negative_errno() : io_write_all(fd, text, strlen(text));
}

int io_replace_file(const char *path, const void *bytes, size_t size)
{
    char suffix[9];
    char draft[PATH_MAX];

    io_random_hex(suffix, sizeof suffix - 1);
    if (snprintf(draft, sizeof draft, "%s.%s.new", path, suffix) >= (int)sizeof draft)
        return -ENAMETOOLONG;

    int fd = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd < 0)
        return negative_errno();

    int result = io_write_all(fd, bytes, size);
    if (close(fd) < 0 && result == 0)
        result = negative_errno();
    if (result == 0 && rename(draft, path) < 0)
        result = negative_errno();
    if (result < 0)
        unlink(draft);
    return result;
}

int io_make_folders(const char *path, mode_t mode)
{
    char partial[PATH_MAX];
    struct stat status;
    size_t size = strlen(path);

    if (size >= sizeof partial)
        return -ENAMETOOLONG;
    if (stat(path, &status) == 0)
        return S_ISDIR(status.st_mode) ? 0 : -ENOTDIR;
    for (size_t end = 1; end <= size; end++) {
        if (path[end] != '/' && path[end] != '\0')
            continue;
        memcpy(partial, path, end);
        partial[end] = '\0';
        if (mkdir(partial, mode) < 0 && errno != EEXIST)
            return negative_errno();
    }
    return size ? 0 : -ENOENT;
}

void io_random_hex(char *text, size_t digits)
{
    for (size_t filled = 0; filled < digits;) {
        ssize_t size = getrandom(text + filled, digits - filled, 0);
        if (size < 0 && errno != EINTR)
            abort();
        filled += size > 0 ? (size_t)size : 0;
    }
    for (size_t i = 0; i < digits; i++)
        text[i] = "0123456789abcdef"[text[i] & 15];
    text[digits] = '\0';
}
