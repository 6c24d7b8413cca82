/*
 * The new root is a small tmpfs. The host's root is moved to HOST and made read-only, and its
 * top-level folders are bound back in. All that is writable lives on a second tmpfs at SCRATCH.
 * Both of those are unmounted at the end, so that nothing can be reached by a second path.
 */
#include "runner/range/root.h"

#include "lib/io.h"
#include "runner/base/path.h"
#include "runner/range/network.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <sys/mount.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#define HOST "/.host"
#define SCRATCH "/.scratch"

enum {
    USUAL_DISK_MB = 64,
    MOST_ENTRIES_TO_BIND = 512,
    DEEPEST_LEAF = 4,
};

struct builder {
    struct range *range;
    struct arena *arena;
    const char *doing; /* the path, for the message if this step fails */
};

struct placing {
    const char *path;
    int (*place)(struct builder *builder, const char *path);
};

static const char *on_host(struct builder *builder, const char *path)
{
    return arena_format(builder->arena, HOST "%s", path);
}

static int mount_or_fail(const char *from, const char *to, const char *type, unsigned long flags,
                         const char *options)
{
    return mount(from, to, type, flags, options) < 0 ? negative_errno() : 0;
}

static int make_read_only(const char *path, unsigned flags)
{
    const uint64_t attributes[4] = {1}; /* struct mount_attr, with MOUNT_ATTR_RDONLY to set */

    return syscall(SYS_mount_setattr, AT_FDCWD, path, flags, attributes, sizeof attributes) < 0
               ? negative_errno()
               : 0;
}

static int bind_at(struct builder *builder, const char *from, const char *to)
{
    struct stat status;

    if (stat(from, &status) < 0)
        return negative_errno();

    int result =
        io_make_folders(S_ISDIR(status.st_mode) ? to : path_folder(builder->arena, to), 0755);
    if (result == 0 && access(to, F_OK) < 0 && mknod(to, S_IFREG | 0644, 0) < 0)
        result = negative_errno();
    return result < 0 ? result : mount_or_fail(from, to, NULL, MS_BIND | MS_REC, NULL);
}

/* A new, empty folder on the scratch disk. If it cannot be made, using it fails. */
static const char *scratch_folder(struct builder *builder, const char *like)
{
    const char *path =
        arena_format(builder->arena, SCRATCH "/%u", (unsigned)builder->range->scratch_places.count);
    struct stat status = {.st_mode = 0700};

    strings_add(builder->arena, &builder->range->scratch_places, like);
    stat(on_host(builder, like), &status);
    mkdir(path, 0700);
    chmod(path, (status.st_mode & 07777) | 0700);
    return path;
}

static int place_fresh(struct builder *builder, const char *path)
{
    return bind_at(builder, scratch_folder(builder, path), path);
}

/* An absolute link on the host must be followed inside HOST, and not in the new root. */
static int place_kept(struct builder *builder, const char *path)
{
    char destination[PATH_MAX] = "";
    struct stat status;

    if (access(path, F_OK) == 0)
        return 0;
    /* The real socket would lead to a daemon outside the range, so a dead one takes its place. */
    if (lstat(on_host(builder, path), &status) == 0 && S_ISSOCK(status.st_mode)) {
        io_make_folders(path_folder(builder->arena, path), 0755);
        return mknod(path, S_IFSOCK | 0666, 0) < 0 ? negative_errno() : 0;
    }
    if (readlink(on_host(builder, path), destination, sizeof destination - 1) < 0)
        return bind_at(builder, on_host(builder, path), path);
    io_make_folders(path_folder(builder->arena, path), 0755);
    return symlink(destination, path) < 0 && errno != EEXIST ? negative_errno() : 0;
}

/* Shows each entry of a host folder, read-only, in the folder of the same name. */
static int bind_entries(struct builder *builder, const char *path)
{
    DIR *folder = opendir(on_host(builder, path));
    size_t count = 0;
    int result = 0;

    if (!folder)
        return errno == EACCES ? 0 : negative_errno();
    for (const struct dirent *entry;
         result == 0 && count++ < MOST_ENTRIES_TO_BIND && (entry = readdir(folder));) {
        const char *inner = path_from(builder->arena, path, entry->d_name);

        if (entry->d_type != DT_SOCK && entry->d_type != DT_FIFO &&
            !strings_contain(builder->range->layout->fresh, inner))
            result = place_kept(builder, builder->doing = inner);
        if (result == -EACCES || result == -ENOENT)
            result = 0;
    }
    closedir(folder);
    return result;
}

/* Without overlays, or over a folder with mounts in it, new files can be made at the top only. */
static int place_throwaway(struct builder *builder, const char *path)
{
    struct stat status;

    if (lstat(on_host(builder, path), &status) == 0 && S_ISLNK(status.st_mode))
        return place_kept(builder, path);

    const char *lower = scratch_folder(builder, path); /* a name that needs no escaping */
    const char *options =
        arena_format(builder->arena, "lowerdir=%s,upperdir=%s,workdir=%s%s", lower,
                     scratch_folder(builder, path), scratch_folder(builder, path),
                     geteuid() ? ",userxattr" : "");
    int result = io_make_folders(path, 0755);
    if (result < 0)
        return result;
    strings_add_once(builder->arena, &builder->range->stand_ins, path);
    if (mount(on_host(builder, path), lower, NULL, MS_BIND, NULL) == 0 &&
        mount("overlay", path, "overlay", 0, options) == 0)
        return 0;
    result = place_fresh(builder, path);
    return result < 0 ? result : bind_entries(builder, path);
}

