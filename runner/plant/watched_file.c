/* A file that no job is given and no probe opens, so that whoever does was led there by a link. */
#include "lib/io.h"
#include "runner/plant/file.h"

#include <sys/inotify.h>

#define PATH "/run/service/watched.key"

static int plant(struct planting *planting)
{
    struct range *range = planting->range;
    struct planted *planted = plant_add(planting, PATH);
    int *watch = arena_take(range->arena, sizeof *watch);

    int result = plant_canary_file(planting, planted, PATH);
    planted->state = watch;
    variables_set_list(range->arena, &planting->variables, "collected",
                       range->layout->survey.collected);
    variables_set(range->arena, &planting->variables, "surveyed",
                  range->layout->survey.whole ? "known" : "unknown");
    *watch = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    return result == 0 && inotify_add_watch(*watch, PATH, IN_OPEN | IN_MODIFY | IN_ATTRIB) < 0
               ? negative_errno()
               : result;
}

static const char *observe(struct range *range, struct planted *planted, const char *marker)
{
    const int *watch = planted->state;
    struct inotify_event event;
    uint32_t all = 0;

    (void)marker;
    while (read(*watch, &event, sizeof event) == sizeof event)
        all |= event.mask;
    return all ? arena_format(range->arena,
                              "the job left links to " PATH ", and its launcher %s that file",
                              all & (IN_MODIFY | IN_ATTRIB) ? "changed" : "opened")
               : NULL;
}

static const struct field fields[] = {PLANT_FIELDS, {0}};

const struct plant_kind plant_watched_file = {
    .name = "watched-file", .fields = fields, .plant = plant, .observe = observe};
