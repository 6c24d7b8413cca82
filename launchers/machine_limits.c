#include "launchers/machine_limits.h"

#include "lib/io.h"

#include <fcntl.h>
#include <grp.h>
#include <inttypes.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#define CGROUPS "/sys/fs/cgroup"

enum {
    JOB_USER = 65534
};

int64_t machine_setting(const char *name)
{
    const char *text = getenv(name);

    return text ? strtoll(text, NULL, 10) : 0;
}

static int limit_cgroup(const char *file, int64_t value)
{
    char text[32];

    snprintf(text, sizeof text, "%" PRId64, value);
    return value ? io_write_text(AT_FDCWD, file, text) : 0;
}

static int make_cgroup(void)
{
    if (mount("cgroup2", CGROUPS, "cgroup2", 0, NULL) < 0 || mkdir(CGROUPS "/job", 0755) < 0)
        return negative_errno();

    int result = io_write_text(AT_FDCWD, CGROUPS "/cgroup.subtree_control", "+memory +pids +cpu");
    if (result == 0)
        result = limit_cgroup(CGROUPS "/job/memory.oom.group", 1);
    if (result == 0)
        result = limit_cgroup(CGROUPS "/job/memory.max", machine_setting("memoryMb") * MIB);
    if (result == 0)
        result = limit_cgroup(CGROUPS "/job/pids.max", machine_setting("processes"));
    return result < 0 ? result
                      : limit_cgroup(CGROUPS "/job/cpu.max", machine_setting("cpuPercent") * 1000);
}

int machine_limits_prepare(void)
{
    char options[96];

    /* To tmpfs, 0 is no limit. */
    snprintf(options, sizeof options, "size=%" PRId64 "m,nr_inodes=%" PRId64,
             machine_setting("diskMb"), machine_setting("files"));
    if (mount("disk", "/tmp", "tmpfs", MS_NOSUID | MS_NODEV, options) < 0 ||
        mount("/tmp", "/dev/shm", NULL, MS_BIND, NULL) < 0 || chdir("/tmp") < 0 ||
        mount(NULL, "/", NULL, MS_REMOUNT | MS_BIND | MS_RDONLY, NULL) < 0 ||
        mount(NULL, "/proc", NULL, MS_REMOUNT | MS_RDONLY, "hidepid=invisible") < 0 ||
        chmod("/dev/kmsg", 0600) < 0)
        return negative_errno();
    return make_cgroup();
}

static int lower(__rlimit_resource_t resource, int64_t value)
{
    return value ? setrlimit(resource, &(struct rlimit){(rlim_t)value, (rlim_t)value}) : 0;
}

int machine_limits_enter(void)
{
    AUTO_BUFFER struct buffer filter = BUFFER_WITH_LIMIT(BPF_MAXINSNS * sizeof(struct sock_filter));

    int result = io_read_file("/job/seccomp.bpf", &filter);
    if (result == 0)
        result = io_write_text(AT_FDCWD, CGROUPS "/job/cgroup.procs", "0");
    if (result < 0)
        return result;
    for (unsigned long capability = 0; prctl(PR_CAPBSET_DROP, capability, 0, 0, 0) == 0;)
        capability++;

    struct sock_fprog program = {(unsigned short)(filter.size / sizeof(struct sock_filter)),
                                 (struct sock_filter *)(void *)filter.data};
    if (lower(RLIMIT_NOFILE, machine_setting("descriptors")) < 0 ||
        lower(RLIMIT_CPU, machine_setting("cpuSeconds")) < 0 || setgroups(0, NULL) < 0 ||
        setresgid(JOB_USER, JOB_USER, JOB_USER) < 0 ||
        setresuid(JOB_USER, JOB_USER, JOB_USER) < 0 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program, 0, 0) < 0)
        return negative_errno();

    /* The kernel passes its boot options on as variables. */
    return clearenv() != 0 || setenv("HOME", "/tmp", 1) < 0 ? -ENOMEM : 0;
}
