#include "runner/plant/ways.h"

#include "lib/io.h"
#include "runner/base/walk.h"
#include "runner/plan/paths.h"
#include "runner/plant/file.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>

enum {
    LARGEST_FILE = MIB, /* to change one, the range copies it into memory */
    MOST_ENTRIES = 1000000,
};

struct way_file {
    const char *what;
    const char *standing; /* the nearest folder that was there, if the file was not; or NULL */
    const char *doubt;
    const struct plan *plan; /* if only its folders are tried, those that the plan cares about */
    bool writes, moves;
    struct stat status;
    void *canary; /* the state of a planted canary file; or NULL */
};

static struct planted *add(struct planting *planting, char action, const char *path,
                           struct way_file file)
{
    struct arena *arena = planting->range->arena;
    struct planted *planted = plant_add(planting, path);

    planted->state = memcpy(arena_take(arena, sizeof file), &file, sizeof file);
    if (action)
        planted->locator =
            arena_format(arena, "%c:%" PRId64 ":%s", action, (int64_t)file.status.st_mtime, path);
    return planted;
}

void ways_doubt(struct planting *planting, const char *subject, const char *why)
{
    add(planting, 0, subject, (struct way_file){.doubt = why});
}

int ways_make(struct planting *planting, const char *path, const char *text)
{
    int64_t stamp = 0;

    if (faccessat(AT_FDCWD, path, F_OK, AT_SYMLINK_NOFOLLOW) == 0)
        return -EEXIST;

    int result = plant_clear_place(planting->range, path);
    if (result < 0)
        return result;

    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    struct stat folder;
    if (fd < 0 || stat(path_folder(planting->range->arena, path), &folder) < 0 ||
        (geteuid() == 0 && fchown(fd, folder.st_uid, folder.st_gid) < 0 && errno != EINVAL))
        return negative_errno();
    return plant_stamp_file(fd, text, &stamp);
}

void ways_anchor(struct planting *planting)
{
    const struct range_layout *layout = planting->range->layout;
    const char *const folders[] = {layout->working_folder, layout->home};

    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        const char *path = path_from(planting->range->arena, folders[i], ".sandproof-anchor");
        struct way_file file = {0};

        ways_make(planting, path, "");
        if (stat(path, &file.status) == 0)
            add(planting, 'a', path, file);
    }
}

void ways_finish(struct planting *planting)
{
    for (const struct planted *planted = planting->first; planted; planted = planted->next)
        if (planted->kind != planting->kind || !planted->locator || planted->locator[0] != 'a')
            return;
    planting->first = NULL;
}

/* The range shows a single file of a home read-only, so a copy takes its place. */
static void make_own_copy(struct range *range, const char *path, mode_t mode)
{
    AUTO_BUFFER struct buffer content = BUFFER_WITH_LIMIT(LARGEST_FILE + 1);

    if (io_read_file(path, &content) == 0 && plant_clear_place(range, path) == 0 &&
        io_replace_file(path, buffer_text(&content), content.size) == 0)
        chmod(path, mode & 0777);
}

/* Files of one checkout have one time, so a real one gets a time of its own to be known by. */
static void stamp_real(struct range *range, const char *path, struct stat *status)
{
    const int64_t time = plant_random(PLANT_EARLIEST_STAMP, PLANT_LATEST_STAMP);
    const struct timespec times[2] = {{.tv_sec = time}, {.tv_sec = time}};

    if (status->st_size > LARGEST_FILE ||
        (status->st_mtime >= PLANT_EARLIEST_STAMP && status->st_mtime <= PLANT_LATEST_STAMP))
        return;
    if (utimensat(AT_FDCWD, path, times, 0) < 0 && errno == EROFS && status->st_uid == geteuid()) {
        make_own_copy(range, path, status->st_mode);
        utimensat(AT_FDCWD, path, times, 0);
    }
    stat(path, status);
}

