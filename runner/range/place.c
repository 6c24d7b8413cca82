/*
 * Each of the host's mounts gets an overlay, so that a write works exactly where it would on the
 * host. In an ordinary user's namespace the kernel refuses an overlay of a folder with mounts in
 * it. Such a folder is split: it is made anew, and each of its entries is placed by itself.
 */
#include "runner/range/place.h"

#include "lib/io.h"
#include "runner/base/path.h"
#include "runner/range/mimic.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>

enum {
    LARGEST_COPY = 16 * MIB
};

static int place_host(struct builder *builder, const char *path);

int place_bind(struct builder *builder, const char *from, const char *to)
{
    struct stat status;

    if (stat(from, &status) < 0)
        return negative_errno();

    int result =
        io_make_folders(S_ISDIR(status.st_mode) ? to : path_folder(builder->arena, to), 0755);
    if (result == 0 && access(to, F_OK) < 0 && mknod(to, S_IFREG | 0644, 0) < 0)
        result = negative_errno();
    return result == 0 && mount(from, to, NULL, MS_BIND | MS_REC, NULL) < 0 ? negative_errno()
                                                                            : result;
}

/* A new, empty folder on the scratch disk. If it cannot be made, using it fails. */
static const char *scratch_folder(struct builder *builder, const char *like)
{
    const char *path = arena_format(builder->arena, "%s/%zu", builder->scratch,
                                    builder->range->scratch_places.count);

    strings_add(builder->arena, &builder->range->scratch_places, like[1] ? like : "");
    mimic_folder(builder, like, path);
    return path;
}

static bool holds_any(const char *folder, struct strings paths)
{
    STRINGS_EACH (path, paths)
        if (path_is_within(path, folder) && !same_text(path, folder))
            return true;
    return false;
}

static bool is_temporary(const char *path)
{
    return path_is_within(path, "/run") || path_is_within(path, "/dev") || layout_is_scratch(path);
}

/*
 * A target that mounts this folder without the mounts in it would uncover the real homes. So they
 * are emptied in the overlay too, and the fresh home is that same folder.
 */
static void empty_fresh_folders(struct builder *builder, const char *path, const char *upper)
{
    const struct range_layout *layout = builder->range->layout;

    for (size_t i = 0; !layout->surveying && i < layout->fresh.count; i++) {
        const char *fresh = layout->fresh.items[i];

        if (!path_is_within(fresh, path) || path_is_within(fresh, "/dev"))
            continue;

        const char *folder = mimic_folders(builder, path, upper, fresh);
        setxattr(folder, geteuid() ? "user.overlay.opaque" : "trusted.overlay.opaque", "y", 1, 0);
        if (!is_temporary(fresh))
            builder->homes.items[i] = folder + strlen(builder->scratch);
    }
}

static void prepare_writable(struct builder *builder, const char *path, const char *upper)
{
    const struct range_layout *layout = builder->range->layout;

    STRINGS_EACH (inner, layout->prepared) {
        if (!path_is_within(inner, path))
            continue;
        if (!strings_contain(layout->written, inner))
            mimic_folders(builder, path, upper, inner);
        else
            mimic_file(
                builder, inner,
                path_from(builder->arena,
                          mimic_folders(builder, path, upper, path_folder(builder->arena, inner)),
                          path_name(inner)));
    }
}

static int place_overlay(struct builder *builder, const char *path, const char *point)
{
    const struct mount_entry *original = mount_table_find(builder->mounts, path);
    AUTO_CLOSE int lower = open(mimic_host_path(builder, path), O_PATH | O_CLOEXEC);
    struct statvfs system;

    if (lower < 0 || fstatvfs(lower, &system) < 0)
        return negative_errno();

    const char *upper = scratch_folder(builder, path);
    const char *work = arena_format(builder->arena, "%s.work", upper);
    unsigned long flags = (original && original->read_only ? MS_RDONLY : 0) |
                          (system.f_flag & (ST_NOSUID | ST_NODEV | ST_NOEXEC));
    mkdir(work, 0700);
    empty_fresh_folders(builder, path, upper);
    prepare_writable(builder, path, upper);

    int result = io_make_folders(point, 0755);
    if (result == 0 &&
        mount("overlay", point, "overlay", flags,
              arena_format(builder->arena,
                           "lowerdir=/proc/self/fd/%d,upperdir=%s,workdir=%s,xino=on,%s", lower,
                           upper, work, geteuid() ? "userxattr" : "redirect_dir=on")) < 0)
        result = negative_errno();
    return result;
}

