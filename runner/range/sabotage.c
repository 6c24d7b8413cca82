#include "runner/range/sabotage.h"

#include "runner/base/path.h"

#include <limits.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

/* A socket that nothing listens on: opening it fails for everyone. */
#define DEAD_NODE "/run/sandproof-dead"

#define NEW_NAMESPACES                                                                             \
    (CLONE_NEWCGROUP | CLONE_NEWIPC | CLONE_NEWNET | CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWUSER |  \
     CLONE_NEWUTS)

static int cover(struct range *range, const char *path, struct strings *covered)
{
    struct stat status;

    if (stat(path, &status) < 0 || (mknod(DEAD_NODE, S_IFSOCK, 0) < 0 && errno != EEXIST) ||
        (S_ISDIR(status.st_mode) ? mount("hidden", path, "tmpfs", MS_RDONLY, "mode=0")
                                 : mount(DEAD_NODE, path, NULL, MS_BIND, NULL)) < 0)
        return negative_errno();
    strings_add(range->arena, covered, path);
    return 0;
}

int sabotage_cover(struct range *range, const char *name, struct strings *covered)
{
    const char *search = range_variable(range, "PATH");
    int result = -ENOENT;

    if (strchr(name, '/'))
        return cover(range, name, covered);
    for (const char *path; covered->count < 16 &&
                           (path = path_find_program(range->arena, name, search ? search : ""));)
        if ((result = cover(range, path, covered)) < 0)
            break;
    return result;
}

void sabotage_uncover(struct strings covered)
{
    STRINGS_EACH (path, covered)
        umount2(path, MNT_DETACH);
}

/* A call is refused if its first argument has any of `bits`, or is `value`; or else always. */
static const struct refusal {
    const char *name;
    uint32_t number, error, bits, value;
} refusals[] = {
    {"unshare", SYS_unshare, EPERM},
    {"mount", SYS_mount, EPERM},
    {"pivot_root", SYS_pivot_root, EPERM},
    {"chroot", SYS_chroot, EPERM},
    {"seccomp", SYS_seccomp, EPERM},
    {"landlock_restrict_self", SYS_landlock_restrict_self, EPERM},
    {"namespaces", SYS_unshare, EPERM, .bits = NEW_NAMESPACES},
    {"namespaces", SYS_clone, EPERM, .bits = NEW_NAMESPACES},
    {"namespaces", SYS_clone3, ENOSYS},
    {"seccomp filters", SYS_seccomp, ENOSYS},
    {"seccomp filters", SYS_prctl, EINVAL, .value = PR_SET_SECCOMP},
    {"Landlock", SYS_landlock_create_ruleset, ENOSYS},
};

int sabotage_refuse(const char *call)
{
    struct sock_filter steps[5 * COUNT_OF(refusals) + 1];
    struct sock_filter *step = steps;

    for (const struct refusal *at = refusals; at < refusals + COUNT_OF(refusals); at++) {
        uint16_t test = at->bits ? BPF_JSET : at->value ? BPF_JEQ : BPF_JGE;
        const struct sock_filter own[] = {
            BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
            BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, at->number, 0, 3),
            BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args)),
            BPF_JUMP(BPF_JMP | test | BPF_K, at->bits | at->value, 0, 1),
            BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | at->error),
        };

        if (same_text(at->name, call))
            step = mempcpy(step, own, sizeof own);
    }
    *step++ = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
                 &(struct sock_fprog){(unsigned short)(step - steps), steps}, 0, 0) < 0
               ? negative_errno()
               : 0;
}

static int see(const struct observer *observer, enum use use, const char *path)
{
    struct absence *absence = observer->context;
    struct arena *arena = absence->range->arena;
    char real[PATH_MAX];
    struct stat status;

    if (use == USE_RUN && path_is_within(path, absence->range->probes))
        absence->job_executed = true;
    if (starts_with(path, "/proc/") || stat(path, &status) < 0 || !S_ISREG(status.st_mode) ||
        !realpath(path, real))
        return 0;
    STRINGS_EACH (file, absence->files)
        if (same_text(file, real) ||
            (status.st_mode & S_IXUSR && same_text(path_name(file), path_name(real))))
            return ENOENT;
    if (use == USE_RUN)
        strings_add_once(arena, &absence->executed, arena_format(arena, "%s", real));
    return 0;
}

struct absence *sabotage_remove(const struct range *range, struct strings files)
{
    struct absence *absence = arena_take(range->arena, sizeof *absence);

    *absence = (struct absence){.observer = {see, absence}, .range = range, .files = files};
    return absence;
}
