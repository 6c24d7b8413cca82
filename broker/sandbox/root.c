/*
 * The job's files: a new read-only root, the configured folders, and one size-limited tmpfs behind
 * every place that can be written. Nothing is made on the host, so nothing can be left there.
 */
#include "broker/sandbox/internal.h"
#include "broker/sandbox/mount_calls.h"
#include "lib/io.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>

#define HARMLESS (MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV)

int root_new_mount(const char *type, const char *const *options, unsigned attributes)
{
    AUTO_CLOSE int context = call_fsopen(type, FSOPEN_CLOEXEC);
    int result = checked(context);

    for (; result == 0 && *options; options += 2)
        result = checked(call_fsconfig(context, FSCONFIG_SET_STRING, options[0], options[1]));
    if (result == 0)
        result = checked(call_fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL));
    if (result < 0)
        return result;
    result = call_fsmount(context, FSMOUNT_CLOEXEC, attributes | HARMLESS);
    return result < 0 ? negative_errno() : result;
}

static int attach(int tree, const char *target)
{
    return checked(call_move_mount(tree, "", AT_FDCWD, target,
                                   MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_SYMLINKS));
}

static int make_mount_point(const char *path, bool folder)
{
    if (folder)
        return io_make_folders(path, 0755);

    const char *slash = strrchr(path, '/');
    AUTO_FREE char *parent = slash ? strndup(path, (size_t)(slash - path)) : NULL;
    if (parent && access(parent, F_OK) < 0)
        io_make_folders(parent, 0755);
    return mknod(path, S_IFREG | 0444, 0) == 0 || errno == EEXIST ? 0 : negative_errno();
}

int root_bind(const char *source, const char *target, uint64_t attributes)
{
    struct mount_attr change = {.attr_set = attributes};
    struct stat status;
    AUTO_CLOSE int tree =
        call_open_tree(AT_FDCWD, source, OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_RECURSIVE);

    if (tree < 0 || fstat(tree, &status) < 0 ||
        call_mount_setattr(tree, "", AT_EMPTY_PATH | AT_RECURSIVE, &change) < 0)
        return negative_errno();

    int result = make_mount_point(target, S_ISDIR(status.st_mode));
    return result < 0 ? result : attach(tree, target);
}

int step_mount_root(struct sandbox *sandbox)
{
    static const char *const folders[] = {"dev", "input", "proc", "run", "tmp"};

    (void)sandbox;
    if (unshare(CLONE_NEWNS) < 0 || mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) < 0)
        return negative_errno();

    /* A mount on top of "/" hides nothing from this process, whose root stays below it. */
    AUTO_CLOSE int root = root_new_mount("tmpfs", (const char *[]){"mode", "755", NULL}, 0);
    int result = root < 0 ? root : attach(root, "/");
    if (result == 0)
        result = checked(fchdir(root));
    for (size_t i = 0; result == 0 && i < COUNT_OF(folders); i++)
        result = checked(mkdir(folders[i], 0755));
    return result;
}

int step_mount_scratch(struct sandbox *sandbox)
{
    /* The last one covers the file system's own root. */
    static const char *const places[][2] = {
        {"tmp/output", "output"},
        {"tmp/shm", "dev/shm"},
        {"tmp/tmp", "tmp"},
    };
    int64_t disk_mb = sandbox->limits.of[LIMIT_DISK_MB];
    int64_t files = sandbox->limits.of[LIMIT_FILES];
    char size[32], inodes[32];

    /* For tmpfs, 0 is no limit. */
    snprintf(size, sizeof size, "%" PRId64 "m", larger(disk_mb, 0));
    snprintf(inodes, sizeof inodes, "%" PRId64,
             files == LIMIT_NONE ? 0 : files + 1 + (int64_t)COUNT_OF(places));

    AUTO_CLOSE int scratch =
        root_new_mount("tmpfs", (const char *[]){"size", size, "nr_inodes", inodes, NULL}, 0);
    int result = scratch < 0 ? scratch : attach(scratch, "tmp");
    for (size_t i = 0; result == 0 && i < COUNT_OF(places); i++) {
        if (mkdir(places[i][0], 0700) < 0 || chmod(places[i][0], 01777) < 0)
            return negative_errno();
        result = root_bind(places[i][0], places[i][1], HARMLESS);
    }
    if (result < 0)
        return result;
    return keep_fd(&sandbox->output, open("output", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
}

int step_mount_devices(struct sandbox *sandbox)
{
    static const char *const devices[] = {"/dev/null", "/dev/zero", "/dev/urandom"};
    static const char *const links[][2] = {
        {"urandom", "dev/random"},         {"/proc/self/fd", "dev/fd"},
        {"/proc/self/fd/0", "dev/stdin"},  {"/proc/self/fd/1", "dev/stdout"},
        {"/proc/self/fd/2", "dev/stderr"},
    };
    int result = 0;

    (void)sandbox;
    /* Read-only keeps the host's node from being changed; the device can still be written. */
    for (size_t i = 0; result == 0 && i < COUNT_OF(devices); i++)
        result = root_bind(devices[i], devices[i] + 1, MOUNT_ATTR_RDONLY | MOUNT_ATTR_NOSUID);
    for (size_t i = 0; result == 0 && i < COUNT_OF(links); i++)
        result = checked(symlink(links[i][0], links[i][1]));
    return result;
}

/* Processes only, and only those that the job could trace: so not its init, and no kernel knob. */
int step_mount_proc(struct sandbox *sandbox)
{
    (void)sandbox;
    return checked(mount("proc", "proc", "proc", MS_RDONLY | MS_NOSUID | MS_NODEV | MS_NOEXEC,
                         "subset=pid,hidepid=ptraceable"));
}

int step_mount_folders(struct sandbox *sandbox)
{
    int result = 0;

    for (struct item item = {0}; result == 0 && items_next(&sandbox->items, &item);) {
        if (item.tag != ITEM_FOLDER)
            continue;
        snprintf(sandbox->subject, sizeof sandbox->subject, "%s", item.bytes);
        result = root_bind(item.bytes, item.bytes + 1, MOUNT_ATTR_RDONLY | HARMLESS);
    }
    return result;
}

int step_open_channel(struct sandbox *sandbox)
{
    const struct sockaddr_un address = {AF_UNIX, "run/broker.sock"};
    int channel = sandbox->fds[ORDER_CHANNEL];

    if (bind(channel, (const struct sockaddr *)&address, sizeof address) < 0 ||
        chmod(address.sun_path, 0666) < 0)
        return negative_errno();
    return checked(listen(channel, 16));
}

int step_seal_root(struct sandbox *sandbox)
{
    struct mount_attr change = {.attr_set = MOUNT_ATTR_RDONLY};

    (void)sandbox;
    return checked(call_mount_setattr(AT_FDCWD, ".", 0, &change));
}

int step_enter_root(struct sandbox *sandbox)
{
    int result = checked(syscall(SYS_pivot_root, ".", "."));

    (void)sandbox;
    if (result == 0)
        result = checked(umount2(".", MNT_DETACH));
    else if (result == -EINVAL) /* an initial RAM disk cannot be moved, only covered */
        result = checked(chroot("."));
    return result < 0 ? result : checked(chdir("/tmp"));
}
