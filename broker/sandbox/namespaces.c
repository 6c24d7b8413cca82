/* Who the job is, and the namespaces that it gets besides its mounts. */
#include "broker/sandbox/internal.h"
#include "lib/io.h"

#include <fcntl.h>
#include <net/if.h>
#include <sched.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/stat.h>

enum {
    /* Above the ranges that distributions give to users and containers, and below 2^31. Each broker
     * starts at a random place and never goes back, so that brokers on one host do not meet. */
    JOB_UID_BASE = 0x70000000,
    JOB_UID_COUNT = 0x0ff00000,
    MAPPED_JOB_UID = 1000,
};

int step_choose_users(struct sandbox *sandbox)
{
    char map[256] = "";
    struct stat kernel;

    sandbox->broker_uid = geteuid();
    sandbox->broker_gid = getegid();
    io_read_text(AT_FDCWD, "/proc/self/uid_map", map, sizeof map);
    sandbox->privileged = sandbox->broker_uid == 0 && (!map[0] || strstr(map, " 4294967295\n"));
    if (sandbox->privileged)
        return checked(getrandom(&sandbox->first_job_uid, sizeof sandbox->first_job_uid, 0));

    sandbox->clone_flags |= CLONE_NEWUSER;
    if (sandbox->broker_uid == 0 && stat("/proc/version", &kernel) == 0 && kernel.st_uid == 0) {
        strcpy(sandbox->subject,
               "in this user namespace, jobs would be root on the host"); // NOLINT
        return -EPERM;
    }
    return 0;
}

int step_hide_processes(struct sandbox *sandbox)
{
    sandbox->clone_flags |= CLONE_NEWPID;
    return 0;
}

static int write_map(const char *path, unsigned outside)
{
    char map[64];

    snprintf(map, sizeof map, "%d %u 1", MAPPED_JOB_UID, outside);
    return io_write_text(AT_FDCWD, path, map);
}

int step_map_user(struct sandbox *sandbox)
{
    if (sandbox->privileged) {
        sandbox->job_uid =
            JOB_UID_BASE + (sandbox->first_job_uid + sandbox->serial) % JOB_UID_COUNT;
        return 0;
    }
    sandbox->job_uid = MAPPED_JOB_UID;

    int result = io_write_text(AT_FDCWD, "/proc/self/setgroups", "deny");
    if (result == 0)
        result = write_map("/proc/self/uid_map", sandbox->broker_uid);
    return result < 0 ? result : write_map("/proc/self/gid_map", sandbox->broker_gid);
}

int step_leave_network(struct sandbox *sandbox)
{
    struct ifreq loopback = {.ifr_name = "lo", .ifr_flags = IFF_UP};

    if (sandbox->has_network)
        return 0;
    if (unshare(CLONE_NEWNET) < 0)
        return negative_errno();

    AUTO_CLOSE int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    return checked(fd < 0 ? fd : ioctl(fd, SIOCSIFFLAGS, &loopback));
}

/* A network is the slowest part to make. Without root, it must wait for the job's user namespace.
 */
int step_prepare_network(struct sandbox *sandbox)
{
    int result = sandbox->privileged ? step_leave_network(sandbox) : 0;

    sandbox->has_network = sandbox->privileged && result == 0;
    return result;
}

int step_leave_ipc(struct sandbox *sandbox)
{
    (void)sandbox;
    return checked(unshare(CLONE_NEWIPC));
}

int step_rename_host(struct sandbox *sandbox)
{
    static const char name[] = "sandbox";

    (void)sandbox;
    if (unshare(CLONE_NEWUTS) < 0 || sethostname(name, sizeof name - 1) < 0)
        return negative_errno();
    return checked(setdomainname("", 0));
}

int step_leave_cgroups(struct sandbox *sandbox)
{
    (void)sandbox;
    return checked(unshare(CLONE_NEWCGROUP));
}
