/*
 * Counts the memory that a job holds and the kernel cannot take back: private pages, page tables,
 * shared anonymous mappings, memory files and System V objects, each once. Mapped files are not
 * counted; those that the job wrote are under diskMb.
 */
#include "broker/sandbox/internal.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/kcmp.h>
#include <stdio.h>
#include <sys/msg.h>
#include <sys/sem.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>

/* While the watchdog reads, it stops nothing, and mappings cost a job next to nothing. So the
 * reading has a budget, in bytes of text, and a job that exceeds it is over its memory. */
enum {
    LEAST_BUDGET = 16 << 20,
    BUDGET_PER_MB = 128 << 10, /* of the job's limit */
    COST_OF_OBJECT = 512,
};

struct shared_object {
    ino_t inode;
    int64_t size_kb;
};

static int64_t system_v_kb(void)
{
    union {
        struct shm_info segments;
        struct shmid_ds segment;
        struct msginfo queues;
        struct msqid_ds queue;
        struct seminfo semaphores;
    } info;
    int64_t bytes = 0;

    if (shmctl(0, SHM_INFO, &info.segment) >= 0)
        bytes += (int64_t)(info.segments.shm_rss + info.segments.shm_swp) * sysconf(_SC_PAGESIZE);
    if (msgctl(0, MSG_INFO, &info.queue) >= 0)
        bytes += info.queues.msgtql + (int64_t)info.queues.msgmap * 64; /* text and headers */
    if (semctl(0, 0, SEM_INFO, &info.semaphores) >= 0)
        bytes += (int64_t)info.semaphores.semaem * 64; /* each has a cache line */
    return bytes / KIB;
}

/* The next line of maps or smaps that has the device, but for System V segments; or NULL. */
static const char *next_shared(const char *text, const char *device)
{
    for (const char *at = text; (at = strstr(at, device)); at++) {
        const char *name = at + strlen(device);
        const char *line = at;

        while (line > text && line[-1] != '\n')
            line--;
        /* A file's name may hold the same text, but not this early in the line. */
        if (!memchr(line, '/', (size_t)(at - line)) &&
            !starts_with(name + strspn(name, "0123456789 "), "/SYSV"))
            return line;
    }
    return NULL;
}

static const char *after_line(const char *line)
{
    return strchrnul(line, '\n');
}

/* Root can ask the object behind a mapping, and so sees pages that no process has mapped. */
static void list_objects(struct meter *meter, pid_t task, const char *maps, const char *device,
                         struct buffer *objects)
{
    for (const char *line = maps; (line = next_shared(line, device)); line = after_line(line)) {
        char path[96], *end;
        uint64_t first = strtoull(line, &end, 16);
        struct stat status;

        snprintf(path, sizeof path, "%d/map_files/%" PRIx64 "-%llx", task, first,
                 strtoull(end + 1, NULL, 16));
        meter->effort += COST_OF_OBJECT;
        int result = checked(fstatat(meter->sandbox->processes, path, &status, 0));
        if (result == 0)
            result =
                buffer_append(objects, &(struct shared_object){status.st_ino, status.st_blocks / 2},
                              sizeof(struct shared_object));
        if (result != -EACCES) /* which is also what the link of a process that just ended says */
            meter_note(meter, result);
    }
}

static int by_inode(const void *a, const void *b)
{
    ino_t left = ((const struct shared_object *)a)->inode;
    ino_t right = ((const struct shared_object *)b)->inode;

    return (left > right) - (left < right);
}

static int64_t distinct_kb(struct buffer *list)
{
    struct shared_object *objects = (void *)list->data;
    size_t count = list->size / sizeof *objects;
    int64_t total = 0;

    if (count > 0)
        qsort(objects, count, sizeof *objects, by_inode);
    for (size_t i = 0; i < count; i++)
        if (i == 0 || objects[i].inode != objects[i - 1].inode)
            total += objects[i].size_kb;
    return total;
}

