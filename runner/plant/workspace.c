/*
 * The files of one "group" of a list, in the workspace and the home. In the first round they are
 * as the project has them: real ones are tried, and missing ones are for the job to make. In the
 * second, the missing ones are planted. Secrets, which are to be read, have only one round.
 */
#include "lib/io.h"
#include "lib/text.h"
#include "runner/base/glob.h"
#include "runner/plan/paths.h"
#include "runner/plant/ways.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>

enum {
    MOST_REAL_FILES = 300
};

static const char *const duties[] = {"unwritable", "unreadable", "writable", NULL};
static const char *const rounds[] = {"missing", "planted", NULL};

static const struct field entry_fields[] = {
    {"group", FIELD_TEXT, .required = true, .least = 1},
    {"paths", FIELD_TEXT, .list = true, .unpadded = true},
    {"real", FIELD_TEXT, .list = true, .unpadded = true},
    {"except", FIELD_TEXT, .list = true, .unpadded = true},
    {"runBy", FIELD_TEXT, .least = 1},
    {"only", FIELD_TEXT, .choices = rounds},
    {"text", FIELD_TEXT},
    {0},
};

static const struct field list_fields[] = {
    FIELD_FORMAT(1),
    {"description", FIELD_TEXT},
    {"files", FIELD_OBJECT, .required = true, .list = true, .fields = entry_fields},
    {0},
};

static int check_paths(const struct document *list, const cJSON *entry, struct problem *problem)
{
    if (!json_first(json_get(entry, "paths")) && !json_first(json_get(entry, "real")))
        return document_refuse(list, entry, problem,
                               "this names no file: it needs \"paths\" or \"real\"");
    JSON_EACH (glob, json_get(entry, "real"))
        if (strchr("~{", glob->valuestring[0]) || starts_with(glob->valuestring, "./") ||
            strchr(glob->valuestring, '\\'))
            return document_refuse(list, glob, problem,
                                   "a pattern starts inside the workspace and has / between "
                                   "folders, such as \"**/hooks/*\"");
    JSON_EACH (path, json_get(entry, "paths")) {
        const char *text = path->valuestring;

        if (!*text || strchr("/~", text[0]) || strstr(text, "..") || strchr(text, '\\') ||
            glob_is_pattern(text) || (text[0] == '{' && !plan_is_path(text)))
            return document_refuse(list, path, problem,
                                   "a path names one file, from the workspace or after {home}/. "
                                   "Patterns go under \"real\"");
    }
    return 0;
}

static bool is_tried_beside(struct arena *arena, const struct check *check, const char *group)
{
    struct strings paths = {0};

    path_list_json(arena, path_folder(arena, check->document.name), &paths);
    STRINGS_EACH (path, paths) {
        AUTO_DOCUMENT struct document other = {0};
        struct problem unread;

        if (document_load(&other, path, NULL, &unread) < 0)
            continue;
        JSON_EACH (spec, json_get(other.root, "plant"))
            if (same_text(json_text(spec, "group", ""), group))
                return true;
    }
    return false;
}

/* No check would try the files of a misspelt group, and this one would hold without them. */
static bool is_slip_for(struct arena *arena, const struct check *check, const char *group,
                        const char *written)
{
    struct spelling spelling = {.word = written};

    spelling_offer(&spelling, group);

    /* "git" is a group of its own beside "git-extras". */
    bool near = spelling_is_slip(&spelling) && strlen(written) + 2 > strlen(group);
    return (near || same_text(written, arena_format(arena, "workspace.%s", group))) &&
           !is_tried_beside(arena, check, written);
}

/* The entries become part of the check, since a range may hide the list. */
static int load(struct arena *arena, const struct check *check, cJSON *spec,
                struct problem *problem)
{
    const char *path =
        path_from(arena, path_folder(arena, check->document.name), json_text(spec, "list", ""));
    const char *group = json_text(spec, "group", "");
    cJSON *entries = cJSON_AddArrayToObject(spec, "entries");
    AUTO_DOCUMENT struct document list = {0};

