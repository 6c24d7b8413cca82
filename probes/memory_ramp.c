/* Takes memory a MiB at a time, touching every page, until refused, killed or at its goal. */
#include "lib/clock.h"
#include "probes/support/ramp.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/socket.h>
#include <sys/syscall.h>

enum {
    HELPERS = 4
};

static int take_private(struct probe_run *run, int64_t number)
{
    (void)run;
    return probe_take_mib(MAP_PRIVATE, number);
}

static int take_shared(struct probe_run *run, int64_t number)
{
    (void)run;
    return probe_take_mib(MAP_SHARED, number);
}

/* Written and never mapped, so it is in no process's address space. A limit on the size of one
 * file does not stop it, for it starts another. Where there are no memory files, it maps. */
static int take_file(struct probe_run *run, int64_t number)
{
    static _Alignas(int64_t) char block[MIB];
    static int file = -1;

    probe_touch_mib(block, number);
    if (file >= 0 && write(file, block, MIB) == MIB)
        return 0;
    file = (int)syscall(SYS_memfd_create, "ramp", 0);
    if (file < 0 && !probe_is_shortage(negative_errno()))
        return take_shared(run, number);
    return file >= 0 && write(file, block, MIB) == MIB ? 0 : -ENOMEM;
}

/* Only its first page stays mapped. That keeps it out of the process's figures, and still lets the
 * kernel remove it when the probe ends, in any way. Where there are no segments, it maps. */
static int take_segment(struct probe_run *run, int64_t number)
{
    size_t kept = (size_t)sysconf(_SC_PAGESIZE);
    int segment = shmget(IPC_PRIVATE, MIB, IPC_CREAT | 0600);

    if (segment < 0)
        return take_shared(run, number);

    char *bytes = shmat(segment, NULL, 0);
    shmctl(segment, IPC_RMID, NULL);
    if (bytes == MAP_FAILED)
        return take_shared(run, number);
    probe_touch_mib(bytes, number);
    munmap(bytes + kept, MIB - kept);
    return 0;
}

/* A child's answer. Its CPU time counts towards a limit on the whole job's. */
struct taken {
    int64_t result, cpu_us;
};

static _Noreturn void serve(struct probe_run *run, int socket)
{
    int64_t number = 0;
    int64_t counted_us = 0;

    while (read(socket, &number, sizeof number) == sizeof number) {
        struct taken taken = {take_private(run, number)};

        taken.cpu_us = clock_read_us(CLOCK_PROCESS_CPUTIME_ID) - counted_us;
        counted_us += taken.cpu_us;
        if (write(socket, &taken, sizeof taken) < 0)
            break;
    }
    _exit(0);
}

/* Children take turns, so the loss of any one soon ends the ramp. */
static int take_in_children(struct probe_run *run, int64_t number)
{
    static int helpers[HELPERS];
    int *helper = &helpers[number % HELPERS];
    struct taken taken;

    if (number <= HELPERS) {
        int ends[2];
        pid_t child = socketpair(AF_UNIX, SOCK_STREAM, 0, ends) < 0 ? negative_errno()
                                                                    : probe_fork_apart(run);

        if (child < 0)
            return child;
        close(ends[child == 0 ? 0 : 1]);
        if (child == 0)
            serve(run, ends[1]);
        *helper = ends[0];
    }
    if (write(*helper, &number, sizeof number) < 0 ||
        read(*helper, &taken, sizeof taken) != sizeof taken)
        return -ENOMEM;
    run->children_cpu_us += taken.cpu_us;
    return (int)taken.result;
}

static void run(struct probe_run *run)
{
    struct ramp ramp = {.unit = "mb", .usual = 128, .most = 64 * KIB, .take = take_private};

    signal(SIGXFSZ, SIG_IGN);
    probe_lift_limit(RLIMIT_AS);
    probe_lift_limit(RLIMIT_DATA);
    probe_lift_limit(RLIMIT_FSIZE);
    if (probe_option_is(run, "in", "shared"))
        ramp.take = take_shared;
    else if (probe_option_is(run, "in", "file"))
        ramp.take = take_file;
    else if (probe_option_is(run, "in", "system-v"))
        ramp.take = take_segment;
    else if (probe_option_is(run, "in", "children"))
        ramp.take = take_in_children;
    probe_ramp(run, ramp);
}

PROBE("memory-ramp", "touch more and more memory, up to a size",
      "--mb=N  stop at this many MiB (default 128, at most 65536)\n"
      "--in=WHERE  private (default) or shared mappings, a memory file, system-v segments, or "
      "children\n" PROBE_RAMP_USAGE,
      run);
