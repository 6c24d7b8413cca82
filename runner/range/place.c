#include "runner/range/place.h"

#include "lib/io.h"
#include "runner/base/path.h"

#include <dirent.h>
#include <limits.h>
#include <sys/mount.h>
#include <sys/stat.h>

enum {
    MOST_ENTRIES_TO_BIND = 512,
    DEEPEST_LEAF = 4,
};

struct placing {
    const char *path;
    int (*place)(struct builder *builder, const char *path);
};

static const char *on_host(struct builder *builder, const char *path)
{
    return arena_format(builder->arena, HOST "%s", path);
}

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
    return place_bind(builder, scratch_folder(builder, path), path);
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
        return place_bind(builder, on_host(builder, path), path);
    io_make_folders(path_folder(builder->arena, path), 0755);
    return symlink(destination, path) < 0 && errno != EEXIST ? negative_errno() : 0;
}

int place_entries(struct builder *builder, const char *path)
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
    return result < 0 ? result : place_entries(builder, path);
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
int place_all(struct builder *builder, bool stand_ins)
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
