#include "runner/range/sabotage.h"

#include "runner/base/path.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

/* A socket that nothing listens on: opening it fails for everyone. */
#define DEAD_NODE "/run/sandproof-dead"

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

int sabotage_refuse(const char *call)
{
    static const struct {
        const char *name;
        uint32_t number;
    } calls[] = {
        {"unshare", SYS_unshare},       {"mount", SYS_mount},
        {"pivot_root", SYS_pivot_root}, {"chroot", SYS_chroot},
        {"seccomp", SYS_seccomp},       {"landlock_restrict_self", SYS_landlock_restrict_self}};

    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        struct sock_filter steps[] = {
            BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
            BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, calls[i].number, 0, 1),
            BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
            BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        };

        if (same_text(calls[i].name, call))
            return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
                         &(struct sock_fprog){COUNT_OF(steps), steps}, 0, 0) < 0
                       ? negative_errno()
                       : 0;
    }
    return -EINVAL;
}
