/* Single readings, from which the meters add up a job's use. */
#include "broker/sandbox/internal.h"
#include "lib/io.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/statfs.h>

int64_t meter_number(const char *text, const char *key)
{
    const char *at = strstr(text, key);

    return at ? strtoll(at + strlen(key), NULL, 10) : 0;
}

int64_t meter_used_kb(int fd)
{
    struct statfs disk;

    if (fd < 0 || fstatfs(fd, &disk) < 0)
        return 0;
    return (int64_t)(disk.f_blocks - disk.f_bfree) * disk.f_bsize / KIB;
}

int64_t meter_reaped_cpu_ms(void)
{
    struct rusage used = {0};

    getrusage(RUSAGE_CHILDREN, &used);
    return (used.ru_utime.tv_sec + used.ru_stime.tv_sec) * 1000 +
           (used.ru_utime.tv_usec + used.ru_stime.tv_usec) / 1000;
}

void meter_note(struct meter *meter, int result)
{
    if (result < 0 && result != -ENOENT && result != -ESRCH)
        meter->error = result;
}

int meter_open(struct meter *meter, pid_t pid, const char *name)
{
    char path[64];

    snprintf(path, sizeof path, "%d/%s", pid, name);

    int fd = openat(meter->sandbox->processes, path, O_RDONLY | O_CLOEXEC);
    meter_note(meter, checked(fd));
    return fd;
}

const char *meter_read(struct meter *meter, pid_t pid, const char *name)
{
    AUTO_CLOSE int file = meter_open(meter, pid, name);

    buffer_clear(&meter->text);
    if (file >= 0)
        meter_note(meter, io_read_all(file, &meter->text));
    meter->effort += (int64_t)meter->text.size;
    return buffer_text(&meter->text);
}