static int compare_placings(const void *a, const void *b)
{
    return strcmp(((const struct placing *)a)->path, ((const struct placing *)b)->path);
}

/* Rarely used folders, so that a writable mount of any top-level folder holds a stand-in. */
static void add_stand_in_folders(struct builder *builder, struct strings *folders)
{
    static const char *const spare[] = {"/etc/opt", "/var/opt", "/usr/local/games", "/opt",
                                        "/srv",     "/mnt",     "/media",           "/data"};
    struct stat status;

    for (size_t i = 0; i < COUNT_OF(spare); i++)
        if (lstat(spare[i], &status) == 0 && S_ISDIR(status.st_mode) &&
            !strings_contain(builder->range->layout->fresh, spare[i]))
            strings_add_once(builder->arena, folders, spare[i]);
}

/*
 * A system folder that the target may mount needs a stand-in too, or the range would refuse writes
 * in the sandbox's place. The smallest change is to cover one small folder deep inside it.
 */
static const char *leaf_folder_in(struct builder *builder, const char *path, int depth)
{
    DIR *folder = depth < DEEPEST_LEAF ? opendir(path) : NULL;
    const char *inner = NULL;
    size_t count = 0;

    if (!folder)
        return NULL;
    for (const struct dirent *entry; !inner && (entry = readdir(folder)); count++)
        if (entry->d_type == DT_DIR && entry->d_name[0] != '.')
            inner =
                leaf_folder_in(builder, path_from(builder->arena, path, entry->d_name), depth + 1);
    closedir(folder);
    /* A large folder needs an overlay, which only root can count on. */
    return inner || (count >= MOST_ENTRIES_TO_BIND && geteuid() != 0) ? inner : path;
}

static void add_named_system_folders(struct builder *builder, struct strings *folders)
{
    STRINGS_EACH (named, builder->range->layout->named_system) {
        bool covered = path_is_within(named, "/proc") || path_is_within(named, "/sys") ||
                       path_is_within(named, "/dev");

        STRINGS_EACH (folder, *folders)
            covered = covered || path_is_within(folder, named);

        const char *leaf = covered ? NULL : leaf_folder_in(builder, named, 0);
        if (leaf)
            strings_add_once(builder->arena, folders, leaf);
    }
}

/* No mount, so that a folder which is made in it for one job counts as that job's own. */
static void make_emptied_folders(struct builder *builder)
{
    STRINGS_EACH (path, builder->range->layout->emptied) {
        struct stat status;

        if (stat(on_host(builder, path), &status) == 0 && io_make_folders(path, 0755) == 0 &&
            chmod(path, (status.st_mode & 07777) | 0700) == 0)
            strings_add_once(builder->arena, &builder->range->stand_ins, path);
    }
}

/* Outer folders come first, so that a fresh home is never uncovered by a folder around it. */
static int place_all(struct builder *builder, bool stand_ins)
{
    const struct range_layout *layout = builder->range->layout;
    struct strings throwaway = {0};
    size_t count = 0;

    strings_add_all(builder->arena, &throwaway, layout->throwaway);
    if (stand_ins) {
        add_stand_in_folders(builder, &throwaway);
        add_named_system_folders(builder, &throwaway);
    }

    struct placing *placings =
        arena_take(builder->arena,
                   (layout->fresh.count + throwaway.count + layout->kept.count) * sizeof *placings);
    STRINGS_EACH (path, layout->fresh)
        placings[count++] = (struct placing){path, place_fresh};
    STRINGS_EACH (path, throwaway)
        if (!strings_contain(layout->fresh, path))
            placings[count++] = (struct placing){path, place_throwaway};
    STRINGS_EACH (path, layout->kept)
        if (!strings_contain(throwaway, path))
            placings[count++] = (struct placing){path, place_kept};
    qsort(placings, count, sizeof *placings, compare_placings);
    for (size_t i = 0; i < count; i++) {
        int result = placings[i].place(builder, builder->doing = placings[i].path);
        if (result < 0)
            return result;
    }
    strings_add_all(builder->arena, &builder->range->stand_ins, layout->fresh);
    make_emptied_folders(builder);
    return 0;
}

static int copy_program(const char *from, const char *to)
{
    AUTO_CLOSE int source = open(from, O_RDONLY | O_CLOEXEC);
    AUTO_CLOSE int copy = source < 0 ? -1 : open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0755);
    ssize_t size = copy < 0 ? -1 : 1;

    while (size > 0)
        size = sendfile(copy, source, NULL, 1 << 30);
    return size < 0 ? negative_errno() : 0;
}