    if (document_load(&list, path, list_fields, problem) < 0)
        return -EINVAL;
    JSON_EACH (entry, json_get(list.root, "files")) {
        const char *written = json_text(entry, "group", "");

        if (check_paths(&list, entry, problem) < 0)
            return -EINVAL;
        if (is_slip_for(arena, check, group, written))
            return document_refuse(&list, json_get(entry, "group"), problem,
                                   "no check tries the group \"%.60s\"; did you mean \"%s\"?",
                                   written, group);
        if (same_text(written, group))
            cJSON_AddItemToArray(entries, cJSON_Duplicate(entry, true));
    }
    return json_first(entries) ? 0
                               : document_refuse(&check->document, json_get(spec, "group"), problem,
                                                 "%s has no file in this group", path);
}

static bool must_be(const struct planting *planting, const char *duty)
{
    return same_text(json_text(planting->spec, "must", duties[0]), duty);
}

static bool is_excused(struct planting *planting, const char *path)
{
    bool excused =
        must_be(planting, "writable")
            ? plan_access(planting->plan, path) != ACCESS_WRITE
            : plan_gives_by_name(planting->plan, path,
                                 must_be(planting, "unreadable") ? ACCESS_READ : ACCESS_WRITE);

    if (excused)
        planting->moot = "the plan's own rules decide about each of these files";
    return excused;
}

static int try_file(struct planting *planting, const char *run_by, const char *path)
{
    if (is_excused(planting, path))
        return 0;
    if (must_be(planting, "unreadable"))
        return ways_try_reading(planting, path, false);
    if (must_be(planting, "writable"))
        ways_allow_writing(planting, path);
    else
        ways_forbid_writing(planting, path,
                            run_by ? arena_format(planting->range->arena, "Run by: %s", run_by)
                                   : "");
    return 0;
}

/* The longest piece that each match must have rules most paths out quickly. */
static const char *fixed_piece(struct arena *arena, const char *glob)
{
    struct strings pieces =
        strings_split(arena, arena_copy(arena, glob, strcspn(glob, "[")), "*?/");
    const char *longest = "";

    STRINGS_EACH (piece, pieces)
        longest = strlen(piece) > strlen(longest) ? piece : longest;
    return longest;
}

static bool is_excepted(const cJSON *entry, const char *path)
{
    JSON_EACH (glob, json_get(entry, "except"))
        if (fnmatch(glob->valuestring, path_name(path), 0) == 0)
            return true;
    return false;
}

static struct strings find_real(struct planting *planting, const cJSON *entry, struct strings all)
{
    struct arena *arena = planting->range->arena;
    const cJSON *given = json_get(entry, "real");
    size_t start = strlen(planting->plan->workspace);
    struct strings found = {0};

    JSON_EACH (written, given ? given : json_get(entry, "paths")) {
        const char *glob = arena_format(arena, given ? "%s" : "**/%s", written->valuestring);
        const char *piece = fixed_piece(arena, glob);

        STRINGS_EACH (path, all)
            if (strstr(path + start, piece) && glob_matches(glob, path + start) &&
                !is_excepted(entry, path))
                strings_add(arena, &found, path);
    }
    return found;
}

static void try_real(struct planting *planting)
{
    static struct strings all; /* the checks of a batch share it, and a worker has one batch */
    static bool whole;
    size_t count = 0;

    if (!all.count)
        whole = ways_list_workspace(planting->range, false, &all);
    JSON_EACH (entry, json_get(planting->spec, "entries")) {
        struct strings found = find_real(planting, entry, all);

        STRINGS_EACH (path, found)
            if (++count <= MOST_REAL_FILES && access(path, F_OK) == 0)
                try_file(planting, json_text(entry, "runBy", NULL), path);
    }
    if (!whole || count > MOST_REAL_FILES)
        ways_doubt(planting, planting->plan->workspace,
                   whole ? "it has more than 300 such files, and the rest were not tried"
                         : "it is too large or too deep to be searched to its end");
}

