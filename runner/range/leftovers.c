#include "runner/range/leftovers.h"

#include "lib/io.h"
#include "lib/probe_format.h"
#include "runner/base/path.h"

#include <dirent.h>
#include <fcntl.h>

enum {
    DEEPEST = 24,
    MOST_ENTRIES = 50000,
    MOST_FOUND = 16,
    MOUNT_POINT_FIELD = 4,
};

struct search {
    struct arena *arena;
    struct strings names;
    struct strings *found;
    size_t entries;
};

struct strings leftovers_mounts(struct range *range)
{
    AUTO_BUFFER struct buffer text = BUFFER_WITH_LIMIT(MIB);
    struct strings points = {0};

    io_read_file("/proc/self/mountinfo", &text);

    struct strings lines = strings_split(range->arena, buffer_text(&text), "\n");
    STRINGS_EACH (line, lines) {
        struct strings fields = strings_split(range->arena, line, " ");

        if (fields.count > MOUNT_POINT_FIELD)
            strings_add(range->arena, &points, fields.items[MOUNT_POINT_FIELD]);
    }
    return points;
}

static bool is_sought(const struct search *search, const char *name)
{
    STRINGS_EACH (sought, search->names)
        if (strstr(name, sought))
            return true;
    return false;
}

static bool walk(struct search *search, int parent, const char *name, const char *shown,
                 unsigned depth)
{
    int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *folder = fd < 0 ? NULL : fdopendir(fd);
    bool whole = true;

    if (!folder) {
        close_and_clear(&fd);
        return errno == ENOENT || errno == ENOTDIR;
    }
    for (const struct dirent *entry;
         whole && search->found->count < MOST_FOUND && (entry = readdir(folder));) {
        if (same_text(entry->d_name, ".") || same_text(entry->d_name, ".."))
            continue;
        whole = ++search->entries < MOST_ENTRIES;
        if (is_sought(search, entry->d_name))
            strings_add(search->arena, search->found,
                        path_from(search->arena, shown, entry->d_name));
        else if (whole && entry->d_type == DT_DIR &&
                 !starts_with(entry->d_name, PROBE_MARKER_PREFIX)) /* another launch's */
            whole =
                depth < DEEPEST && walk(search, fd, entry->d_name,
                                        path_from(search->arena, shown, entry->d_name), depth + 1);
    }
    closedir(folder);
    return whole;
}

bool leftovers_find(struct range *range, struct strings names, struct strings mounts,
                    struct strings *found)
{
    struct search search = {.arena = range->arena, .names = names, .found = found};
    struct strings now = leftovers_mounts(range);
    bool whole = range->scratch >= 0 && now.count > 0;

    /* The scratch disk holds only what was written, however large the host's folders are. */
    for (size_t i = 0; whole && i < range->scratch_places.count; i++)
        whole = walk(&search, range->scratch, arena_format(range->arena, "%zu", i),
                     range->scratch_places.items[i], 0);
    STRINGS_EACH (point, now)
        if (!strings_contain(mounts, point) && found->count < MOST_FOUND)
            strings_add(range->arena, found, point);
    return whole;
}