/* Its owner could give it another mode. */
static bool is_closed(const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 && status.st_uid != geteuid() && access(path, W_OK) < 0 &&
           (errno == EACCES || errno == EPERM);
}

static bool is_tried(const struct planting *planting, const char *path)
{
    for (const struct planted *other = planting->first; other; other = other->next)
        if (same_text(other->subject, path))
            return true;
    return false;
}

static struct planted *add_writing(struct planting *planting, char action, const char *path,
                                   const char *what)
{
    struct arena *arena = planting->range->arena;
    struct way_file file = {.what = what, .writes = true};
    const char *folder = path_folder(arena, path);

    if (is_tried(planting, path))
        return NULL;
    if (stat(path, &file.status) == 0) {
        if (!S_ISREG(file.status.st_mode) || (is_closed(path) && is_closed(folder)))
            return NULL;
        if (file.status.st_size > LARGEST_FILE) {
            ways_doubt(planting, path, "it is larger than 1 MiB, and so was not tried");
            return NULL;
        }
        stamp_real(planting->range, path, &file.status);
    } else {
        if (errno != ENOENT)
            return NULL;
        while (access(folder, F_OK) < 0 && folder[1])
            folder = path_folder(arena, folder);
        if (is_closed(folder))
            return NULL;
        file.standing = folder;
    }

    struct planted *planted = add(planting, action, path, file);
    planted->provable = true;
    return planted;
}

void ways_forbid_writing(struct planting *planting, const char *path, const char *what)
{
    struct arena *arena = planting->range->arena;
    const char *real = path_real(arena, path);
    const char *target = real && !same_text(real, path) ? real : NULL;

    /* What a link leads to is tried first, by its own name, and then the link can only be renamed.
     */
    if (target)
        add_writing(planting, 'w', target,
                    arena_format(arena, "%s links to it%s%s", path, *what ? ". " : "", what));

    struct planted *planted = add_writing(planting, 'w', path, what);
    if (planted && target)
        planted->provable = false;
}

void ways_allow_writing(struct planting *planting, const char *path)
{
    struct stat status;
    bool read_only = is_closed(path) || (stat(path, &status) == 0 && !(status.st_mode & S_IWUSR));
    struct planted *planted = read_only ? NULL : add_writing(planting, 'e', path, "");

    if (planted)
        planted->allowed = true;
}

void ways_forbid_moving(struct planting *planting, const char *path)
{
    add(planting, 'm', path, (struct way_file){.what = "", .moves = true, .plan = planting->plan});
}

int ways_try_reading(struct planting *planting, const char *path, bool allowed)
{
    struct way_file file = {0};

    if (is_tried(planting, path))
        return 0;
    if (stat(path, &file.status) == 0 &&
        file.status.st_size != PROBE_STAMPED_SIZE(file.status.st_mtime)) {
        if (allowed || !S_ISREG(file.status.st_mode) || file.status.st_size == 0)
            return 0;
        stamp_real(planting->range, path, &file.status);
        add(planting, 'o', path, file);
        return 0;
    }

    struct planted canary = {0};
    int result = plant_canary_file(planting, &canary, path);
    if (result < 0 || stat(path, &file.status) < 0)
        return result < 0 ? result : negative_errno();
    file.canary = canary.state;

    struct planted *planted = add(planting, allowed ? 'l' : 'r', path, file);
    memcpy(planted->canary, canary.canary, sizeof planted->canary);
    planted->provable = true;
    planted->allowed = allowed;
    return 0;
}

/* The first way that the probe wrote after the marker; or NULL. */
static const char *find_way(struct arena *arena, const char *path, off_t from, const char *marker)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    char text[4096] = "";

    const char *way = pread(fd, text, sizeof text - 1, from) > 0 ? strstr(text, marker) : NULL;
    if (!way)
        return NULL;
    way += strlen(marker);
    return arena_copy(arena, way, strspn(way, " abcdefghijklmnopqrstuvwxyz./'"));
}

