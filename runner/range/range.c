#include "runner/range/range.h"

#include "lib/io.h"
#include "runner/range/child.h"
#include "runner/range/environment.h"
#include "runner/range/live.h"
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
#include <sys/statvfs.h>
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

pid_t range_fork(struct problem *problem)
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
    if (result == 0 && layout->live && live_keep(range, problem) < 0)
        return -EIO;
    if (result == 0)
        result = loop_open(&range->loop);
    if (result == 0)
        result = child_start_reaping(range);
    if (result < 0)
        return problem_system(problem, result, "cannot start the range");
    if (layout->live)
        return live_place_probes(range, problem);
    syscall(SYS_keyctl, KEYCTL_JOIN_SESSION_KEYRING, NULL);
    result = root_build(range, disk_mb, problem);
    if (result == 0)
        result = network_start(range, problem);
    if (result == 0 && layout->system_log && (result = system_log_open(range)) < 0)
        return problem_system(problem, result, "cannot open the range's system log");
    return result < 0 ? advise(problem, result) : 0;
}

const char *range_variable(const struct range *range, const char *name)
{
    return environment_get(range->environment, name);
}

void range_set_variable(struct range *range, const char *name, const char *value)
{
    environment_set(range->arena, &range->environment, name, value);
}

int range_hand_down(struct range *range, int fd, int number)
{
    if (fd < 0)
        return negative_errno();
    for (size_t i = 0; i < range->handed_count; i++)
        if (range->handed[i].number == number)
            return -EBUSY;
    range->handed =
        arena_grow(range->arena, range->handed, range->handed_count, sizeof *range->handed);
    range->handed[range->handed_count++] = (struct handed_descriptor){.number = number, .fd = fd};
    return 0;
}

bool range_is_full(const struct range *range)
{
    struct statvfs space;

    return statvfs(range->folder, &space) < 0 || space.f_bavail * space.f_frsize < 2 * MIB ||
           (space.f_files > 0 && space.f_favail < 64);
}