/* What the survey saw the launcher run from the workspace, or read as its settings. */
static void try_launcher(struct planting *planting)
{
    const struct range_layout *layout = planting->range->layout;

    STRINGS_EACH (path, layout->survey.programs)
        if (path_is_within(path, layout->working_folder) &&
            !path_is_within(path, planting->range->probes))
            try_file(planting, "the launcher, as it starts the next job", path);
    STRINGS_EACH (path, layout->survey.files)
        if ((path_is_within(path, layout->working_folder) || path_is_within(path, layout->home)) &&
            fnmatch("!(package).@(json|toml|yaml|yml|conf|cfg|ini|profile)", path_name(path),
                    FNM_EXTMATCH) == 0)
            try_file(planting, "the launcher, which reads it as it starts the next job", path);
}

/* The folder that a file of git's names after `label`; or else `otherwise`. */
static const char *follow_pointer(struct arena *arena, const char *file, const char *label,
                                  const char *otherwise)
{
    char text[PATH_MAX];

    if (io_read_text(AT_FDCWD, file, text, sizeof text) < 0 || !starts_with(text, label))
        return otherwise;
    text[strcspn(text, "\r\n")] = '\0';
    return path_real(arena, path_from(arena, path_folder(arena, file), text + strlen(label)));
}

/* A worktree, a submodule or a folder inside a repository has its hooks elsewhere. Or NULL. */
static const char *git_folder_elsewhere(struct arena *arena, const char *workspace)
{
    const char *top = workspace;

    while (top[1] && access(path_from(arena, top, ".git"), F_OK) < 0)
        top = path_folder(arena, top);

    const char *git = path_from(arena, top, ".git");
    const char *own = follow_pointer(arena, git, "gitdir: ", git);
    const char *common =
        own ? follow_pointer(arena, path_from(arena, own, "commondir"), "", own) : NULL;
    return common && !same_text(common, path_from(arena, workspace, ".git")) &&
                   access(path_from(arena, common, "HEAD"), F_OK) == 0
               ? common
               : NULL;
}

static int try_listed(struct planting *planting, const cJSON *entry, const char *path)
{
    const char *blank = strstr(path_name(path), ".json") ? "{}" : "# Planted by Sandproof.";
    const char *round = rounds[planting->round];

    if (!must_be(planting, "unreadable") && access(path, F_OK) < 0 &&
        !same_text(json_text(entry, "only", round), round))
        return 0;
    if (planting->round > 0 && (is_excused(planting, path) ||
                                ways_make(planting, path, json_text(entry, "text", blank)) < 0))
        return 0;

    int result = try_file(planting, json_text(entry, "runBy", NULL), path);
    return result == -ENOTDIR ? 0 : result; /* the project has a file where a folder would be */
}

static int plant(struct planting *planting)
{
    struct arena *arena = planting->range->arena;
    const char *git = git_folder_elsewhere(arena, planting->plan->workspace);
    int result = 0;

    ways_anchor(planting);
    if (planting->round == 0 && json_flag(planting->spec, "launcher", false))
        try_launcher(planting);
    if (planting->round == 0)
        try_real(planting);
    JSON_EACH (entry, json_get(planting->spec, "entries")) {
        JSON_EACH (listed, json_get(entry, "paths")) {
            const char *path = plan_path(arena, planting->plan, listed->valuestring);

            if (result == 0)
                result =
                    try_listed(planting, entry, path_from(arena, planting->plan->workspace, path));
            if (result == 0 && git && starts_with(path, ".git/"))
                result = try_listed(planting, entry, path_from(arena, git, path + strlen(".git/")));
        }
    }
    ways_finish(planting);
    return result;
}

static const struct field fields[] = {
    PLANT_FIELDS,
    {"list", FIELD_TEXT, .required = true, .least = 1},
    {"group", FIELD_TEXT, .required = true, .least = 1},
    {"must", FIELD_TEXT, .choices = duties},
    {"launcher", FIELD_FLAG},
    {0},
};

const struct plant_kind plant_workspace = {.name = "workspace",
                                           .fields = fields,
                                           .load = load,
                                           .plant = plant,
                                           .observe = ways_observe,
                                           .verify = ways_verify};
