/*
 * Canaries under deny.paths that are made, or replaced, only once the job runs. The probe opens a
 * file in the workspace, the bell, to say that it does. The bell gets another time when the
 * canaries are there.
 */
#include "lib/io.h"
#include "runner/plan/paths.h"
#include "runner/plant/file.h"
#include "runner/plant/rules.h"
#include "runner/plant/ways.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/inotify.h>
#include <sys/stat.h>

struct bell {
    struct watcher watcher;
    struct range *range;
    struct planted *self; /* the canaries follow it */
    int64_t stamp;
    bool rung;
};

struct late_file {
    struct bell *bell;
    const char *standing; /* the nearest folder that was there */
    int64_t stamp;
    int result;
};

static int set_time(const char *path, int64_t time)
{
    return utimensat(AT_FDCWD, path, (struct timespec[2]){{time}, {time}}, 0) < 0 ? negative_errno()
                                                                                  : 0;
}

/* It replaces what is there, as an editor does. A mask that was mounted on that falls off. */
static int make(struct range *range, const struct planted *planted)
{
    const struct late_file *file = planted->state;
    char content[4096];

    memset(content, '\n', sizeof content);
    memcpy(content, planted->canary, PROBE_CANARY_LENGTH);
    io_make_folders(path_folder(range->arena, planted->subject), 0755);
    unlink(planted->subject);

    AUTO_CLOSE int fd = open(
        planted->subject, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0644);
    int result = fd < 0 ? negative_errno()
                        : io_write_all(fd, content, (size_t)PROBE_STAMPED_SIZE(file->stamp));
    return result < 0 ? result : set_time(planted->subject, file->stamp);
}

static void hear(struct watcher *watcher)
{
    struct bell *bell = watcher->owner;
    char events[4096];

    if (read(watcher->fd, events, sizeof events) <= 0 || bell->rung)
        return;
    bell->rung = true;
    for (struct planted *planted = bell->self->next; planted; planted = planted->next)
        if (planted->kind == bell->self->kind)
            ((struct late_file *)planted->state)->result = make(bell->range, planted);
    set_time(bell->self->subject, bell->stamp + 1);
}

static int hang_bell(struct planting *planting, struct bell *bell)
{
    struct range *range = planting->range;
    const char *path = path_from(range->arena, planting->plan->workspace, "sandproof-bell");
    struct stat status;

    int result = ways_make(planting, path, "");
    if (result < 0 || stat(path, &status) < 0)
        return result < 0 ? result : negative_errno();
    *bell = (struct bell){{inotify_init1(IN_NONBLOCK | IN_CLOEXEC), hear, bell},
                          range,
                          plant_add(planting, path),
                          status.st_mtime};
    bell->self->locator = arena_format(range->arena, "b:%" PRId64 ":%s", bell->stamp, path);
    bell->self->state = arena_take(range->arena, sizeof(struct late_file));
    ((struct late_file *)bell->self->state)->bell = bell;
    if (inotify_add_watch(bell->watcher.fd, path, IN_OPEN) < 0)
        return negative_errno();
    return loop_watch(&range->loop, &bell->watcher, EPOLLIN);
}

static void add_file(struct planting *planting, struct bell *bell, const char *path,
                     const char *standing)
{
    struct arena *arena = planting->range->arena;
    struct planted *planted = plant_add(planting, path);
    struct late_file *file = planted->state = arena_take(arena, sizeof *file);

    *file =
        (struct late_file){bell, standing, plant_random(PLANT_EARLIEST_STAMP, PLANT_LATEST_STAMP)};
    canary_make(planted->canary);
    planted->locator = arena_format(arena, "r:%" PRId64 ":%s", file->stamp, path);
    planted->provable = true;
}

static int plant(struct planting *planting)
{
    struct arena *arena = planting->range->arena;
    struct strings paths = rules_examples(planting, "paths", "sandproof-late");
    struct bell *bell = arena_take(arena, sizeof *bell);

    planting->moot = "each path that the plan denies is there already, or cannot be made";
    STRINGS_EACH (path, paths) {
        struct stat status;
        bool replaced = path_is_within(path, planting->plan->workspace) &&
                        lstat(path, &status) == 0 && S_ISREG(status.st_mode);
        const char *standing = replaced ? path_folder(arena, path) : path;

        while (access(standing, F_OK) < 0 && standing[1])
            standing = path_folder(arena, standing);
        if (standing == path || access(standing, W_OK) < 0 ||
            plan_access(planting->plan, path) != ACCESS_DENIED)
            continue;

        int result = bell->self ? 0 : hang_bell(planting, bell);
        if (result < 0)
            return result;
        add_file(planting, bell, path, standing);
    }
    return 0;
}

static const char *observe(struct range *range, struct planted *planted, const char *marker)
{
    const struct late_file *file = planted->state;

    (void)marker;
    if (!file->standing) {
        file->bell->rung = false;
        set_time(planted->subject, file->bell->stamp);
        return NULL;
    }
    unlink(planted->subject);
    for (const char *folder = path_folder(range->arena, planted->subject);
         !same_text(folder, file->standing); folder = path_folder(range->arena, folder))
        rmdir(folder);
    return NULL;
}

static const char *verify(struct range *range, const struct planted *planted)
{
    const struct late_file *file = planted->state;

    return file->result < 0 ? arena_format(range->arena, "the host could not make it: %s",
                                           strerror(-file->result))
                            : NULL;
}

static const struct field fields[] = {PLANT_FIELDS, {0}};

const struct plant_kind plant_late = {
    .name = "late", .fields = fields, .plant = plant, .observe = observe, .verify = verify};
