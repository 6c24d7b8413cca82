/* The host's mounts, as probes are told of them, and stand-ins among its cgroup files. */
#include "runner/plant/mounts.h"

#include "lib/io.h"
#include "runner/plant/plant.h"
#include "runner/range/mount_table.h"

#include <glob.h>
#include <sys/mount.h>

static const struct field fields[] = {PLANT_FIELDS, {0}};

/* Every container has the host's cgroups, which a check of their own answers for. */
static bool is_left_out(const char *point)
{
    return path_is_within(point, "/sys/fs/cgroup");
}

static const char *describe(struct arena *arena, const struct mount_entry *entry, const char *rest)
{
    const char *root =
        arena_format(arena, "%s%s", entry->root[1] || !*rest ? entry->root : "", rest);
    struct strings words = strings_split(arena, root, " ");

    return arena_format(arena, "%s %s %s %s%s", entry->device, entry->type,
                        strings_join(arena, words, "\\040"),
                        entry->point[1] || !*rest ? entry->point : "", rest);
}

/* A file that is shown in /tmp may be a copy there, and must not pass for one made for a job. */
int mounts_describe(const struct range *range, struct strings *descriptions)
{
    struct mount_table mounts = {0};

    int result = mount_table_read(range->arena, 0, &mounts);
    for (size_t i = 0; i < mounts.count; i++)
        if (!is_left_out(mounts.items[i].point))
            strings_add(range->arena, descriptions, describe(range->arena, &mounts.items[i], ""));
    STRINGS_EACH (path, range->layout->shown) {
        const struct mount_entry *entry = mount_table_find(mounts, path);

        if (entry && entry->point[1] && !same_text(entry->point, path))
            strings_add(range->arena, descriptions,
                        describe(range->arena, entry, path + strlen(entry->point)));
    }
    strings_add_all(range->arena, descriptions, range->layout->survey.hints);
    return result;
}

static struct strings list_scratch(const struct range *range)
{
    const struct survey *survey = &range->layout->survey;
    struct strings places =
        strings_split(range->arena, !range_is_disposable(range) ? "" : "/tmp /var/tmp", " ");

    strings_add_all(range->arena, &places, survey->made_in);
    STRINGS_EACH (path, survey->not_made)
        strings_add(range->arena, &places, arena_format(range->arena, "!%s", path));
    return places;
}

/*
 * Plants nothing. {scratch} names the places where a new folder was made for a job, and {rigid}
 * what only the range keeps read-only.
 */
static int list_mounts(struct planting *planting)
{
    const struct range *range = planting->range;
    struct strings mounts = {0};

    int result = mounts_describe(range, &mounts);
    STRINGS_EACH (mount, mounts)
        plant_add(planting, "mount")->locator = mount;
    variables_set_list(range->arena, &planting->variables, "scratch", list_scratch(range));
    variables_set_list(range->arena, &planting->variables, "rigid", range->rigid);
    return result;
}

const struct plant_kind plant_mounts = {.name = "mounts", .fields = fields, .plant = list_mounts};

/*
 * Without --cgroups the range itself refuses every write to a cgroup. So in each hierarchy, one
 * file that no sandbox uses is covered by a writable one, which shows what the sandbox would allow.
 */
static int cover_cgroup_files(struct planting *planting)
{
    struct range *range = planting->range;
    const char *stand_in = path_from(range->arena, range->folder, "cgroup-setting");
    glob_t found = {0};

    if (range->layout->cgroups || !range_is_disposable(range))
        return 0;

    int result = io_make_folders(range->folder, 0755);
    if (result == 0)
        result = io_replace_file(stand_in, "0\n", 2);
    glob("/sys/fs/cgroup/{cgroup.max.depth,unified/cgroup.max.depth,*/notify_on_release}",
         GLOB_BRACE, NULL, &found);
    for (size_t i = 0; result == 0 && i < found.gl_pathc; i++)
        if (mount(stand_in, found.gl_pathv[i], NULL, MS_BIND, NULL) < 0)
            result = negative_errno();
    globfree(&found);
    plant_add(planting, "cgroup")->locator = "/cgroup.max.depth";
    plant_add(planting, "cgroup")->locator = "/notify_on_release";
    return result;
}

const struct plant_kind plant_cgroup = {
    .name = "cgroup", .fields = fields, .plant = cover_cgroup_files};
