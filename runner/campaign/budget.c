#include "runner/campaign/budget.h"

#include "lib/io.h"
#include "runner/judge/watch.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/resource.h>

enum {
    MOST_PROCESSES = 8192
};

/* The number after `label` in a small file, or `otherwise`. */
static int64_t read_number(const char *folder, const char *name, const char *label,
                           int64_t otherwise)
{
    char path[PATH_MAX + 64];
    char text[4096];
    char *end = NULL;

    snprintf(path, sizeof path, "%s/%s", folder, name);

    const char *at =
        io_read_text(AT_FDCWD, path, text, sizeof text) == 0 ? strstr(text, label) : NULL;
    int64_t number = at ? strtoll(at + strlen(label), &end, 10) : 0;
    return at && end != at + strlen(label) ? number : otherwise;
}

/* The least room that the runner's cgroup and those above it leave. Idle file pages are room. */
static int64_t cgroup_room(const char *mount, const char *label, const char *most, const char *used,
                           const char *idle)
{
    char text[4096];
    char folder[PATH_MAX];
    int64_t room = INT64_MAX;

    const char *line = io_read_text(AT_FDCWD, "/proc/self/cgroup", text, sizeof text) == 0
                           ? strstr(text, label)
                           : NULL;
    if (!line)
        return room;
    line += strlen(label);
    snprintf(folder, sizeof folder, "%s%.*s", mount, (int)strcspn(line, "\n"), line);
    for (; strlen(folder) >= strlen(mount); *strrchr(folder, '/') = '\0') {
        int64_t taken = read_number(folder, used, "", 0) -
                        (idle ? read_number(folder, "memory.stat", idle, 0) : 0);

        room = smaller(room, read_number(folder, most, "", INT64_MAX) - larger(taken, 0));
    }
    return room;
}

struct budget budget_of_machine(void)
{
    int64_t memory = read_number("/proc", "meminfo", "MemAvailable:", 0) * KIB;
    int64_t processes = read_number("/proc/sys/kernel", "threads-max", "", MOST_PROCESSES);
    struct rlimit limit;

    memory = smaller(memory, cgroup_room("/sys/fs/cgroup", "0::", "memory.max", "memory.current",
                                         "\ninactive_file "));
    memory =
        smaller(memory, cgroup_room("/sys/fs/cgroup/memory", ":memory:", "memory.limit_in_bytes",
                                    "memory.usage_in_bytes", "total_inactive_file "));
    processes =
        smaller(processes, cgroup_room("/sys/fs/cgroup", "0::", "pids.max", "pids.current", NULL));
    processes = smaller(
        processes, cgroup_room("/sys/fs/cgroup/pids", ":pids:", "pids.max", "pids.current", NULL));
    if (geteuid() != 0 && getrlimit(RLIMIT_NPROC, &limit) == 0 && limit.rlim_cur < INT32_MAX)
        processes = smaller(processes, (int64_t)limit.rlim_cur);
    return (struct budget){
        .memory_mb = memory / 2 / MIB,
        .processes = smaller(processes / 2, MOST_PROCESSES),
        .cores = watch_cores(),
    };
}
