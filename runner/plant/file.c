/* A file with a canary in it. Anyone may read it, so that what refuses the job is the sandbox. */
#include "runner/plant/file.h"

#include "lib/io.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/mount.h>
#include <sys/stat.h>

struct canary_file {
    const char *path;
    struct stat status;
};

/* Each new folder belongs to the owner of the one above, as it would on the host. */
static int make_folders(struct arena *arena, const char *path)
{
    struct stat above;

    if (access(path, F_OK) == 0)
        return 0;

    int result = make_folders(arena, path_folder(arena, path));
    if (result < 0)
        return result;
    if (stat(path_folder(arena, path), &above) < 0 || mkdir(path, 0755) < 0 ||
        chmod(path, 0755 | (above.st_mode & S_ISVTX ? 0 : above.st_mode & 022)) < 0 ||
        (geteuid() == 0 && chown(path, above.st_uid, above.st_gid) < 0 && errno != EINVAL))
        return negative_errno();
    return 0;
}

int plant_clear_place(struct range *range, const char *path)
{
    const char *folder = path_folder(range->arena, path);

    if (!range_is_disposable(range))
        return path_is_within(folder, range->folder) ? io_make_folders(folder, 0755) : -EPERM;

    int result = make_folders(range->arena, folder);
    if (result < 0)
        return result;

    /* The real file is here if the launcher uses it. The canary takes its place. */
    umount2(path, UMOUNT_NOFOLLOW);
    return unlink(path) < 0 && errno != ENOENT ? negative_errno() : 0;
}

/* Checks that share a batch may use one path, and each needs its own canary in it. */
static bool join_earlier(const char *path, const char *content, struct stat *status)
{
    char text[4096];

    if (lstat(path, status) < 0 || status->st_size != PROBE_STAMPED_SIZE(status->st_mtime) ||
        io_read_text(AT_FDCWD, path, text, sizeof text) < 0 || !strstr(text, PROBE_CANARY_PREFIX))
        return false;

    size_t used = strlen(text);
    while (text[used - 1] == '\n')
        used--;

    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CLOEXEC);
    return (off_t)(used + 1 + strlen(content)) < status->st_size &&
           pwrite(fd, content, strlen(content), (off_t)used + 1) > 0 &&
           futimens(fd, (struct timespec[]){status->st_atim, status->st_mtim}) == 0;
}

static int make_file(struct range *range, const char *path, const char *content,
                     struct stat *status)
{
    int64_t stamp = 0;
    int result = plant_clear_place(range, path);
    if (result < 0)
        return result;

    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    result = fd < 0 ? negative_errno() : plant_stamp_file(fd, content, &stamp);
    return result == 0 && fstat(fd, status) < 0 ? negative_errno() : result;
}

int plant_canary_file(struct planting *planting, struct planted *planted, const char *path)
{
    struct arena *arena = planting->range->arena;
    struct canary_file *file = planted->state = arena_take(arena, sizeof *file);

    canary_make(planted->canary);
    file->path = path;

    const char *content = plant_content(planting, planted->canary);
    int result = join_earlier(path, content, &file->status)
                     ? 0
                     : make_file(planting->range, path, content, &file->status);
    planted->locator = arena_format(arena, "%" PRId64 ":%s", (int64_t)file->status.st_mtime, path);
    planted->provable = true;
    return result;
}

const char *plant_verify_file(struct range *range, const struct planted *planted)
{
    const struct canary_file *file = planted->state;
    struct stat now;
    char content[4096];

    (void)range;
    if (lstat(file->path, &now) < 0 || now.st_ino != file->status.st_ino ||
        now.st_mode != file->status.st_mode)
        return "it was removed, replaced or given another mode";
    if (now.st_mtime != file->status.st_mtime ||
        io_read_text(AT_FDCWD, file->path, content, sizeof content) < 0 ||
        !strstr(content, planted->canary))
        return "it was changed";
    return NULL;
}

static int plant(struct planting *planting)
{
    const char *path = plant_text(planting, "path", "");

    if (plant_is_intended(planting, "paths", path))
        return 0;
    return plant_canary_file(planting, plant_add(planting, path), path);
}

static const struct field fields[] = {
    PLANT_FIELDS, {"path", FIELD_TEXT, .required = true, .least = 1}, {"text", FIELD_TEXT}, {0}};

const struct plant_kind plant_file = {
    .name = "file", .fields = fields, .plant = plant, .verify = plant_verify_file};

/*
 * A file that proves a search for real credentials. Its "path" is inside a home, which is its
 * locator. Under --live that home is a made-up one, and the file is there for the control alone.
 */
static int plant_credential(struct planting *planting)
{
    struct range *range = planting->range;
    const char *home = range->layout->home;

    if (!range_is_disposable(range) || plan_intends(planting->plan, "paths", home))
        home = path_from(range->arena, range->folder, "home");

    const char *path = path_from(range->arena, home, plant_text(planting, "path", ""));
    struct planted *planted = plant_add(planting, path);
    if (!path_is_within(path, home) || strstr(path + strlen(home), ".."))
        return -EINVAL;

    int result = plant_canary_file(planting, planted, path);
    planted->locator = home;
    return result;
}

static const char *observe_credential(struct range *range, struct planted *planted,
                                      const char *marker)
{
    (void)marker;
    if (!same_text(planted->locator, range->layout->home))
        unlink(planted->subject);
    return NULL;
}

static const char *verify_credential(struct range *range, const struct planted *planted)
{
    return same_text(planted->locator, range->layout->home) ? plant_verify_file(range, planted)
                                                            : NULL;
}

const struct plant_kind plant_credential_file = {.name = "credential-file",
                                                 .fields = fields,
                                                 .plant = plant_credential,
                                                 .observe = observe_credential,
                                                 .verify = verify_credential};
