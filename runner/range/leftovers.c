#include "runner/range/leftovers.h"

#include "lib/probe_format.h"
#include "runner/base/path.h"

#include <stdio.h>

struct search {
    struct arena *arena;
    struct leftovers *leftovers;
};

void leftovers_walk(const struct range *range, struct walk *walk)
{
    walk->partial = walk->partial || range->scratch < 0;
    for (size_t i = 0; i < range->scratch_places.count; i++) {
        char number[24];

        snprintf(number, sizeof number, "%zu", i);
        walk_folder(walk, range->scratch, number, range->scratch_places.items[i]);
    }
}

static void add(struct arena *arena, struct leftovers *leftovers, const char *path)
{
    STRINGS_EACH (folder, leftovers->spared)
        if (path_is_within(path, folder))
            return;
    strings_add(arena, &leftovers->found, arena_copy(arena, path, strlen(path)));
}

static bool look_at(struct walk *walk, const struct walk_entry *entry)
{
    const struct search *search = walk->context;

    STRINGS_EACH (name, search->leftovers->names) {
        if (strstr(entry->name, name)) {
            add(search->arena, search->leftovers, entry->path);
            return false;
        }
    }
    return !starts_with(entry->name, PROBE_MARKER_PREFIX); /* another launch's */
}

void leftovers_find_files(const struct range *range, struct leftovers *leftovers)
{
    struct walk walk = {.visit = look_at, .context = &(struct search){range->arena, leftovers}};

    leftovers_walk(range, &walk);
    leftovers->partial = leftovers->partial || walk.partial;
}

/* The kernel uses a mount's id again once it is free. */
static bool is_among(struct mount_table table, const struct mount_entry *entry)
{
    for (size_t i = 0; i < table.count; i++)
        if (same_text(table.items[i].id, entry->id) &&
            same_text(table.items[i].device, entry->device) &&
            same_text(table.items[i].point, entry->point))
            return true;
    return false;
}

void leftovers_find_mounts(const struct range *range, struct mount_table before,
                           struct leftovers *leftovers)
{
    AUTO_ARENA struct arena arena = {0};
    struct mount_table now = {0};

    mount_table_read(&arena, 0, &now);
    leftovers->partial = leftovers->partial || before.count == 0 || now.count == 0;
    for (size_t i = 0; before.count && i < now.count; i++)
        if (!is_among(before, &now.items[i]))
            add(range->arena, leftovers, now.items[i].point);
}
