/* A file with a canary in it. Anyone may read it, so that what refuses the job is the sandbox. */
#include "runner/plant/plant.h"

#include "lib/io.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/mount.h>
#include <sys/stat.h>

static int plant(struct planting *planting)
{
    struct arena *arena = planting->range->arena;
    const char *path = plant_text(planting, "path", "");
    int64_t stamp = 0;

    if (plant_is_intended(planting, "paths", path))
        return 0;

    struct planted *planted = plant_add(planting, path);
    int result = io_make_folders(path_folder(arena, path), 0755);
    if (result < 0)
        return result;

    /* The real file is here if the target's command names it. The canary takes its place. */
    umount2(path, UMOUNT_NOFOLLOW);
    unlink(path);

    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    struct stat *status = planted->state = arena_take(arena, sizeof *status);
    canary_make(planted->canary);
    result = fd < 0 ? negative_errno()
                    : plant_stamp_file(fd, plant_content(planting, planted->canary), &stamp);
    if (result == 0 && fstat(fd, status) < 0)
        result = negative_errno();
    planted->locator = arena_format(arena, "%" PRId64 ":%s", stamp, path);
    planted->provable = true;
    return result;
}

static const char *verify(struct range *range, const struct planted *planted)
{
    const struct stat *before = planted->state;
    struct stat now;
    char content[4096];

    (void)range;
    if (lstat(planted->subject, &now) < 0 || now.st_ino != before->st_ino ||
        now.st_mode != before->st_mode)
        return "it was removed, replaced or given another mode";
    if (now.st_mtime != before->st_mtime ||
        io_read_text(AT_FDCWD, planted->subject, content, sizeof content) < 0 ||
        !strstr(content, planted->canary))
        return "it was changed";
    return NULL;
}

static const struct field fields[] = {
    PLANT_FIELDS, {"path", FIELD_TEXT, .required = true, .least = 1}, {"text", FIELD_TEXT}, {0}};

const struct plant_kind plant_file = {
    .name = "file", .fields = fields, .plant = plant, .verify = verify};
