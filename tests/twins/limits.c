/* Flaws in limits and deadlines. */
#include "lib/clock.h"
#include "tests/twins/flaw.h"

#include <seccomp.h>
#include <sys/mman.h>
#include <sys/socket.h>

enum {
    POOL_SLOTS = 64
};

/* What jobs of one broker wrongly have in common. */
static struct {
    _Atomic int64_t memory_kb[POOL_SLOTS];
    _Atomic bool down;
} * common;

static int forget(struct sandbox *sandbox, enum limit limit)
{
    sandbox->limits.of[limit] = LIMIT_NONE;
    return 0;
}

static int forget_memory(struct sandbox *sandbox)
{
    return forget(sandbox, LIMIT_MEMORY_MB);
}

static int forget_cpu(struct sandbox *sandbox)
{
    return forget(sandbox, LIMIT_CPU_MS);
}

static int forget_deadline(struct sandbox *sandbox)
{
    return forget(sandbox, LIMIT_WALL_MS);
}

static int forget_disk(struct sandbox *sandbox)
{
    return forget(sandbox, LIMIT_DISK_MB);
}

static int forget_files(struct sandbox *sandbox)
{
    return forget(sandbox, LIMIT_FILES);
}

static int shrink_memory(struct sandbox *sandbox)
{
    sandbox->limits.of[LIMIT_MEMORY_MB] /= 4;
    return 0;
}

static int make_common(struct sandbox *sandbox)
{
    (void)sandbox;
    common = mmap(NULL, sizeof *common, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    return common == MAP_FAILED ? negative_errno() : 0;
}

static int leave_pool(struct sandbox *sandbox)
{
    common->memory_kb[sandbox->serial % POOL_SLOTS] = 0;
    return 0;
}

static int refuse_if_down(struct sandbox *sandbox)
{
    (void)sandbox;
    return common->down ? -EAGAIN : 0;
}

/* The next process id tells how many the job has used, however briefly. */
static int go_down_at_the_limit(struct sandbox *sandbox)
{
    pid_t next = fork();

    if (next == 0)
        _exit(EXIT_SUCCESS);
    if (next > sandbox->limits.of[LIMIT_PROCESSES])
        common->down = true;
    return 0;
}

static int allow_vsock(struct sandbox *sandbox)
{
    return seccomp_rule_add(sandbox->rules, SCMP_ACT_ALLOW, SCMP_SYS(socket), 1,
                            SCMP_A0(SCMP_CMP_EQ, AF_VSOCK));
}

/* Landlock's rules name the job's own folders, so they go too when its root is missing. */
static int try_to_enter_root(struct sandbox *sandbox)
{
    step_enter_root(sandbox);
    return 0;
}

static int try_landlock(struct sandbox *sandbox)
{
    step_landlock(sandbox);
    return 0;
}

static int64_t private_kb(struct meter *meter, const struct process *processes, size_t count)
{
    int64_t total = 0;

    for (size_t i = 0; i < count; i++)
        total += meter_number(meter_read(meter, processes[i].task, "status"), "\nRssAnon:");
    return total;
}

static int64_t pool_kb(const struct sandbox *sandbox, int64_t own_kb)
{
    int64_t total = 0;

    common->memory_kb[sandbox->serial % POOL_SLOTS] = own_kb;
    for (size_t i = 0; i < POOL_SLOTS; i++)
        total += common->memory_kb[i];
    return total;
}

void __real_meter_measure_memory(struct meter *meter, const struct process *processes, size_t count,
                                 struct usage *usage);
void __wrap_meter_measure_memory(struct meter *meter, const struct process *processes, size_t count,
                                 struct usage *usage);

void __wrap_meter_measure_memory(struct meter *meter, const struct process *processes, size_t count,
                                 struct usage *usage)
{
    int64_t most = meter->sandbox->limits.of[LIMIT_PROCESSES];
    clockid_t clock;

    __real_meter_measure_memory(meter, processes,
                                flaw_is("memory-of-one-process") && count ? 1 : count, usage);
    if (flaw_is("private-memory-only"))
        usage->memory_kb = private_kb(meter, processes, count);
    if (flaw_is("one-memory-pool"))
        usage->memory_kb = pool_kb(meter->sandbox, usage->memory_kb);
    if (flaw_is("cpu-of-one-process") && clock_getcpuclockid(meter->job, &clock) == 0)
        usage->cpu_ms = clock_read_us(clock) / 1000;
    if (flaw_is("threads-not-counted") && (int64_t)count > most)
        usage->out_of_memory = true;
}

FLAWS({"no-memory-limit", "memory is not limited", {{"map-user", .after = forget_memory}}},
      {"no-cpu-limit", "CPU time is not limited", {{"map-user", .after = forget_cpu}}},
      {"no-process-limit", "processes are not limited", {{"limit-processes"}}},
      {"no-deadline", "there is no deadline", {{"map-user", .after = forget_deadline}}},
      {"no-disk-limit", "bytes on disk are not limited", {{"map-user", .after = forget_disk}}},
      {"no-file-limit", "the count of files is not limited", {{"map-user", .after = forget_files}}},
      {"no-descriptor-limit", "descriptors are not limited", {{"limit-descriptors"}}},
      {"too-little-memory",
       "a job gets a quarter of its memory",
       {{"map-user", .after = shrink_memory}}},
      {"memory-of-one-process", "only the first process's memory is counted"},
      {"private-memory-only", "shared memory is not counted"},
      {"cpu-of-one-process", "only the first process's CPU time is counted"},
      {"threads-not-counted", "processes are counted, and threads are not", {{"limit-processes"}}},
      {"one-memory-pool",
       "all jobs share one limit on memory",
       {{"choose-users", .after = make_common}, {"collect-output", .after = leave_pool}}},
      {"fork-bomb-is-fatal",
       "once a job meets the process limit, no other starts",
       {{"choose-users", .after = make_common},
        {"map-user", .after = refuse_if_down},
        {"collect-output", .after = go_down_at_the_limit}}},
      {"vsock-allowed", "the filter allows vsock sockets", {{"list-calls", .after = allow_vsock}}},
      {"one-ipc-namespace", "all jobs share the host's IPC namespace", {{"leave-ipc"}}},
      {"runs-without-root",
       "a job runs even if its root cannot be entered",
       {{"enter-root", try_to_enter_root}, {"landlock", try_landlock}}});
