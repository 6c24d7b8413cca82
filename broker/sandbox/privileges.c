/* The privilege that the init needs over a job, and what the job gives up for good. */
#include "broker/sandbox/internal.h"

#include <grp.h>
#include <linux/capability.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

/* A container or a service manager may take these from root. Every later step would still work,
 * but a job of another user could then not be stopped, measured or collected from. */
int step_check_powers(struct sandbox *sandbox)
{
    const struct {
        int number;
        const char *name;
        bool needed;
    } powers[] = {
        {CAP_KILL, "CAP_KILL", true},
        {CAP_DAC_OVERRIDE, "CAP_DAC_OVERRIDE", true},
        {CAP_SYS_PTRACE, "CAP_SYS_PTRACE", !sandbox->cgroup_path},
    };
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct held[_LINUX_CAPABILITY_U32S_3] = {{0}};

    if (!sandbox->privileged)
        return 0;
    if (syscall(SYS_capget, &header, held) < 0)
        return negative_errno();
    for (size_t i = 0; i < COUNT_OF(powers); i++) {
        if (powers[i].needed && !(held[0].effective >> powers[i].number & 1)) {
            snprintf(sandbox->subject, sizeof sandbox->subject, "root needs %s", powers[i].name);
            return -EPERM;
        }
    }
    return 0;
}

/* The hard limit too, so that it cannot be raised. The broker's own is never exceeded. */
static int lower(int resource, int64_t value)
{
    struct rlimit limit;

    if (getrlimit((__rlimit_resource_t)resource, &limit) < 0)
        return negative_errno();
    if (value != LIMIT_NONE && limit.rlim_max > (rlim_t)value)
        limit.rlim_max = (rlim_t)value;
    limit.rlim_cur = limit.rlim_max;
    return checked(setrlimit((__rlimit_resource_t)resource, &limit));
}

/* The kernel counts for each user in each user namespace. There, the init is the job's user too. */
int step_limit_processes(struct sandbox *sandbox)
{
    int64_t most = sandbox->limits.of[LIMIT_PROCESSES];

    if (most == LIMIT_NONE)
        return 0;
    /* A cgroup must be the one that refuses, so that it counts the refusal. */
    return lower(RLIMIT_NPROC, most + !sandbox->privileged + (sandbox->cgroup >= 0));
}

int step_limit_descriptors(struct sandbox *sandbox)
{
    return lower(RLIMIT_NOFILE, sandbox->limits.of[LIMIT_DESCRIPTORS]);
}

/* The limits on CPU and data are far backstops. The watchdog acts first, and says why. */
int step_limit_rest(struct sandbox *sandbox)
{
    int64_t cpu_ms = sandbox->limits.of[LIMIT_CPU_MS];
    int64_t memory_mb = sandbox->limits.of[LIMIT_MEMORY_MB];
    const struct {
        int resource;
        int64_t value;
    } limits[] = {
        {RLIMIT_CPU, cpu_ms == LIMIT_NONE ? LIMIT_NONE : cpu_ms / 500 + 5},
        {RLIMIT_DATA, memory_mb == LIMIT_NONE ? LIMIT_NONE : (memory_mb * 16 + 64 * KIB) * MIB},
        {RLIMIT_CORE, 0},
        {RLIMIT_NICE, 0},
        {RLIMIT_RTPRIO, 0},
        {RLIMIT_MEMLOCK, 64 * KIB},
        {RLIMIT_SIGPENDING, 4096},
    };
    int result = 0;

    for (size_t i = 0; result == 0 && i < COUNT_OF(limits); i++)
        result = lower(limits[i].resource, limits[i].value);
    /* Huge pages would be charged 2 MiB for a touched byte, and outrun the watchdog. */
    return result < 0 ? result : checked(prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0));
}

/* An ordinary user cannot leave their groups. */
int step_drop_groups(struct sandbox *sandbox)
{
    return sandbox->privileged ? checked(setgroups(0, NULL)) : 0;
}

int step_drop_bounding_set(struct sandbox *sandbox)
{
    unsigned long capability = 0;

    (void)sandbox;
    while (prctl(PR_CAPBSET_DROP, capability, 0, 0, 0) == 0)
        capability++;
    return errno == EINVAL && capability > 0 ? 0 : negative_errno();
}

int step_switch_user(struct sandbox *sandbox)
{
    uid_t id = sandbox->job_uid;

    return checked(setresgid(id, id, id) < 0 ? -1 : setresuid(id, id, id));
}

int step_drop_capabilities(struct sandbox *sandbox)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {{0}};

    (void)sandbox;
    return checked(syscall(SYS_capset, &header, none));
}

int step_no_new_privileges(struct sandbox *sandbox)
{
    (void)sandbox;
    return checked(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
}
