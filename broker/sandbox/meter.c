/* Counts a job's processes, threads and CPU time from /proc. */
#include "broker/sandbox/internal.h"
#include "broker/sandbox/mount_calls.h"

#include <dirent.h>
#include <fcntl.h>

/* Fields of /proc/PID/stat, numbered as in proc(5). */
enum {
    STAT_PARENT = 4,
    STAT_SESSION = 6,
    STAT_USER_TIME = 14,
    STAT_SYSTEM_TIME,
    STAT_REAPED_USER_TIME,
    STAT_REAPED_SYSTEM_TIME,
    STAT_THREADS = 20,
    STAT_END,
};

/* Not the job's own /proc, from which a process can hide. */
int step_watch_processes(struct sandbox *sandbox)
{
    if (sandbox->cgroup >= 0)
        return 0;
    sandbox->processes = root_new_mount("proc", (const char *[]){"subset", "pid", NULL},
                                        MOUNT_ATTR_RDONLY | MOUNT_ATTR_NOEXEC);
    return sandbox->processes < 0 ? sandbox->processes : 0;
}

/* The next entry that is a number, or 0. */
static pid_t next_pid(DIR *folder)
{
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (entry->d_name[0] >= '1' && entry->d_name[0] <= '9')
            return (pid_t)strtol(entry->d_name, NULL, 10);
    return 0;
}

/* A process whose first thread has exited shows its memory only through another. */
static pid_t find_living_task(struct meter *meter, pid_t pid)
{
    int fd = meter_open(meter, pid, "task");
    DIR *tasks = fd < 0 ? NULL : fdopendir(fd);
    pid_t task = pid;

    while (tasks && task == pid)
        task = next_pid(tasks);
    if (tasks)
        closedir(tasks);
    return task;
}

static bool read_process(struct meter *meter, struct process *process, int64_t fields[STAT_END])
{
    char *at = strrchr(meter_read(meter, process->pid, "stat"), ')');
    if (!at || strlen(at) < 3)
        return false;

    bool zombie = at[2] == 'Z';
    at += 3;
    for (size_t i = STAT_PARENT; i < STAT_END; i++)
        fields[i] = strtoll(at, &at, 10);
    process->parent = (pid_t)fields[STAT_PARENT];
    process->ticks = fields[STAT_USER_TIME] + fields[STAT_SYSTEM_TIME];
    process->task =
        zombie && fields[STAT_THREADS] > 1 ? find_living_task(meter, process->pid) : process->pid;
    /* In a PID namespace of its own, all but the init is the job's. */
    return getpid() == 1 ? process->pid != 1 : fields[STAT_SESSION] == meter->job;
}

static const struct process *processes_in(const struct buffer *list, size_t *count)
{
    *count = list->size / sizeof(struct process);
    return (const void *)list->data;
}

/* The kernel forgets the time of a child whose parent ignores SIGCHLD, so it is added up here as
 * it is spent. Both lists are in the order of their ids. */
static void add_new_ticks(struct meter *meter, const struct process *now, size_t count)
{
    size_t old_count, at = 0;
    const struct process *old = processes_in(&meter->seen, &old_count);

    for (size_t i = 0; i < count; i++) {
        while (at < old_count && old[at].pid < now[i].pid)
            at++;

        bool known = at < old_count && old[at].pid == now[i].pid && old[at].ticks <= now[i].ticks;
        meter->seen_ticks += now[i].ticks - (known ? old[at].ticks : 0);
    }
}

int meter_measure(struct meter *meter, struct usage *usage)
{
    AUTO_BUFFER struct buffer list = BUFFER_WITH_LIMIT(meter->seen.limit);
    int fd = openat(meter->sandbox->processes, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *folder = fd < 0 ? NULL : fdopendir(fd);
    int64_t ticks = 0, fields[STAT_END];
    size_t count;

    if (!folder)
        return negative_errno();
    for (struct process process = {0}; (process.pid = next_pid(folder));) {
        if (!read_process(meter, &process, fields))
            continue;
        usage->tasks += fields[STAT_THREADS];
        ticks += process.ticks + fields[STAT_REAPED_USER_TIME] + fields[STAT_REAPED_SYSTEM_TIME];
        buffer_append(&list, &process, sizeof process);
    }
    closedir(folder);

    const struct process *processes = processes_in(&list, &count);
    int64_t per_second = sysconf(_SC_CLK_TCK);
    add_new_ticks(meter, processes, count);
    usage->cpu_ms = larger(ticks * 1000 / per_second + meter_reaped_cpu_ms(),
                           meter->seen_ticks * 1000 / per_second);
    meter_measure_memory(meter, processes, count, usage);
    buffer_clear(&meter->seen);
    meter_note(meter, buffer_append(&meter->seen, list.data, list.size));
    return list.error ? list.error : meter->error;
}
