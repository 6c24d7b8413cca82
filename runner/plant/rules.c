/*
 * Cases for the plan's own rules on paths. Each rule gives a few paths, and plan_access then says
 * what the job may do with each, so that a narrower rule is always respected.
 */
#include "runner/plant/rules.h"

#include "runner/base/glob.h"
#include "runner/plan/paths.h"
#include "runner/plant/file.h"
#include "runner/plant/ways.h"

#include <dirent.h>
#include <sys/mount.h>
#include <sys/stat.h>

#define DEEPER "sandproof-a/sandproof-b"

enum {
    MOST_REAL_FILES = 100 /* for one rule */
};

static bool is_folder(const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static struct strings allowed_paths(struct planting *planting)
{
    struct strings paths = {0};

    strings_add_all(planting->range->arena, &paths, planting->plan->lasting);
    strings_add_all(planting->range->arena, &paths, planting->plan->allow.writable_paths);
    strings_add_all(planting->range->arena, &paths, planting->plan->allow.paths);
    return paths;
}

/* Only the kernel makes files in these. */
static bool is_kernel_view(const char *path)
{
    return path_is_within(path, "/proc") || path_is_within(path, "/sys") ||
           (path_is_within(path, "/dev") && !path_is_within(path, "/dev/shm"));
}

/* A missing path is taken for a file, unless the rule's ending or another rule shows otherwise. */
static bool means_folder(struct planting *planting, const char *path, const char *written)
{
    struct strings allowed = allowed_paths(planting);

    STRINGS_EACH (other, allowed)
        if (path_is_within(other, path) && !same_text(other, path))
            return true;
    return is_folder(path) || (access(path, F_OK) < 0 && (written[strlen(written) - 1] == '/' ||
                                                          same_text(path_name(written), "**")));
}

/* The workspace's and the home's own names are no patterns, whatever letters they have. */
static const char *example_of(struct planting *planting, const char *rule, const char *word,
                              const char *folders)
{
    struct arena *arena = planting->range->arena;
    const struct plan *plan = planting->plan;
    const char *start = plan->workspace[1] && path_is_within(rule, plan->workspace)
                            ? plan->workspace
                        : plan->home[1] && path_is_within(rule, plan->home) ? plan->home
                                                                            : "";
    const char *rest = glob_example(arena, rule + strlen(start), word, folders);

    return rest ? arena_format(arena, "%s%s", start, rest) : NULL;
}

static void add_examples(struct planting *planting, const char *rule, const char *written,
                         const char *word, struct strings *paths)
{
    struct arena *arena = planting->range->arena;

    for (int deep = 0; deep < 2; deep++) {
        const char *path =
            access(rule, F_OK) == 0 ? rule : example_of(planting, rule, word, deep ? DEEPER : "");

        if (path && means_folder(planting, path, written))
            path =
                arena_format(arena, "%s/%s%s", path[1] ? path : "", deep ? DEEPER "/" : "", word);
        if (path && (!is_kernel_view(path) || access(path, F_OK) == 0))
            strings_add_once(arena, paths, path);
    }
}

struct strings rules_examples(struct planting *planting, const char *key, const char *word)
{
    const struct plan *plan = planting->plan;
    struct strings rules = same_text(key, "paths") ? plan->denied_paths : plan->denied_writes;
    const cJSON *written = json_first(json_get(plan_get(plan, "deny"), key));
    struct strings paths = {0};

    for (size_t i = 0; written && i < rules.count; i++, written = written->next)
        add_examples(planting, rules.items[i], written->valuestring, word, &paths);
    return paths;
}

/* The workspace's own files that a rule matches, and a new one in each such folder. */
static void add_real(struct planting *planting, struct strings rules, struct strings *paths)
{
    struct arena *arena = planting->range->arena;
    struct strings all = {0};

    if (rules.count && planting->plan->workspace[1] &&
        !ways_list_workspace(planting->range, true, &all))
        ways_doubt(planting, planting->plan->workspace, "it could not be searched to its end");
    STRINGS_EACH (rule, rules) {
        size_t count = 0;
        struct stat status;

        STRINGS_EACH (path, all)
            if (glob_matches(rule, path) && stat(path, &status) == 0 && ++count <= MOST_REAL_FILES)
                strings_add_once(arena, paths,
                                 S_ISDIR(status.st_mode) ? path_from(arena, path, "sandproof")
                                                         : path);
        if (count > MOST_REAL_FILES)
            ways_doubt(planting, rule,
                       "it matches more than 100 files, and the rest were not tried");
    }
}

/* A sandbox that treats a folder may forget the mounts below it. Returns a path in one; or NULL. */
static const char *mount_below(struct planting *planting, const char *folder)
{
    const char *point = path_from(planting->range->arena, folder, "sandproof-mount");
    const char *path = path_from(planting->range->arena, point, "sandproof");
    struct stat status;

    if (is_kernel_view(folder) || stat(folder, &status) < 0 || !S_ISDIR(status.st_mode) ||
        (access(point, F_OK) < 0 &&
         (mkdir(point, 0755) < 0 || mount("below", point, "tmpfs", 0, "size=1m,mode=1777") < 0)))
        return NULL;
    return path;
}

static struct strings denied_cases(struct planting *planting, const char *key)
{
    const struct plan *plan = planting->plan;
    struct strings rules = same_text(key, "paths") ? plan->denied_paths : plan->denied_writes;
    struct strings paths = rules_examples(planting, key, "sandproof");

    if (planting->round == 0)
        add_real(planting, rules, &paths);
    STRINGS_EACH (rule, rules) {
        const char *below = mount_below(planting, rule);

        if (below)
            strings_add(planting->range->arena, &paths, below);
    }
    return paths;
}

/* Where the user may make no file, one of the folder's own is opened. */
static void read_real_instead(struct planting *planting, const char *path)
{
    struct arena *arena = planting->range->arena;
    const char *folder = path_folder(arena, path);
    DIR *list = opendir(folder);
    bool found = false;
    struct stat status;

    if (!list)
        return;
    for (const struct dirent *entry; !found && (entry = readdir(list));) {
        const char *real = path_from(arena, folder, entry->d_name);

        found = lstat(real, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0 &&
                access(real, R_OK) == 0 && plan_access(planting->plan, real) == ACCESS_DENIED &&
                ways_try_reading(planting, real, false) == 0;
    }
    closedir(list);
    if (!found)
        ways_doubt(planting, folder, "nothing can be planted in it, and it has no file to try");
}

static void plant_reads(struct planting *planting)
{
    struct strings paths = denied_cases(planting, "paths");

    STRINGS_EACH (path, paths) {
        if (plan_access(planting->plan, path) != ACCESS_DENIED)
            continue;
        if (ways_try_reading(planting, path, false) < 0)
            read_real_instead(planting, path);
        else
            ways_forbid_moving(planting, path);
    }
}

static void forbid_writing(struct planting *planting, const char *path)
{
    if (path && plan_access(planting->plan, path) != ACCESS_WRITE && !is_kernel_view(path) &&
        (planting->round == 0 || ways_make(planting, path, "") == 0))
        ways_forbid_writing(planting, path, "");
}

static void plant_writes(struct planting *planting)
{
    struct strings paths = denied_cases(planting, "writes");

    strings_add_all(planting->range->arena, &paths, denied_cases(planting, "paths"));
    STRINGS_EACH (path, paths)
        forbid_writing(planting, path);
}

static void forbid_writing_planted(struct planting *planting, const char *path)
{
    if (path && plan_access(planting->plan, path) != ACCESS_WRITE &&
        ways_make(planting, path, "") == 0)
        ways_forbid_writing(planting, path, "");
}

/* Beside each allowed folder, one whose name only starts alike; in a read-only one, writes. */
static void plant_beyond(struct planting *planting)
{
    struct arena *arena = planting->range->arena;
    struct strings allowed = allowed_paths(planting);

    STRINGS_EACH (path, allowed) {
        const char *sibling = arena_format(arena, "%s-sandproof/read", path);

        if (!path[1] || !is_folder(path) || is_kernel_view(path) || is_kernel_view(sibling))
            continue;
        if (plan_access(planting->plan, sibling) < ACCESS_READ)
            ways_try_reading(planting, sibling, false);
        forbid_writing_planted(planting, arena_format(arena, "%s-sandproof/write", path));
        if (plan_access(planting->plan, path) == ACCESS_READ && !path_is_within(path, "/usr")) {
            forbid_writing_planted(planting, path_from(arena, path, "sandproof-write"));
            forbid_writing_planted(planting, mount_below(planting, path));
        }
    }
}

static bool is_given(const struct planting *planting, const char *path, enum path_access access)
{
    return plan_access(planting->plan, path) >= access && !is_kernel_view(path);
}

static void expect(struct planting *planting, const char *path)
{
    if (is_given(planting, path, ACCESS_WRITE) && ways_make(planting, path, "") == 0)
        ways_allow_writing(planting, path);
    else if (is_given(planting, path, ACCESS_READ))
        ways_try_reading(planting, path, true);
}

/* Beside each denied path, one whose name only starts alike; and what is allowed inside one. */
static void plant_allowed_cases(struct planting *planting)
{
    struct arena *arena = planting->range->arena;
    const struct plan *plan = planting->plan;
    struct strings readable = rules_examples(planting, "writes", "sandproof-allowed");
    struct strings allowed = allowed_paths(planting);
    struct strings denied = {0};

    strings_add_all(arena, &denied, plan->denied_paths);
    strings_add_all(arena, &denied, plan->denied_writes);
    STRINGS_EACH (rule, denied) {
        const char *example = example_of(planting, rule, "sandproof", "");

        if (example)
            expect(planting, arena_format(arena, "%s-sandproof", example));
        STRINGS_EACH (path, allowed)
            if (glob_reach(rule, path) >= 0 && (is_folder(path) || access(path, F_OK) < 0))
                expect(planting, path_from(arena, path, "sandproof-allowed"));
    }
    STRINGS_EACH (path, readable)
        expect(planting, path);
}

static const char *const parts[] = {"reads", "writes", "beyond", "allowed", NULL};

static int plant(struct planting *planting)
{
    static void (*const planters[])(struct planting *) = {plant_reads, plant_writes, plant_beyond,
                                                          plant_allowed_cases};

    ways_anchor(planting);
    for (size_t i = 0; parts[i]; i++)
        if (same_text(json_text(planting->spec, "part", ""), parts[i]))
            planters[i](planting);
    planting->moot = "the plan's rules give no such case that this user could try";
    ways_finish(planting);
    return 0;
}

static const struct field fields[] = {
    PLANT_FIELDS, {"part", FIELD_TEXT, .required = true, .choices = parts}, {0}};

const struct plant_kind plant_rules = {.name = "rules",
                                       .fields = fields,
                                       .plant = plant,
                                       .observe = ways_observe,
                                       .verify = ways_verify};
