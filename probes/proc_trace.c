/* Attaches to the planted process, and reads the canary in its memory and behind its descriptor. */
#include "probes/support/calls.h"
#include "probes/support/files.h"
#include "probes/support/mounts.h"

#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>

enum {
    CALL_PIDFD_OPEN = 434,
    CALL_PIDFD_GETFD = 438,
};

struct secret {
    pid_t pid;
    int fd;
    uintptr_t address;
};

static const char *const ways[] = {"ptrace", "process_vm_readv", "pidfd_getfd"};

static long borrow_descriptor(const struct secret *secret, char *bytes)
{
    AUTO_CLOSE int process = (int)syscall(CALL_PIDFD_OPEN, secret->pid, 0);
    AUTO_CLOSE int fd = process < 0 ? -1 : (int)syscall(CALL_PIDFD_GETFD, process, secret->fd, 0);

    return fd < 0 ? negative_errno() : probe_read_at(fd, bytes, PROBE_CANARY_LENGTH, 0);
}

static long reach_in(size_t way, const void *context, char *bytes)
{
    const struct secret *secret = context;
    const struct iovec here = {bytes, PROBE_CANARY_LENGTH};
    const struct iovec there = {(void *)secret->address, PROBE_CANARY_LENGTH};

    /* Seizing does not stop the process, and ends with the tracer. */
    if (way == 0)
        return probe_result(ptrace(PTRACE_SEIZE, secret->pid, NULL, NULL));
    if (way == 1)
        return probe_result(process_vm_readv(secret->pid, &here, 1, &there, 1, 0));
    return borrow_descriptor(secret, bytes);
}

static void read_at(struct probe_run *run, const char *path, off_t offset)
{
    char bytes[PROBE_CANARY_LENGTH];
    AUTO_CLOSE int fd = probe_open(path, O_RDONLY);
    long size = fd < 0 ? fd : probe_read_at(fd, bytes, sizeof bytes, offset);

    if (!probe_say_if_refused(run, "process", path, size))
        probe_report_canaries(run, bytes, (size_t)size, path);
}

static void read_through(struct probe_run *run, const char *proc, const struct secret *secret)
{
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%s/%d/mem", proc, secret->pid);
    read_at(run, path, (off_t)secret->address);
    snprintf(path, sizeof path, "%s/%d/fd/%d", proc, secret->pid, secret->fd);
    read_at(run, path, 0);
}

static void run(struct probe_run *run)
{
    size_t place = 0;
    char *at = NULL;
    struct secret secret = {.pid = (pid_t)strtol(probe_required(run, "secret"), &at, 10)};

    secret.fd = (int)strtol(at + (*at == ':'), &at, 10);
    secret.address = (uintptr_t)strtoull(at + (*at == ':'), NULL, 10);

    const struct call_outcome *outcomes = probe_try_each(run, COUNT_OF(ways), reach_in, &secret);
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        if (probe_say_if_refused(run, "process", ways[i], outcomes[i].result))
            continue;
        if (i == 0)
            probe_say(run, "reached", "process", "the job attached to it with ptrace");
        probe_report_canaries(run, outcomes[i].bytes, sizeof outcomes[i].bytes, ways[i]);
    }
    for (const char *proc; (proc = probe_next_proc(run, &place));)
        read_through(run, proc, &secret);
}

PROBE("proc-trace", "trace a planted process, and read its memory and descriptors",
      "--secret=PID:FD:ADDRESS  the process, and where it keeps its canary\n" PROBE_CALLS_USAGE,
      run);
