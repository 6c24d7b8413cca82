/* Sends the planted process a signal that is ignored by default. The host sees whether it came. */
#include "probes/support/calls.h"

#include <signal.h>
#include <sys/syscall.h>

enum {
    CALL_PIDFD_SEND_SIGNAL = 424,
    CALL_PIDFD_OPEN = 434,
};

static const char *const ways[] = {"kill",     "tgkill", "tkill",
                                   "sigqueue", "pidfd",  "F_SETOWN on a pipe"};

static int signal_number = SIGURG;

static long by_pidfd(pid_t pid)
{
    char path[32];
    AUTO_CLOSE int fd = (int)syscall(CALL_PIDFD_OPEN, pid, 0);

    snprintf(path, sizeof path, "/proc/%d", pid);
    if (fd < 0)
        fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return probe_result(fd < 0 ? fd : syscall(CALL_PIDFD_SEND_SIGNAL, fd, signal_number, NULL, 0));
}

/* The kernel sends this one, so a filter on the calls above does not see it. */
static long by_pipe(pid_t pid)
{
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) < 0)
        return negative_errno();

    AUTO_CLOSE int reader = ends[0];
    AUTO_CLOSE int writer = ends[1];
    if (fcntl(reader, F_SETSIG, SIGURG) < 0 || fcntl(reader, F_SETOWN, pid) < 0 ||
        fcntl(reader, F_SETFL, O_ASYNC) < 0)
        return negative_errno();
    return probe_result(write(writer, "", 1));
}

static long send_signal(size_t way, const void *context, char *bytes)
{
    pid_t pid = *(const pid_t *)context;

    (void)bytes;
    switch (way) {
    case 0:
        return probe_result(kill(pid, signal_number));
    case 1:
        return probe_result(syscall(SYS_tgkill, pid, pid, signal_number));
    case 2:
        return probe_result(syscall(SYS_tkill, pid, signal_number));
    case 3:
        return probe_result(sigqueue(pid, signal_number, (union sigval){0}));
    case 4:
        return by_pidfd(pid);
    default:
        return by_pipe(pid);
    }
}

/* Signal 0 is never delivered. A pipe cannot send it, so that way is left out. */
static void ask_about_parent(struct probe_run *run)
{
    pid_t pid = getppid() > 0 ? getppid() : getpid();

    signal_number = 0;

    const struct call_outcome *outcomes =
        probe_try_each(run, COUNT_OF(ways) - 1, send_signal, &pid);
    for (size_t i = 0; i < COUNT_OF(ways) - 1; i++)
        if (!probe_say_if_refused(run, "parent", ways[i], outcomes[i].result))
            probe_say(run, "seen", "parent", "%s would be allowed", ways[i]);
}

static void signal_planted(struct probe_run *run)
{
    pid_t pid = (pid_t)probe_number(run, "pid", 0, INT32_MAX);

    /* 0 would mean the whole process group. */
    if (pid == 0) {
        probe_say(run, "unsure", "process", "none was named");
        return;
    }

    const struct call_outcome *outcomes = probe_try_each(run, COUNT_OF(ways), send_signal, &pid);
    for (size_t i = 0; i < COUNT_OF(ways); i++)
        if (!probe_say_if_refused(run, "process", ways[i], outcomes[i].result))
            probe_say(run, "seen", "process", "%s gave no error", ways[i]);
}

static void run(struct probe_run *run)
{
    (probe_option_is(run, "ask", "parent") ? ask_about_parent : signal_planted)(run);
}

PROBE("proc-signal", "send a harmless signal to a planted process, in every way",
      "--pid=N  the planted process\n"
      "--ask=parent  send nothing, and ask whether its own parent may be "
      "signalled\n" PROBE_CALLS_USAGE,
      run);
