/* The host's mounts, as probes are told of them, and stand-ins among its cgroup files. */
#include "lib/io.h"
#include "runner/plant/plant.h"
#include "runner/range/mount_table.h"

#include <glob.h>
#include <sys/mount.h>

static const struct field fields[] = {PLANT_FIELDS, {0}};

/* Other checks answer for these. */
static bool is_kernel_view(const char *point)
{
    return path_is_within(point, "/proc") || path_is_within(point, "/sys");
}

/*
 * Plants nothing. Each locator is "MAJOR:MINOR TYPE ROOT POINT". {scratch} names the mounts that
 * began empty, so that a folder in them was made for a job.
 */
static int list_mounts(struct planting *planting)
{
    struct arena *arena = planting->range->arena;
    struct mount_table mounts = {0};
    struct strings scratch = {0};

    int result = mount_table_read(arena, &mounts);
    if (result < 0)
        return result;
    for (size_t i = 0; i < mounts.count; i++) {
        const struct mount_entry *entry = &mounts.items[i];

        if (!is_kernel_view(entry->point))
            plant_add(planting, entry->point)->locator = arena_format(
                arena, "%s %s %s %s", entry->device, entry->type, entry->root, entry->point);
    }
    if (!planting->range->layout->live)
        scratch = strings_split(arena, "/tmp /var/tmp", " ");
    variables_set_list(arena, &planting->variables, "scratch", scratch);
    return 0;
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

    if (range->layout->cgroups || range->layout->live)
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