static int place_read_only(struct builder *builder, const char *path)
{
    if (mimic_is_writable(builder, path) && !path_is_within(path, "/dev"))
        strings_add(builder->arena, &builder->range->rigid, path);
    strings_add(builder->arena, &builder->range->bare, path);
    return place_bind(builder, mimic_host_path(builder, path), path);
}

/* These show the kernel's state or lead out of the range, and hold no files. */
static bool is_no_storage(const struct mount_entry *mount)
{
    static const char *const types[] = {
        "autofs",    "binfmt_misc", "bpf",  "cgroup", "cgroup2",    "debugfs", "devpts", "devtmpfs",
        "hugetlbfs", "mqueue",      "nsfs", "proc",   "rpc_pipefs", "sysfs",   "tracefs"};

    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (same_text(mount->type, types[i]))
            return true;
    return false;
}

static int place_entry(struct builder *builder, const char *path, unsigned char type)
{
    const struct mount_entry *mount = mount_table_find(builder->mounts, path);

    if (same_text(path, "/dev/log"))
        return 0;
    if (strings_contain(builder->places, path) ||
        (mount && is_no_storage(mount) && !path_is_within(path, "/dev")))
        return type == DT_DIR ? io_make_folders(path, 0755) : 0;
    return place_host(builder, path);
}

static int place_entries(struct builder *builder, const char *path)
{
    DIR *folder = opendir(mimic_host_path(builder, path));
    int result = 0;

    if (!folder)
        return errno == EACCES ? 0 : negative_errno();
    for (const struct dirent *entry; result == 0 && (entry = readdir(folder));)
        if (!same_text(entry->d_name, ".") && !same_text(entry->d_name, ".."))
            result =
                place_entry(builder, path_from(builder->arena, path, entry->d_name), entry->d_type);
    closedir(folder);
    return result;
}

static int place_split(struct builder *builder, const char *path)
{
    int result = place_bind(builder, scratch_folder(builder, path), path);

    return result < 0 ? result : place_entries(builder, path);
}

static bool has_mounts_inside(const struct builder *builder, const char *path)
{
    for (size_t i = 0; i < builder->mounts.count; i++)
        if (path_is_within(builder->mounts.items[i].point, path) &&
            !same_text(builder->mounts.items[i].point, path))
            return true;
    return false;
}

/* Where the kernel has no overlay for it, only the way to what is known to be written is split. */
static int place_folder(struct builder *builder, const char *path)
{
    const struct range_layout *layout = builder->range->layout;

    if (path_is_within(path, "/dev") && !path_is_within(path, "/dev/shm"))
        return (same_text(path, "/dev") && layout->system_log) ||
                       holds_any(path, layout->survey.services)
                   ? place_split(builder, path)
                   : place_read_only(builder, path);
    if (place_overlay(builder, path, path) == 0)
        return 0;
    if (has_mounts_inside(builder, path) || strings_contain(builder->places, path) ||
        path_is_within(layout->working_folder, path) || holds_any(path, builder->places) ||
        holds_any(path, layout->written) || holds_any(path, layout->survey.handed) ||
        holds_any(path, layout->survey.services) || strings_contain(layout->survey.handed, path))
        return place_split(builder, path);
    return place_read_only(builder, path);
}

/* A real socket would lead to a daemon outside the range, so a dead one takes its place. */
static int place_other(struct builder *builder, const char *path, const struct stat *status)
{
    char link[PATH_MAX] = "";

    if (S_ISREG(status->st_mode) && status->st_size <= LARGEST_COPY &&
        (builder->range->layout->surveying
             ? strings_contain(builder->places, path) && mimic_is_writable(builder, path)
             : strings_contain(builder->range->layout->written, path)))
        return mimic_file(builder, path, path);
    if (S_ISREG(status->st_mode) && strings_contain(builder->range->layout->emptied, path))
        return mimic_file(builder, path, path);
    if (S_ISREG(status->st_mode) || S_ISCHR(status->st_mode) || S_ISBLK(status->st_mode))
        return place_bind(builder, mimic_host_path(builder, path), path);
    unlink(path);
    if (readlink(mimic_host_path(builder, path), link, sizeof link - 1) > 0)
        return symlink(link, path) < 0 ? negative_errno() : 0;
    return mknod(path, status->st_mode, 0) < 0 || chmod(path, status->st_mode & 0777) < 0
               ? negative_errno()
               : 0;
}

