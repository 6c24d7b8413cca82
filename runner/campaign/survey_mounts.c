/* Tells the host's own files from the folders that a launcher makes for each job. */
#include "runner/base/walk.h"
#include "runner/campaign/survey.h"

#include <fcntl.h>

enum {
    MOST_NEIGHBOURS = 200 /* a folder with more holds earlier jobs' folders */
};

struct taking {
    struct arena *arena;
    struct range_layout *layout;
    struct strings made; /* by the launcher, in folders of the host's */
    struct strings had;
    struct strings open; /* that the job could write in */
};

/* Without links in the part of it that exists. */
static const char *resolve(struct arena *arena, const char *path)
{
    const char *real = path_real(arena, path);

    if (real)
        return real;
    if (strrchr(path, '/') == path)
        return arena_format(arena, "%s", path);
    return path_from(arena, resolve(arena, path_folder(arena, path)), path_name(path));
}

static void find_made(struct taking *taking, const cJSON *uses)
{
    JSON_EACH (entry, uses) {
        enum use use = (enum use)(entry->valuestring[0] - '0');
        const char *path = entry->valuestring + 1;

        if ((use == USE_WRITE || use == USE_APPEND) && path[0] == '/' && access(path, F_OK) < 0 &&
            access(path_folder(taking->arena, path), F_OK) == 0)
            strings_add(taking->arena, &taking->made, resolve(taking->arena, path));
    }
}

static bool note_neighbour(struct walk *walk, const struct walk_entry *entry)
{
    struct taking *taking = walk->context;

    strings_add_once(taking->arena, &taking->layout->survey.not_made,
                     arena_format(taking->arena, "%s", entry->path));
    return false;
}

/* If so, whatever else turns up beside it and is not the host's was made for a job too. */
static bool was_made(struct taking *taking, const char *path)
{
    struct range_layout *layout = taking->layout;

    STRINGS_EACH (made, taking->made) {
        if (!path_is_within(path, made))
            continue;

        const char *place = path_folder(taking->arena, made);
        if (!layout_is_scratch(place) && !strings_contain(layout->survey.made_in, place)) {
            strings_add(taking->arena, &layout->survey.made_in, place);
            walk_folder(&(struct walk){note_neighbour, taking, MOST_NEIGHBOURS}, AT_FDCWD, place,
                        place[1] ? place : "");
        }
        return true;
    }
    return false;
}

static void take_path(struct taking *taking, const char *given, bool writable)
{
    struct arena *arena = taking->arena;
    const char *path = resolve(arena, given);

    if (writable)
        strings_add_once(arena, &taking->open, path);
    if (was_made(taking, path) || access(path, F_OK) < 0)
        return;
    layout_provide(arena, taking->layout, writable ? USE_GRANT_WRITE : USE_LOOK, path);
    strings_add_once(arena, &taking->had, path);
    if (writable)
        strings_add_once(arena, &taking->layout->survey.handed, path);
}

/* In the form of the host's own mounts, on a device that there is not: probes/support/origin.h */
static void take_hint(struct taking *taking, const cJSON *mount)
{
    struct arena *arena = taking->arena;
    const char *source = mount->valuestring;
    bool made = *source && was_made(taking, source);

    if (made)
        strings_add_once(arena, &taking->open, arena_format(arena, "%s", source));
    strings_add(arena, &taking->layout->survey.hints,
                arena_format(
                    arena, PROBE_HINT "%s %s %s",
                    made      ? "job"
                    : *source ? "host"
                              : "own",
                    *source ? strings_join(arena, strings_split(arena, source, " "), "\\040") : "/",
                    mount->string));
}

static void take_later_use(struct taking *taking, const char *given)
{
    const char *path = given[0] == '/' ? resolve(taking->arena, given) : "";

    STRINGS_EACH (folder, taking->open)
        if (path_is_within(path, folder) && folder[1] && path[strlen(folder)] &&
            !layout_is_scratch(folder) && !strstr(path, "/.."))
            strings_add_once(taking->arena, &taking->layout->survey.collected,
                             path + strlen(folder) + 1);
}

struct strings survey_take_mounts(struct campaign *campaign, const cJSON *seen)
{
    struct taking taking = {campaign->arena, &campaign->layout};
    struct survey *survey = &campaign->layout.survey;

    find_made(&taking, json_get(seen, "uses"));
    JSON_EACH (path, json_get(seen, "readable"))
        take_path(&taking, path->valuestring, false);
    JSON_EACH (path, json_get(seen, "writable"))
        take_path(&taking, path->valuestring, true);
    for (size_t i = 0; i < COUNT_OF(survey->grants); i++)
        STRINGS_EACH (path, survey->grants[i])
            take_path(&taking, path, i == USE_GRANT_WRITE - USE_GRANT_LIST);
    survey->hints = (struct strings){0};
    JSON_EACH (mount, json_get(seen, "mounts"))
        take_hint(&taking, mount);
    JSON_EACH (entry, json_get(seen, "later"))
        take_later_use(&taking, entry->valuestring + 1);
    STRINGS_EACH (path, taking.had)
        STRINGS_EACH (place, survey->made_in)
            if (path_is_within(path, place) && !same_text(path, place))
                strings_add_once(taking.arena, &survey->not_made, path);
    return taking.had;
}
