#include "runner/plan/paths.h"

#include "runner/base/glob.h"

#define WORKSPACE "{workspace}"
#define HOME "{home}"

bool plan_is_path(const char *text)
{
    const char *last = path_name(text);

    return (text[0] == '/' || path_is_within(text, WORKSPACE) || path_is_within(text, HOME)) &&
           (text[0] == '/' || (!strstr(text, "/../") && !same_text(last, "..")));
}

const char *plan_path(struct arena *arena, const struct plan *plan, const char *written)
{
    struct strings names = {0};

    if (plan->workspace && path_is_within(written, WORKSPACE))
        written = arena_format(arena, "%s%s", plan->workspace, written + strlen(WORKSPACE));
    else if (plan->home && path_is_within(written, HOME))
        written = arena_format(arena, "%s%s", plan->home, written + strlen(HOME));
    if (written[0] != '/')
        return written;

    struct strings given = strings_split(arena, written, "/");
    STRINGS_EACH (name, given)
        if (!same_text(name, "."))
            strings_add(arena, &names, name);
    return arena_format(arena, "/%s", strings_join(arena, names, "/"));
}

static struct strings place_all(struct arena *arena, const struct plan *plan, const cJSON *list)
{
    struct strings paths = {0};

    JSON_EACH (entry, list)
        strings_add(arena, &paths, plan_path(arena, plan, entry->valuestring));
    return paths;
}

/* A rule covers what is under it anyway, and the ending would make it seem closer than it is. */
static struct strings place_globs(struct arena *arena, const struct plan *plan, const char *key)
{
    struct strings globs = place_all(arena, plan, json_get(plan_get(plan, "deny"), key));

    for (size_t i = 0; i < globs.count; i++)
        while (same_text(path_name(globs.items[i]), "**"))
            globs.items[i] = path_folder(arena, globs.items[i]);
    return globs;
}

void plan_place(struct arena *arena, struct plan *plan, const char *home, const char *workspace)
{
    plan->home = home;
    plan->workspace = workspace;
    plan->allow.paths = place_all(arena, plan, plan_allowed(plan, "paths"));
    plan->allow.writable_paths = place_all(arena, plan, plan_allowed(plan, "writablePaths"));
    plan->persistent = place_all(arena, plan, plan_get(plan, "persistent"));
    plan->denied_paths = place_globs(arena, plan, "paths");
    plan->denied_writes = place_globs(arena, plan, "writes");
    plan->lasting = (struct strings){0};
    strings_add_all(arena, &plan->lasting, plan->persistent);
    if (plan->allow.workspace && workspace && workspace[1])
        strings_add_once(arena, &plan->lasting, workspace);
}

static int reach_of_folders(struct strings folders, const char *path)
{
    int64_t reach = -1;

    STRINGS_EACH (folder, folders)
        if (path_is_within(path, folder))
            reach = larger(reach, folder[1] ? (int64_t)strlen(folder) : 0);
    return (int)reach;
}

static int reach_of_globs(struct strings globs, const char *path)
{
    int64_t reach = -1;

    STRINGS_EACH (glob, globs)
        reach = larger(reach, glob_reach(glob, path));
    return (int)reach;
}

enum path_access plan_access(const struct plan *plan, const char *path)
{
    int64_t write = larger(reach_of_folders(plan->allow.writable_paths, path),
                           reach_of_folders(plan->lasting, path));
    int64_t read = larger(reach_of_folders(plan->allow.paths, path), write);
    int64_t hidden = reach_of_globs(plan->denied_paths, path);

    if (hidden >= 0 && hidden >= read)
        return ACCESS_DENIED;
    if (write > larger(hidden, reach_of_globs(plan->denied_writes, path)))
        return ACCESS_WRITE;
    return read >= 0 ? ACCESS_READ : ACCESS_UNSAID;
}

static bool any_is_narrow(const struct plan *plan, struct strings folders, const char *path)
{
    STRINGS_EACH (folder, folders)
        if (path_is_within(path, folder) && !path_is_within(plan->home, folder) &&
            !path_is_within(plan->workspace, folder))
            return true;
    return false;
}

bool plan_gives_by_name(const struct plan *plan, const char *path, enum path_access access)
{
    return plan_access(plan, path) >= access &&
           (any_is_narrow(plan, plan->allow.writable_paths, path) ||
            (access == ACCESS_READ && any_is_narrow(plan, plan->allow.paths, path)));
}
