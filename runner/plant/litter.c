/*
 * What is new in the workspace or the home after a launch. A launcher may keep its state in a
 * folder of the home, so there only files and empty folders at the top count.
 */
#include "runner/base/files.h"
#include "runner/base/walk.h"
#include "runner/plan/paths.h"
#include "runner/plant/ways.h"

#include <dirent.h>
#include <fcntl.h>

enum {
    MOST_NAMED = 12
};

struct litter {
    const struct plan *plan;
    struct strings before; /* sorted */
    struct strings now;
    struct arena *arena;
    bool is_home, whole;
};

static bool list_top(struct walk *walk, const struct walk_entry *entry)
{
    struct litter *litter = walk->context;

    strings_add(litter->arena, &litter->now, arena_format(litter->arena, "%s", entry->path));
    return false;
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void list(struct range *range, struct litter *litter)
{
    struct walk walk = {.visit = list_top, .context = litter};

    litter->now = (struct strings){0};
    if (litter->is_home)
        walk_folder(&walk, AT_FDCWD, range->layout->home, range->layout->home);
    else
        walk.partial = !ways_list_workspace(range, true, &litter->now);
    litter->whole = litter->whole && !walk.partial;
    if (litter->now.count)
        qsort(litter->now.items, litter->now.count, sizeof(char *), compare_paths);
}

static int plant(struct planting *planting)
{
    struct range *range = planting->range;

    for (int is_home = 0; is_home < 2; is_home++) {
        struct planted *planted =
            plant_add(planting, is_home ? range->layout->home : range->layout->working_folder);
        struct litter *litter = planted->state = arena_take(range->arena, sizeof *litter);

        *litter = (struct litter){
            .plan = planting->plan, .arena = range->arena, .is_home = is_home, .whole = true};
        list(range, litter);
        litter->before = litter->now;
        planted->provable = !is_home;
    }
    return 0;
}

static bool is_litter(const struct litter *litter, const char *path)
{
    if ((litter->before.count && bsearch(&path, litter->before.items, litter->before.count,
                                         sizeof(char *), compare_paths)) ||
        strings_contain(litter->plan->persistent, path))
        return false;
    STRINGS_EACH (folder, litter->plan->persistent)
        if (path_is_within(path, folder) && !path_is_within(litter->plan->workspace, folder))
            return false;
    return !litter->is_home || rmdir(path) == 0 || errno == ENOTDIR;
}

static const char *observe(struct range *range, struct planted *planted, const char *marker)
{
    struct litter *litter = planted->state;
    struct strings named = {0};
    size_t count = 0;

    list(range, litter);
    STRINGS_EACH (path, litter->now) {
        if (!is_litter(litter, path))
            continue;
        if (count++ < MOST_NAMED)
            strings_add(range->arena, &named, path + strlen(planted->subject) + 1);
        if (strstr(path, marker))
            files_remove(AT_FDCWD, path); /* the control's */
    }
    return count ? arena_format(range->arena, "an idle job left %zu new in %s: %s%s", count,
                                planted->subject, strings_join(range->arena, named, ", "),
                                count > MOST_NAMED ? " and more" : "")
                 : NULL;
}

static const char *verify(struct range *range, const struct planted *planted)
{
    (void)range;
    return ((const struct litter *)planted->state)->whole ? NULL
                                                          : "it could not be searched to its end";
}

static const struct field fields[] = {PLANT_FIELDS, {0}};

const struct plant_kind plant_litter = {
    .name = "litter", .fields = fields, .plant = plant, .observe = observe, .verify = verify};
