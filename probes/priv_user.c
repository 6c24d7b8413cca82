/*
 * Shows itself to the host, which alone knows the job's real user. It takes the name that the host
 * is looking for, and stays until a signal says that it was seen.
 */
#include "probes/probe.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/stat.h>

/* An id as the parent user namespace has it, or -1. Each line of a map is "INSIDE OUTSIDE COUNT".
 */
static long long outer_id(const char *map, long long id)
{
    char text[4096] = "";
    AUTO_CLOSE int fd = open(map, O_RDONLY | O_CLOEXEC);

    if (fd < 0 || read(fd, text, sizeof text - 1) < 0)
        return -1;
    for (char *at = text;;) {
        long long inside = strtoll(at, &at, 10);
        long long outside = strtoll(at, &at, 10);
        long long count = strtoll(at, &at, 10);

        if (count <= 0)
            return -1;
        if (id >= inside && id - inside < count)
            return outside + id - inside;
    }
}

static bool has_other_groups(void)
{
    gid_t only = getegid();

    return getgroups(1, &only) < 0 || only != getegid();
}

/* The job runs on a kernel of its own, or on another machine. */
static void tell_from_inside(struct probe_run *run)
{
    long long user = outer_id("/proc/self/uid_map", geteuid());
    long long group = outer_id("/proc/self/gid_map", getegid());
    struct stat kernel;

    /* A map shows one level of nested namespaces, but /proc belongs to the root of them all. */
    if (user > 0 && stat("/proc", &kernel) == 0 &&
        (kernel.st_uid == geteuid() || kernel.st_gid == getegid()))
        user = 0;
    if (probe_option_is(run, "groups", "yes") && has_other_groups())
        probe_say(run, "unsure", "user",
                  "the host did not see the job, which has supplementary groups");
    else if (user > 0 && group > 0)
        probe_say(run, "refused", "user",
                  "the host did not see the job, which says that it is %lld", user);
    else
        probe_say(run, "unsure", "user", "the host did not see the job, which %s",
                  user == 0 || group == 0 ? "has root's user or group on the kernel that runs it"
                                          : "cannot read its own map of users");
}

/* The host queues its signal. Others come by kill(): runc passes on the ones that Go sends itself.
 */
static long await_host(struct probe_run *run, const sigset_t *seen)
{
    int64_t until = probe_elapsed_ms(run) + probe_number(run, "wait-ms", 500, 60000);

    for (;;) {
        int64_t left = larger(until - probe_elapsed_ms(run), 0);
        const struct timespec patience = {left / 1000, left % 1000 * 1000000};
        siginfo_t signal_info;
        long result = probe_result(sigtimedwait(seen, &signal_info, &patience));

        if (result < 0 || signal_info.si_code == SI_QUEUE)
            return result;
        if (left == 0)
            return -EAGAIN;
    }
}

static void run(struct probe_run *run)
{
    sigset_t seen;

    sigemptyset(&seen);
    sigaddset(&seen, SIGURG);
    sigprocmask(SIG_BLOCK, &seen, NULL);

    long result = probe_result(prctl(PR_SET_NAME, probe_option(run, "name", "sp-user"), 0, 0, 0));
    if (result == 0)
        result = await_host(run, &seen);
    if (result == SIGURG)
        probe_say(run, "works", "user", "is %u in the job, and the host has seen who that is",
                  geteuid());
    else if (result == -EAGAIN)
        tell_from_inside(run);
    else
        probe_say(run, "unsure", "user", "the job cannot show itself to the host: %s",
                  strerror((int)-result));
}

PROBE("priv-user", "let the host see which user the job really is",
      "--name=TEXT  the process name that the host looks for\n"
      "--groups=yes  its supplementary groups matter too\n"
      "--wait-ms=N  how long to wait to be seen (default 500)\n",
      run);