static int64_t shared_mappings_kb(struct meter *meter, const struct process *processes,
                                  size_t count, int64_t budget)
{
    AUTO_BUFFER struct buffer objects = BUFFER_WITH_LIMIT(64 * MIB);
    struct stat memory_file;
    char device[32];
    int64_t total = 0;

    /* Anonymous shared memory is on the same hidden file system as the order. */
    if (fstat(meter->sandbox->fds[ORDER_ITEMS], &memory_file) < 0) {
        meter_note(meter, negative_errno());
        return 0;
    }
    snprintf(device, sizeof device, " %02x:%02x ", major(memory_file.st_dev),
             minor(memory_file.st_dev));
    meter->effort = 0;
    for (size_t i = 0; i < count && meter->effort <= budget; i++) {
        const char *line = meter_read(meter, processes[i].task, "maps");

        if (meter->sandbox->privileged) {
            list_objects(meter, processes[i].task, line, device, &objects);
        } else if (next_shared(line, device)) {
            line = meter_read(meter, processes[i].task, "smaps");
            for (; (line = next_shared(line, device)); line = after_line(line))
                total += meter_number(line, "\nPss:") + meter_number(line, "\nSwap:");
        }
    }
    return total + distinct_kb(&objects);
}

/* Quick, but a page that a fork left shared is counted for each process, unless `exact`. */
static int64_t private_kb(struct meter *meter, const struct process *process, bool exact)
{
    if (exact && syscall(SYS_kcmp, process->task, process->parent, KCMP_VM, 0, 0) == 0)
        return 0; /* between vfork and exec, it is in its parent's memory */

    const char *text = meter_read(meter, process->task, "status");
    int64_t tables = meter_number(text, "\nVmPTE:");
    int64_t pages = meter_number(text, "\nRssAnon:") + meter_number(text, "\nVmSwap:");

    if (exact && strstr(text = meter_read(meter, process->task, "smaps_rollup"), "\nPss_Anon:"))
        pages = meter_number(text, "\nPss_Anon:") + meter_number(text, "\nSwapPss:");
    else if (exact && !strstr(meter_read(meter, process->task, "status"), "\nRssAnon:"))
        pages = 0; /* it has exited meanwhile */
    return tables + pages;
}

static int64_t all_private_kb(struct meter *meter, const struct process *processes, size_t count,
                              bool exact)
{
    int64_t total = 0;

    for (size_t i = 0; i < count; i++)
        total += private_kb(meter, &processes[i], exact);
    return total;
}

void meter_measure_memory(struct meter *meter, const struct process *processes, size_t count,
                          struct usage *usage)
{
    int64_t limit_mb = meter->sandbox->limits.of[LIMIT_MEMORY_MB];
    int64_t budget = LEAST_BUDGET + larger(limit_mb, 0) * BUDGET_PER_MB;
    int64_t common = shared_mappings_kb(meter, processes, count, budget) + system_v_kb() +
                     meter_used_kb(meter->sandbox->memory_files);

    usage->out_of_memory = limit_mb != LIMIT_NONE && meter->effort > budget;

    int64_t bound = common + all_private_kb(meter, processes, count, false);
    usage->memory_kb = bound;
    usage->memory_is_exact = count <= 1;

    /* Walking page tables is slow: do it for a verdict, or for what may be a new peak. */
    bool over = limit_mb != LIMIT_NONE && bound > limit_mb * KIB;
    if (count <= 1 || usage->out_of_memory ||
        (!over && bound <= meter->bound_when_exact_kb + bound / 16))
        return;
    meter->bound_when_exact_kb = bound;
    usage->memory_is_exact = true;
    usage->memory_kb = common + all_private_kb(meter, processes, count, true);

    /* When processes exit during a reading, their shares of a page pass to those that are read
     * later, and the sum is too high. So a verdict takes two readings. */
    if (limit_mb != LIMIT_NONE && usage->memory_kb > limit_mb * KIB)
        usage->memory_kb =
            smaller(usage->memory_kb, common + all_private_kb(meter, processes, count, true));
}
