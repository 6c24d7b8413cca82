#include "broker/server/audit_log.h"

#include "lib/io.h"
#include "lib/job_limits.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>

#define CURRENT "audit.jsonl"
#define KEPT "audit.kept.jsonl"
#define ROTATION_MARK "rotating"

static const char *const names[] = {CURRENT, CURRENT ".1", CURRENT ".2", CURRENT ".3"};

static int open_current(int folder)
{
    int file = openat(folder, CURRENT, O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC, 0600);

    return file < 0 ? negative_errno() : file;
}

/* A broker that did not rotate promised that its log would stay. A second name keeps it. */
static int keep_earlier_log(const struct audit_log *log)
{
    if (faccessat(log->folder, ROTATION_MARK, F_OK, 0) == 0)
        return 0;
    if (lseek(log->file, 0, SEEK_END) > 0 &&
        linkat(log->folder, CURRENT, log->folder, KEPT, 0) < 0 && errno != EEXIST)
        return negative_errno();

    AUTO_CLOSE int mark = openat(log->folder, ROTATION_MARK, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    return mark < 0 ? negative_errno() : 0;
}

int audit_log_open(struct audit_log *log, const char *state, int64_t budget,
                   struct problem *problem)
{
    int result = io_make_folders(state, 0700);
    if (result < 0)
        return problem_system(problem, result, "cannot make %s", state);

    log->budget = budget;
    log->folder = open(state, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    log->file = log->folder < 0 ? negative_errno() : open_current(log->folder);
    if (log->file < 0)
        return problem_system(problem, log->file, "%s/" CURRENT, state);
    /* A broker of schema 1 locks the file alone. */
    if (flock(log->folder, LOCK_EX | LOCK_NB) < 0 || flock(log->file, LOCK_EX | LOCK_NB) < 0)
        return problem_set(problem, -EBUSY, "%s is in use by another broker", state);

    char last = '\n';
    if (pread(log->file, &last, 1, lseek(log->file, 0, SEEK_END) - 1) == 1 && last != '\n')
        io_write_all(log->file, "\n", 1); /* a crash cut the last line short */
    result = keep_earlier_log(log);
    return result < 0
               ? problem_system(problem, result, "cannot link %s/" KEPT " to " CURRENT, state)
               : 0;
}

/* Only the files before the first gap move, so a rotation that failed halfway loses no more. */
static int rotate(struct audit_log *log)
{
    size_t gap = 0;

    while (gap < COUNT_OF(names) - 1 && faccessat(log->folder, names[gap], F_OK, 0) == 0)
        gap++;
    for (; gap > 0; gap--)
        if (renameat(log->folder, names[gap - 1], log->folder, names[gap]) < 0)
            return negative_errno();

    int file = open_current(log->folder);
    if (file < 0)
        return file;
    close(log->file);
    log->file = file;
    return 0;
}

int audit_log_write(struct audit_log *log, const char *line, size_t size)
{
    off_t end = lseek(log->file, 0, SEEK_END);
    int rotated = 0;

    if (log->budget != LIMIT_NONE && end + (off_t)size > log->budget / (off_t)COUNT_OF(names)) {
        rotated = rotate(log);
        end = lseek(log->file, 0, SEEK_END);
    }

    int result = io_write_all(log->file, line, size);
    if (result < 0 && ftruncate(log->file, end) < 0)
        return negative_errno();
    return result < 0 ? result : rotated;
}