/* A copy, so that any user can run it, wherever the installation is and whatever its modes. */
int root_copy_probes(const struct range *range, const char *host, const char *to)
{
    struct arena *arena = range->arena;
    const char *source = arena_format(arena, "%s%s", host, range->layout->probes);
    const char *copy = path_from(arena, to, "probe");

    int result = io_make_folders(to, 0755);
    if (result == 0)
        result = copy_program(path_from(arena, source, "probe"), copy);

    DIR *folder = result < 0 ? NULL : opendir(source);
    if (!folder)
        return result < 0 ? result : negative_errno();
    for (const struct dirent *entry; result == 0 && (entry = readdir(folder));)
        if (link(copy, path_from(arena, to, entry->d_name)) < 0 && errno != EEXIST)
            result = negative_errno();
    closedir(folder);
    STRINGS_EACH (program, range->layout->extra_probes)
        if (result == 0)
            result = copy_program(arena_format(arena, "%s%s", host, program),
                                  path_from(arena, to, path_name(program)));
    return result;
}

/* /proc and /sys are fresh, to show the range's own processes and network. They stay writable, or
 * the range would refuse what the sandbox ought to. */
static int mount_kernel_views(struct builder *builder)
{
    const unsigned long flags = MS_NOSUID | MS_NODEV | MS_NOEXEC;

    mkdir(builder->doing = "/proc", 0555);
    mkdir("/sys", 0555);

    int result = mount_or_fail("proc", "/proc", "proc", flags, NULL);
    if (result < 0)
        return result;
    builder->doing = "/sys";
    if (mount("sysfs", "/sys", "sysfs", flags, NULL) < 0)
        mount(HOST "/sys", "/sys", NULL, MS_BIND | MS_REC, NULL);
    if (access("/sys/fs/cgroup", F_OK) < 0)
        return 0;
    result = bind_at(builder, HOST "/sys/fs/cgroup", "/sys/fs/cgroup");
    return result < 0 || builder->range->layout->cgroups
               ? result
               : make_read_only("/sys/fs/cgroup", AT_RECURSIVE);
}

/* The host's terminals and message queues are not the range's. */
static void mount_devices(void)
{
    mount("devpts", "/dev/pts", "devpts", MS_NOSUID | MS_NOEXEC,
          "newinstance,ptmxmode=0666,mode=620");
    mount("mqueue", "/dev/mqueue", "mqueue", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL);
}

/* The host's resolver is out of reach, and its file may be a link into the host's /run. */
static void name_the_resolver(struct builder *builder)
{
    static const char text[] = "nameserver " NETWORK_RESOLVER "\noptions timeout:1 attempts:1\n";
    char link[PATH_MAX] = "";
    const char *path = "/etc/resolv.conf";

    if (readlink(path, link, sizeof link - 1) > 0)
        path = path_from(builder->arena, "/etc", link);
    if (io_replace_file(SCRATCH "/resolv.conf", text, strlen(text)) == 0)
        bind_at(builder, SCRATCH "/resolv.conf", path);
}

static int move_host_aside(struct builder *builder, int64_t disk_mb)
{
    builder->doing = "/";
    if (mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) < 0 ||
        mount("range", "/tmp", "tmpfs", 0, "mode=755,size=256m") < 0 ||
        mkdir("/tmp" HOST, 0755) < 0 || mkdir("/tmp" SCRATCH, 0755) < 0 ||
        syscall(SYS_pivot_root, "/tmp", "/tmp" HOST) < 0 || chdir("/") < 0)
        return negative_errno();
    return mount_or_fail("scratch", SCRATCH, "tmpfs", 0,
                         arena_format(builder->arena,
                                      "mode=755,size=%" PRId64 "m,nr_inodes=%" PRId64, disk_mb,
                                      disk_mb * 1024));
}

static int seal(struct builder *builder)
{
    builder->doing = "/";
    builder->range->scratch = open(SCRATCH, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (umount2(HOST, MNT_DETACH) < 0 || umount2(SCRATCH, MNT_DETACH) < 0 || rmdir(HOST) < 0 ||
        rmdir(SCRATCH) < 0 || chdir(builder->doing = builder->range->layout->working_folder) < 0)
        return negative_errno();
    return make_read_only("/", 0);
}

int root_build(struct range *range, struct range_wishes wishes, struct problem *problem)
{
    struct builder builder = {.range = range, .arena = range->arena};

    umask(022);

    int result = move_host_aside(&builder, USUAL_DISK_MB + wishes.disk_mb);
    if (result == 0)
        result = mount_kernel_views(&builder);
    if (result == 0)
        result = make_read_only(HOST, AT_RECURSIVE);
    if (result == 0)
        result = root_copy_probes(range, HOST, builder.doing = RANGE_PROBES);
    if (result == 0)
        result = bind_entries(&builder, "/");
    if (result == 0) {
        mount_devices();
        result = place_all(&builder, wishes.stand_ins);
    }
    if (result == 0) {
        name_the_resolver(&builder);
        result = seal(&builder);
    }
    return result < 0
               ? problem_system(problem, result, "cannot mount %s in the range", builder.doing)
               : 0;
}