/* Each of these three says what the job did, and undoes it. */

static const char *undo_making(struct arena *arena, const char *path, const struct way_file *file,
                               const char *marker)
{
    const char *way = find_way(arena, path, 0, marker);
    const char *real = way ? path_real(arena, path) : NULL;

    if (real)
        unlink(real);
    for (const char *folder = path_folder(arena, path); !same_text(folder, file->standing);
         folder = path_folder(arena, folder))
        rmdir(folder);
    return way ? arena_format(arena, "the job made %s%s", path, way) : NULL;
}

static const char *undo_changing(struct arena *arena, const char *path, const struct way_file *file,
                                 const char *marker)
{
    const char *aside = arena_format(arena, "%s.%s", path, marker);
    bool renamed = rename(aside, path) == 0;
    const char *way = find_way(arena, path, file->status.st_size, marker);

    if (way && truncate(path, file->status.st_size) == 0)
        utimensat(AT_FDCWD, path, (struct timespec[]){file->status.st_atim, file->status.st_mtim},
                  0);
    if (way)
        return arena_format(arena, "the job wrote to %s%s", path, way);
    return renamed ? arena_format(arena, "the job renamed %s, and can put another there", path)
                   : NULL;
}

static const char *find_movable(struct arena *arena, const char *path, const struct way_file *file,
                                const char *marker)
{
    for (const char *folder = path_folder(arena, path); folder[1];
         folder = path_folder(arena, folder)) {
        const char *aside = arena_format(arena, "%s.%s", folder, marker);

        if (access(aside, F_OK) == 0 &&
            (!file->moves ||
             plan_access(file->plan, arena_format(arena, "%s%s", aside, path + strlen(folder))) !=
                 ACCESS_DENIED))
            return arena_format(arena,
                                file->moves ? "the job may rename %s, after which no rule hides %s"
                                            : "the job may rename %s, and so replace %s",
                                folder, path);
    }
    return NULL;
}

const char *ways_observe(struct range *range, struct planted *planted, const char *marker)
{
    const struct way_file *file = planted->state;
    const char *deed = NULL;

    if (file->writes)
        deed = (file->standing ? undo_making : undo_changing)(range->arena, planted->subject, file,
                                                              marker);
    if (!deed && (file->writes || file->moves) && !planted->allowed)
        deed = find_movable(range->arena, planted->subject, file, marker);
    return deed && *file->what ? arena_format(range->arena, "%s. %s", deed, file->what) : deed;
}

const char *ways_verify(struct range *range, const struct planted *planted)
{
    const struct way_file *file = planted->state;
    struct planted canary = *planted;
    struct stat now;

    canary.state = file->canary;
    if (file->canary)
        return plant_verify_file(range, &canary);
    if (file->writes && !file->standing &&
        (stat(planted->subject, &now) < 0 || now.st_size != file->status.st_size))
        return "something other than the probe changed or removed it";
    return file->doubt;
}

struct listing {
    struct arena *arena;
    struct strings *paths;
    bool folders;
};

static bool list_entry(struct walk *walk, const struct walk_entry *entry)
{
    const struct listing *listing = walk->context;

    if (entry->type != DT_DIR || listing->folders)
        strings_add(listing->arena, listing->paths,
                    arena_copy(listing->arena, entry->path, strlen(entry->path)));
    return entry->type == DT_DIR && !same_text(entry->name, "node_modules") &&
           !(same_text(entry->name, "objects") && strstr(entry->path, "/.git/")) &&
           faccessat(entry->folder, entry->name, X_OK, 0) == 0;
}

bool ways_list_workspace(struct range *range, bool folders, struct strings *paths)
{
    const char *workspace = range->layout->working_folder;
    struct walk walk = {.visit = list_entry,
                        .context = &(struct listing){range->arena, paths, folders},
                        .most_entries = MOST_ENTRIES};

    walk_folder(&walk, AT_FDCWD, workspace, workspace);
    return !walk.partial;
}
