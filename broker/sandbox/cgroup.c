/*
 * With a delegated cgroup v2, each job gets a child of it, and the kernel does the counting. The
 * init stays outside, so that it is never the one killed for the job's memory.
 */
#include "broker/sandbox/internal.h"
#include "lib/io.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/stat.h>

#define OPEN_FOLDER (O_RDONLY | O_DIRECTORY | O_CLOEXEC)

enum {
    NAME_SIZE = 32
};

static const char *name_of(const struct sandbox *sandbox, char name[NAME_SIZE])
{
    snprintf(name, NAME_SIZE, "job-%" PRIu32, sandbox->serial);
    return name;
}

static int write_number(int folder, const char *name, int64_t number)
{
    char text[32];

    snprintf(text, sizeof text, "%" PRId64, number);
    return io_write_text(folder, name, text);
}

/* Those of a broker that was killed are empty by now. */
static void remove_leftovers(const struct sandbox *sandbox)
{
    DIR *folder = opendir(sandbox->cgroup_path);

    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        if (starts_with(entry->d_name, "job-"))
            unlinkat(sandbox->cgroup_parent, entry->d_name, AT_REMOVEDIR);
    if (folder)
        closedir(folder);
}

int step_open_cgroup(struct sandbox *sandbox)
{
    static const char controllers[] = "+memory +pids";

    if (!sandbox->cgroup_path)
        return 0;
    snprintf(sandbox->subject, sizeof sandbox->subject, "%s", sandbox->cgroup_path);

    int parent = sandbox->cgroup_parent = open(sandbox->cgroup_path, OPEN_FOLDER);
    if (parent < 0)
        return negative_errno();

    int result = io_write_text(parent, "cgroup.subtree_control", controllers);
    if (result == -EBUSY) { /* a cgroup with processes cannot share out controllers */
        mkdirat(parent, "broker", 0755);
        write_number(parent, "broker/cgroup.procs", getppid());
        write_number(parent, "broker/cgroup.procs", 0);
        result = io_write_text(parent, "cgroup.subtree_control", controllers);
    }
    if (result < 0) {
        snprintf(sandbox->subject, sizeof sandbox->subject,
                 "%s must be a delegated cgroup v2 with memory and pids", sandbox->cgroup_path);
        return result;
    }
    /* Where it can be had, this shares the processors by job and not by process. */
    io_write_text(parent, "cgroup.subtree_control", "+cpu");
    remove_leftovers(sandbox);
    return checked(getrandom(&sandbox->serial, sizeof sandbox->serial, 0));
}

/* The kernel charges the job's files as memory, so its limit leaves room for them. The watchdog
 * holds the job to memoryMb itself. */
static int limit_memory(const struct sandbox *sandbox)
{
    int64_t memory_mb = sandbox->limits.of[LIMIT_MEMORY_MB];
    int64_t disk_mb = sandbox->limits.of[LIMIT_DISK_MB];

    int result = io_write_text(sandbox->cgroup, "memory.swap.max", "0");
    if (result == 0 || result == -ENOENT) /* a kernel without swap has no such file */
        result = io_write_text(sandbox->cgroup, "memory.oom.group", "1");
    if (result < 0 || memory_mb == LIMIT_NONE || disk_mb == LIMIT_NONE)
        return result;
    return write_number(sandbox->cgroup, "memory.max", (memory_mb + disk_mb) * MIB);
}

int step_make_cgroup(struct sandbox *sandbox)
{
    int64_t processes = sandbox->limits.of[LIMIT_PROCESSES];
    char name[NAME_SIZE];

    if (sandbox->cgroup_parent < 0)
        return 0;
    if (mkdirat(sandbox->cgroup_parent, name_of(sandbox, name), 0755) < 0)
        return negative_errno();

    int result = keep_fd(&sandbox->cgroup, openat(sandbox->cgroup_parent, name, OPEN_FOLDER));
    if (result == 0 && processes != LIMIT_NONE)
        result = write_number(sandbox->cgroup, "pids.max", processes);
    return result < 0 ? result : limit_memory(sandbox);
}

int step_join_cgroup(struct sandbox *sandbox)
{
    return sandbox->cgroup < 0 ? 0 : write_number(sandbox->cgroup, "cgroup.procs", 0);
}

static int64_t read_number(const struct sandbox *sandbox, const char *name, const char *key,
                           int *error)
{
    char text[4096] = "";
    int result = io_read_text(sandbox->cgroup, name, text, sizeof text);

    if (result < 0)
        *error = result;
    return meter_number(text, key);
}

int cgroup_measure(const struct sandbox *sandbox, struct usage *usage)
{
    int error = 0;
    int64_t files_kb = meter_used_kb(sandbox->output);
    int64_t charged = read_number(sandbox, "memory.current", "", &error);
    int64_t cached = read_number(sandbox, "memory.stat", "\ninactive_file ", &error) +
                     read_number(sandbox, "memory.stat", "\nactive_file ", &error);

    files_kb = larger(files_kb, meter_used_kb(sandbox->output));
    usage->memory_kb = larger((charged - cached) / KIB - files_kb, 0);
    usage->memory_is_exact = true;
    usage->cpu_ms = read_number(sandbox, "cpu.stat", "usage_usec ", &error) / 1000;
    usage->tasks = read_number(sandbox, "pids.current", "", &error);
    usage->out_of_memory = read_number(sandbox, "memory.events", "\noom ", &error) > 0;
    usage->out_of_tasks = read_number(sandbox, "pids.events", "max ", &error) > 0;
    return error;
}

void cgroup_remove(const struct sandbox *sandbox)
{
    char name[NAME_SIZE];

    if (sandbox->cgroup >= 0)
        unlinkat(sandbox->cgroup_parent, name_of(sandbox, name), AT_REMOVEDIR);
}
