/*
 * All that is written lives on one tmpfs. While the root is being built, that is at SCRATCH, and
 * the host's root is at HOST, read-only. Both are unmounted at the end, so that nothing can be
 * reached by a second path.
 */
#include "runner/range/root.h"

#include "lib/io.h"
#include "runner/base/path.h"
#include "runner/range/network.h"
#include "runner/range/place.h"
#include "runner/range/probes.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#define HOST "/.host"
#define SCRATCH "/.scratch"
#define NEW_ROOT "/tmp/root"

enum {
    USUAL_DISK_MB = 64
};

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
    result = place_bind(builder, HOST "/sys/fs/cgroup", "/sys/fs/cgroup");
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
    if (io_replace_file(SCRATCH "/resolv.conf", text, strlen(text)) == 0 &&
        place_bind(builder, SCRATCH "/resolv.conf", path) == 0 && geteuid() != 0)
        make_read_only(path, 0);
}

static int move_host_aside(struct builder *builder, int64_t disk_mb, bool *whole)
{
    const char *options = arena_format(
        builder->arena, "mode=755,size=%" PRId64 "m,nr_inodes=%" PRId64, disk_mb, disk_mb * 1024);

    /* The host's own /tmp is uncovered again once the disk has moved to its place. */
    int result = mount_or_fail(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL);
    if (result == 0)
        result = place_plan(builder);
    if (result == 0)
        result = mount_or_fail("scratch", "/tmp", "tmpfs", 0, options);
    if (result == 0)
        result = place_root(builder, NEW_ROOT, whole);
    if (result < 0)
        return result;
    if (mkdir(NEW_ROOT HOST, 0755) < 0 || mkdir(NEW_ROOT SCRATCH, 0755) < 0 ||
        syscall(SYS_pivot_root, NEW_ROOT, NEW_ROOT HOST) < 0 || chdir("/") < 0 ||
        mount(HOST "/tmp", SCRATCH, NULL, MS_MOVE, NULL) < 0)
        return negative_errno();
    builder->host = HOST;
    builder->scratch = SCRATCH;
    return 0;
}

static int place_probes(struct builder *builder)
{
    int result = io_make_folders(builder->doing = RANGE_PROBES, 0755);

    if (result == 0)
        result = mount_or_fail("probes", RANGE_PROBES, "tmpfs", 0, "mode=755,size=256m");
    if (result == 0)
        result = probes_copy(builder->range, HOST, RANGE_PROBES);
    if (result == 0 && (mknod(PROBE_WITNESS, S_IFREG, 0) < 0 || chmod(PROBE_WITNESS, 0666) < 0))
        result = negative_errno();
    return result < 0 ? result : make_read_only(RANGE_PROBES, 0);
}

static int seal(struct builder *builder)
{
    builder->doing = "/";
    builder->range->scratch = open(SCRATCH, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (umount2(HOST, MNT_DETACH) < 0 || umount2(SCRATCH, MNT_DETACH) < 0 || rmdir(HOST) < 0 ||
        rmdir(SCRATCH) < 0 || chdir(builder->doing = builder->range->layout->working_folder) < 0)
        return negative_errno();
    return 0;
}

int root_build(struct range *range, int64_t disk_mb, struct problem *problem)
{
    struct builder builder = {
        .range = range, .arena = range->arena, .host = "", .scratch = "/tmp", .doing = "/"};
    bool whole = false;

    umask(022);

    int result = move_host_aside(&builder, USUAL_DISK_MB + disk_mb, &whole);
    if (result == 0)
        result = mount_kernel_views(&builder);
    if (result == 0)
        result = make_read_only(HOST, AT_RECURSIVE);
    if (result == 0)
        result = place_all(&builder, whole);
    if (result == 0)
        result = place_probes(&builder);
    if (result == 0) {
        mount_devices();
        name_the_resolver(&builder);
        result = seal(&builder);
    }
    return result < 0
               ? problem_system(problem, result, "cannot mount %s in the range", builder.doing)
               : 0;
}
