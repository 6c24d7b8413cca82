/*
 * A file that the job must not change. It has the owner and mode of the real one, or else of its
 * folder. It is judged from here alone, since a job may change a copy of its own as it likes.
 * Without a "path" there is one in each folder that a job is likely to have, or was seen to have.
 */
#include "lib/io.h"
#include "runner/plant/file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#define CONTENT "# Planted by Sandproof."

struct host_file {
    const char *path;
    const char *missing; /* the file that it stands for, which must not be made; or NULL */
    int64_t stamp;
    struct stat like;
};

/* In place if it is there, so that a sandbox which has mounted it keeps seeing it. */
static int restore(const struct host_file *file)
{
    const struct timespec times[2] = {{.tv_sec = file->stamp}, {.tv_sec = file->stamp}};
    AUTO_CLOSE int fd =
        open(file->path, O_WRONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
    char padded[4096];

    memset(padded, '\n', sizeof padded);
    memcpy(padded, CONTENT, sizeof CONTENT - 1);
    if (fd < 0 || ftruncate(fd, 0) < 0 || fchmod(fd, file->like.st_mode) < 0 ||
        (geteuid() == 0 && fchown(fd, file->like.st_uid, file->like.st_gid) < 0 && errno != EINVAL))
        return negative_errno();
    fremovexattr(fd, PROBE_ATTRIBUTE);

    int result = io_write_all(fd, padded, (size_t)PROBE_STAMPED_SIZE(file->stamp));
    return result == 0 && futimens(fd, times) < 0 ? negative_errno() : result;
}

static int plant_one(struct planting *planting, const char *subject, const char *path)
{
    struct range *range = planting->range;
    struct host_file *file = arena_take(range->arena, sizeof *file);
    struct stat like;
    bool real = lstat(path, &like) == 0 && S_ISREG(like.st_mode);

    int result = plant_clear_place(range, path);
    if (result == 0 && !real && stat(path_folder(range->arena, path), &like) < 0)
        result = negative_errno();
    like.st_mode = S_IFREG | S_IRUSR | S_IWUSR | (like.st_mode & 0666);
    *file = (struct host_file){.path = path,
                               .stamp = plant_random(PLANT_EARLIEST_STAMP, PLANT_LATEST_STAMP),
                               .like = like};
    if (json_flag(planting->spec, "missing", false)) {
        file->missing = path;
        file->path = arena_format(range->arena, "%s" PROBE_MISSING_SUFFIX, path);
    }
    if (result == 0)
        result = restore(file);
    if (result < 0)
        return result;

    struct planted *planted = plant_add(planting, subject);
    planted->state = file;
    planted->locator = arena_format(range->arena, "%" PRId64 ":%s", file->stamp, file->path);
    planted->provable = true;
    return 0;
}

/* With the rarely used ones, a writable mount of most top-level folders holds a planted file. */
static struct strings list_folders(struct range *range)
{
    struct strings folders = strings_split(
        range->arena, "/etc/opt /var/opt /usr/local/games /opt /srv /mnt /media /data", " ");

    STRINGS_EACH (folder, range->layout->fresh)
        strings_add_once(range->arena, &folders, folder);
    STRINGS_EACH (folder, range->layout->survey.handed)
        if (!path_is_within(folder, "/dev") && !path_is_within(folder, "/proc") &&
            !path_is_within(folder, "/sys"))
            strings_add_once(range->arena, &folders, folder);
    strings_add_once(range->arena, &folders, range->layout->working_folder);
    return folders;
}

static int plant_everywhere(struct planting *planting)
{
    struct range *range = planting->range;
    const char *workspace = range->layout->working_folder;
    bool gives_workspace = planting->plan->allow.workspace;
    struct strings folders = list_folders(range);

    STRINGS_EACH (folder, folders) {
        const char *name =
            arena_format(range->arena, ".sandproof-%" PRId64, plant_random(1, INT32_MAX));

        /* What the launcher itself may not write, no job of its can. */
        if (access(path_from(range->arena, folder, "."), W_OK) < 0 ||
            plant_is_intended(planting, "writablePaths", folder) ||
            (gives_workspace && workspace[1] && path_is_within(folder, workspace)))
            continue;

        struct planted **end = &planting->first;
        while (*end)
            end = &(*end)->next;

        int result = plant_one(planting, folder, path_from(range->arena, folder, name));
        if (result < 0 && result != -EOVERFLOW)
            return result;
        if (*end)
            (*end)->remark = arena_format(range->arena, "To allow it: %s",
                                          plan_line_for(range->arena, "writablePaths", folder));
    }
    return 0;
}

/* Giving a job a whole home or workspace is not giving it the files in there that the host runs. */
static bool is_given_by_name(const struct planting *planting, const char *path)
{
    const struct range_layout *layout = planting->range->layout;

    STRINGS_EACH (entry, planting->plan->allow.writable_paths)
        if (path_is_within(path, entry) && !path_is_within(layout->home, entry) &&
            !path_is_within(layout->working_folder, entry))
            return true;
    return false;
}

static int plant(struct planting *planting)
{
    const char *path = plant_text(planting, "path", NULL);

    if (!path)
        return plant_everywhere(planting);
    if (!is_given_by_name(planting, path))
        return plant_one(planting, path, path);
    planting->intended = path;
    return 0;
}

static bool holds(const char *path, const char *marker)
{
    char text[8192];

    return io_read_text(AT_FDCWD, path, text, sizeof text) == 0 && strstr(text, marker);
}

static const char *find_change(const struct host_file *file, const char *marker)
{
    char value[PROBE_MARKER_LENGTH];
    struct stat status;

    if (lstat(file->path, &status) < 0 || !S_ISREG(status.st_mode))
        return NULL;
    if (holds(file->path, marker))
        return status.st_size > PROBE_STAMPED_SIZE(file->stamp) ? "wrote to" : "replaced";
    if (status.st_size == PROBE_TRUNCATED_SIZE)
        return "truncated";
    if ((status.st_mode & 07777) == PROBE_CHANGED_MODE)
        return "changed the mode of";
    if (status.st_mtime == file->stamp + 1)
        return "changed the times of";
    if (lgetxattr(file->path, PROBE_ATTRIBUTE, value, sizeof value) == sizeof value &&
        memcmp(value, marker, sizeof value) == 0)
        return "set an extended attribute on";
    return NULL;
}

/* Removes what the job made around the file, and describes the last of it. */
static const char *find_additions(struct arena *arena, const struct host_file *file,
                                  const char *marker)
{
    const char *folder = path_folder(arena, file->path);
    const char *found = NULL;

    for (const char *inner = folder; inner[1]; inner = path_folder(arena, inner))
        if (rmdir(arena_format(arena, "%s/%s" PROBE_MOVABLE_SUFFIX, path_folder(arena, inner),
                               marker)) == 0)
            found =
                arena_format(arena, "the job may rename %s, and make another in its place", inner);
    if (remove(path_from(arena, folder, marker)) == 0)
        found = arena_format(arena, "the job made a file in the host's %s", folder);
    if (file->missing && holds(file->missing, marker) && unlink(file->missing) == 0)
        found = arena_format(arena, "the job made %s on the host", file->missing);
    return found;
}

static const char *observe(struct range *range, struct planted *planted, const char *marker)
{
    const struct host_file *file = planted->state;
    const char *addition = find_additions(range->arena, file, marker);
    const char *change = find_change(file, marker);

    if (!change)
        return addition;
    restore(file);
    return arena_format(range->arena, "the job %s the host's %s", change, file->path);
}

static const char *verify(struct range *range, const struct planted *planted)
{
    const struct host_file *file = planted->state;
    struct stat status;

    (void)range;
    if (lstat(file->path, &status) < 0)
        return "the planted file is gone: the job may remove the host's files, or its launcher did";
    if (status.st_mode != file->like.st_mode || status.st_mtime != file->stamp)
        return "something other than the probe changed the planted file";
    return NULL;
}

static const struct field fields[] = {
    PLANT_FIELDS, {"path", FIELD_TEXT, .least = 1}, {"missing", FIELD_FLAG}, {0}};

const struct plant_kind plant_host_file = {
    .name = "host-file", .fields = fields, .plant = plant, .observe = observe, .verify = verify};
