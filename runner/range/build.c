#include "runner/range/build.h"

#include "lib/io.h"
#include "runner/range/child.h"
#include "runner/range/network.h"
#include "runner/range/root.h"
#include "runner/range/system_log.h"

#include <fcntl.h>
#include <linux/keyctl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

static bool setting_is(const char *path, const char *value)
{
    char text[32];

    return io_read_text(AT_FDCWD, path, text, sizeof text) == 0 && same_text(text, value);
}

/* Appends how to get namespaces on this machine to a problem that says they were refused. */
static int advise(struct problem *problem, int error)
{
    const char *advice = "Run it as root on the host, or in a container started with --privileged.";

    if (error != -EPERM && error != -EACCES && error != -ENOSPC && error != -EINVAL &&
        error != -ENOSYS)
        return error;
    if (error == -ENOSYS)
        advice = "The range needs Linux 5.12 or later, and no filter on namespace and mount calls.";
    else if (error == -ENOSPC)
        advice = "Raise the limits that `sysctl user` shows, such as user.max_user_namespaces.";
    else if (geteuid() != 0 &&
             setting_is("/proc/sys/kernel/apparmor_restrict_unprivileged_userns", "1\n"))
        advice = "AppArmor restricts user namespaces here, as on Ubuntu 24.04. Run it with sudo, "
                 "or load an AppArmor profile that grants sandproof `userns`.";
    else if (geteuid() != 0 && setting_is("/proc/sys/kernel/unprivileged_userns_clone", "0\n"))
        advice = "Run it with sudo, or set kernel.unprivileged_userns_clone=1.";
    return problem_set(problem, error, "%s. %s", problem->text, advice);
}

/* The user keeps their own ids, so that the target is started as it would be outside. */
static int map_user(uid_t user, gid_t group)
{
    char users[32];
    char groups[32];

    snprintf(users, sizeof users, "%u %u 1", user, user);
    snprintf(groups, sizeof groups, "%u %u 1", group, group);

    int result = io_write_text(AT_FDCWD, "/proc/self/setgroups", "deny");
    if (result == 0)
        result = io_write_text(AT_FDCWD, "/proc/self/uid_map", users);
    return result < 0 ? result : io_write_text(AT_FDCWD, "/proc/self/gid_map", groups);
}

/* The child is alone in fresh namespaces, and is killed if its parent dies. */
static pid_t fork_apart(struct problem *problem)
{
    uid_t user = geteuid();
    gid_t group = getegid();
    unsigned long flags = CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWNET | CLONE_NEWIPC | CLONE_NEWUTS |
                          (user ? CLONE_NEWUSER : 0);
    AUTO_CLOSE int parent = (int)syscall(SYS_pidfd_open, getpid(), 0);

    pid_t child =
        parent < 0 ? -1 : (pid_t)syscall(SYS_clone, flags | SIGCHLD, NULL, NULL, NULL, NULL);
    if (child < 0)
        return advise(problem, problem_system(problem, negative_errno(),
                                              "cannot make the range's namespaces"));
    if (child > 0)
        return child;

    /* If the map is refused, so is the first mount, which reports it. */
    if (user)
        map_user(user, group);
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 ||
        poll(&(struct pollfd){parent, POLLIN, 0}, 1, 0) != 0)
        _exit(EXIT_FAILURE);
    return 0;
}

/* Nothing of the real launcher's may be found here: its terminal, descriptors and variables. */
static int leave_host_behind(int keep_fd)
{
    int null = open("/dev/null", O_RDWR); /* becomes the standard three */

    if (null < 0 || setsid() < 0)
        return negative_errno();
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        dup2(null, fd);
    if ((keep_fd > 3 && syscall(SYS_close_range, 3, keep_fd - 1, 0) < 0) ||
        syscall(SYS_close_range, keep_fd + 1, ~0U, 0) < 0)
        return negative_errno();
    for (char **variable = environ; variable && *variable; variable++)
        memset(*variable, 0, strlen(*variable));
    clearenv();
    return 0;
}

int range_build(struct arena *arena, const struct range_layout *layout, int64_t disk_mb,
                int keep_fd, struct range *range, struct problem *problem)
{
    *range = (struct range){.arena = arena,
                            .layout = layout,
                            .probes = RANGE_PROBES,
                            .folder = "/run",
                            .input = -1,
                            .scratch = -1,
                            .host_network = -1,
                            .world_network = -1};
    strings_add_all(arena, &range->environment, layout->environment);

    int result = leave_host_behind(keep_fd);
    return result < 0 ? problem_system(problem, result, "cannot start the range")
                      : layout->site.kind->build(range, disk_mb, problem);
}

int range_start_serving(struct range *range, struct problem *problem)
{
    int result = loop_open(&range->loop);

    if (result == 0)
        result = child_start_reaping(range);
    return result < 0 ? problem_system(problem, result, "cannot start the range") : 0;
}

static int build_fake_host(struct range *range, int64_t disk_mb, struct problem *problem)
{
    int result = range_start_serving(range, problem);

    syscall(SYS_keyctl, KEYCTL_JOIN_SESSION_KEYRING, NULL);
    if (result == 0)
        result = root_build(range, disk_mb, problem);
    if (result == 0)
        result = network_start(range, problem);
    if (result == 0 && range->layout->system_log && (result = system_log_open(range)) < 0)
        return problem_system(problem, result, "cannot open the range's system log");
    return result < 0 ? advise(problem, result) : 0;
}

static const struct site_kind range_kind = {"range", true, fork_apart, build_fake_host, SIGKILL};

const struct site site_range = {&range_kind, STARTER_LAUNCHER, .job_visible = true,
                                .on_our_network = true};