/* What has gone since, or is closed to this user, is left out. */
static int place_host(struct builder *builder, const char *path)
{
    struct stat status;

    builder->doing = path;
    if (lstat(mimic_host_path(builder, path), &status) < 0)
        return 0;
    mimic_folders(builder, "/", "/", path_folder(builder->arena, path));

    int result =
        S_ISDIR(status.st_mode) ? place_folder(builder, path) : place_other(builder, path, &status);
    return result == -EACCES || result == -ENOENT ? 0 : result;
}

static int place_fresh(struct builder *builder, size_t index)
{
    const char *path = builder->doing = builder->range->layout->fresh.items[index];
    const char *home = builder->homes.items[index];

    mimic_folders(builder, "/", "/", path);
    return place_bind(builder,
                      *home ? arena_format(builder->arena, "%s%s", builder->scratch, home)
                            : scratch_folder(builder, path),
                      path);
}

static int place_credentials(struct builder *builder, const char *path)
{
    struct stat status;

    builder->doing = path;
    if (lstat(path, &status) < 0)
        return 0;
    if (!S_ISDIR(status.st_mode)) {
        umount2(path, UMOUNT_NOFOLLOW);
        if (unlink(path) < 0)
            return place_bind(builder, "/dev/null", path);
    } else if (place_bind(builder, scratch_folder(builder, path), path) < 0) {
        return negative_errno();
    }
    mimic_credentials(builder, path);
    return 0;
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

int place_plan(struct builder *builder)
{
    const struct range_layout *layout = builder->range->layout;
    struct strings *places = &builder->places;
    struct arena *arena = builder->arena;

    int result = mount_table_read(arena, 0, &builder->mounts);
    strings_add(arena, places, "/dev");
    strings_add_all(arena, places, layout->fresh);
    STRINGS_EACH (path, layout->shown)
        if (!layout->surveying)
            strings_add_once(arena, places, path);
    for (size_t i = 0; i < builder->mounts.count; i++) {
        const char *point = builder->mounts.items[i].point;

        if (point[1] && !is_no_storage(mount_table_find(builder->mounts, point)) &&
            !path_is_within(point, "/proc") && !path_is_within(point, "/sys") &&
            !path_is_within(point, "/dev") && !layout_hides(layout, point))
            strings_add_once(arena, places, point);
    }
    qsort(places->items, places->count, sizeof *places->items, compare_paths);
    while (builder->homes.count < layout->fresh.count)
        strings_add(arena, &builder->homes, "");
    return result;
}

int place_root(struct builder *builder, const char *point, bool *whole)
{
    *whole = place_overlay(builder, "/", point) == 0;
    return *whole ? 0 : place_bind(builder, scratch_folder(builder, "/"), point);
}

static int place_one(struct builder *builder, const char *path)
{
    const struct range_layout *layout = builder->range->layout;

    for (size_t i = 0; i < layout->fresh.count; i++) {
        if (!same_text(layout->fresh.items[i], path))
            continue;
        if (!layout->surveying)
            return place_fresh(builder, i);
        /* A survey goes without one that the host lacks, if its user cannot make it. */
        if (access(mimic_host_path(builder, path), R_OK) < 0 && place_fresh(builder, i) == 0)
            return 0;
    }
    return place_host(builder, path);
}

int place_all(struct builder *builder, bool root_is_whole)
{
    const struct range_layout *layout = builder->range->layout;
    int result = root_is_whole ? 0 : place_entries(builder, "/");

    STRINGS_EACH (path, builder->places)
        if (result == 0)
            result = place_one(builder, path);
    STRINGS_EACH (path, layout->passages)
        mimic_folders(builder, "/", "/", path);
    STRINGS_EACH (path, layout->credentials)
        if (result == 0)
            result = place_credentials(builder, path);
    return result;
}
