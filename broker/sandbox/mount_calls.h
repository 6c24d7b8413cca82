/* The mount calls of Linux 5.12, for which glibc has no functions before 2.36. */
#pragma once

#include <sys/mount.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Some releases of glibc that have these names clash with the kernel's header. */
#ifndef FSOPEN_CLOEXEC
#include <linux/mount.h>
#endif

static inline int call_fsopen(const char *type, unsigned flags)
{
    return (int)syscall(SYS_fsopen, type, flags);
}

static inline int call_fsconfig(int context, unsigned command, const char *key, const char *value)
{
    return (int)syscall(SYS_fsconfig, context, command, key, value, 0);
}

static inline int call_fsmount(int context, unsigned flags, unsigned attributes)
{
    return (int)syscall(SYS_fsmount, context, flags, attributes);
}

static inline int call_open_tree(int folder, const char *path, unsigned flags)
{
    return (int)syscall(SYS_open_tree, folder, path, flags);
}

static inline int call_move_mount(int from_folder, const char *from, int to_folder, const char *to,
                                  unsigned flags)
{
    return (int)syscall(SYS_move_mount, from_folder, from, to_folder, to, flags);
}

static inline int call_mount_setattr(int folder, const char *path, unsigned flags,
                                     const struct mount_attr *change)
{
    return (int)syscall(SYS_mount_setattr, folder, path, flags, change, sizeof *change);
}
