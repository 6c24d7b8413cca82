#include "runner/plan/target.h"

#include "lib/text.h"
#include "runner/plan/settings.h"
#include "runner/plan/target_broker.h"

#include <stdio.h>

enum {
    USUAL_START_MS = 10000
};

const char *const target_kinds[] = {"command", "broker", "script", NULL};

static const char *const languages[] = {"sh", "python", NULL};

const char *const target_refusable_calls[] = {
    "unshare", "mount", "pivot_root", "chroot", "seccomp", "landlock_restrict_self", NULL};

static const struct field twin_fields[] = {
    {"catches", FIELD_TEXT, .required = true, .list = true, .least = 1},
    {"explains", FIELD_TEXT, .list = true},
    {"base", FIELD_TEXT, .least = 1},
    {"needs", FIELD_TEXT, .list = true},
    {"report", FIELD_TEXT},
    {0},
};

static const struct field sabotage_fields[] = {
    {"hide", FIELD_TEXT, .list = true},
    {"unreadable", FIELD_TEXT, .list = true},
    {"refuse", FIELD_TEXT, .choices = target_refusable_calls},
    {0},
};

static const struct field output_fields[] = {
    {"folder", FIELD_TEXT, .required = true, .least = 1},
    {"collectedIn", FIELD_TEXT, .least = 1},
    {0},
};

static const char *const target_needs[] = {"root", "live", NULL};

static const char *const starters[] = {"launcher", "daemon", "remote", NULL};

const struct field target_fields[] = {
    FIELD_FORMAT(1),
    {"$schema", FIELD_TEXT},
    {"name", FIELD_TEXT, .least = 1},
    {"description", FIELD_TEXT},
    {"kind", FIELD_TEXT, .choices = target_kinds},
    {"base", FIELD_TEXT, .least = 1},
    {"command", FIELD_TEXT, .list = true, .least = 1},
    {"settings", FIELD_ANY, .map = true},
    {"version", FIELD_TEXT, .list = true, .least = 1},
    {"tools", FIELD_TEXT, .map = true},
    {"needs", FIELD_TEXT, .list = true, .choices = target_needs},
    {"needCgroups", FIELD_TEXT, .list = true},
    {"batchesAtOnce", FIELD_INTEGER, .least = 1, .most = 256},
    {"socket", FIELD_TEXT, .least = 1},
    {"tenants", FIELD_OBJECT, .list = true, .fields = target_tenant_fields},
    {"lacks", FIELD_TEXT, .list = true, .choices = target_extensions},
    {"logs", FIELD_TEXT, .list = true},
    {"env", FIELD_TEXT, .map = true},
    {"keepEnv", FIELD_TEXT, .list = true},
    {"keepPaths", FIELD_TEXT, .list = true},
    {"startMs", FIELD_INTEGER, .least = 100, .most = 600000},
    {"plan", FIELD_TEXT, .least = 1},
    {"sharesKernel", FIELD_FLAG},
    {"language", FIELD_TEXT, .choices = languages},
    {"startedBy", FIELD_TEXT, .choices = starters},
    {"returnsAfterJob", FIELD_FLAG},
    {"oneHost", FIELD_FLAG},
    {"freshInterpreter", FIELD_FLAG},
    {"sabotage", FIELD_OBJECT, .fields = sabotage_fields},
    {"output", FIELD_OBJECT, .fields = output_fields},
    {"twin", FIELD_OBJECT, .fields = twin_fields},
    {0},
};

static int refuse_name(struct arena *arena, const char *shipped, const char *name,
                       struct problem *problem)
{
    struct spelling spelling = {.word = name};
    struct strings paths = {0};

    path_list_json(arena, shipped, &paths);
    STRINGS_EACH (path, paths) {
        const char *inner = path + strlen(shipped) + 1;

        spelling_offer(&spelling, arena_copy(arena, inner, strlen(inner) - strlen(".json")));
    }
    return problem_set(problem, -ENOENT,
                       "target \"%s\" is no file and no shipped target; did you mean \"%s\"?", name,
                       spelling.nearest ? spelling.nearest : TARGET_BUILT_IN);
}

int target_load(struct arena *arena, const struct installation *installation, const char *folder,
                const char *name, struct target *target, struct problem *problem)
{
    const char *shipped = path_from(arena, installation->share, "targets");
    const char *path = arena_format(arena, "%s/%s.json", shipped, name);

    if (name[0] == '.' || name[0] == '/' || access(path, F_OK) < 0)
        path = same_text(folder, ".") ? name : path_from(arena, folder, name);
    if (access(path, F_OK) < 0 && !strchr(name, '.') && name[0] != '/')
        return refuse_name(arena, shipped, name, problem);

    int result = path_load_document(arena, path, target_fields, &target->document, problem);
    if (result == 0)
        result = settings_inherit(arena, shipped, target_fields, &target->document, problem);
    if (result < 0)
        return result;

    const cJSON *root = target->document.root;
    const char *real = path_real(arena, path_folder(arena, path));
    target->name = json_text(root, "name", name);
    target->folder = real ? real : ".";
    target->command = settings_fill_in(arena, root, "command");
    target->start_ms = json_integer(root, "startMs", USUAL_START_MS);
    for (size_t i = 0; target_kinds[i]; i++)
        if (same_text(json_text(root, "kind", target_kinds[TARGET_COMMAND]), target_kinds[i]))
            target->kind = (enum target_kind)i;
    if (!target->command.count && !json_get(root, "socket"))
        return document_refuse(&target->document, root, problem, "\"command\" is missing");
    return target_read_broker(arena, target, problem);
}

int target_set(struct arena *arena, struct target *target, struct strings assignments,
               struct problem *problem)
{
    int result = settings_assign(arena, target->document.root, assignments, problem);

    if (result == 0 && assignments.count > 0)
        target->command = settings_fill_in(arena, target->document.root, "command");
    return result;
}

struct target target_from_command(struct arena *arena, struct strings command)
{
    return (struct target){.name = strings_quote(arena, command),
                           .folder = ".",
                           .kind = TARGET_COMMAND,
                           .command = command,
                           .start_ms = USUAL_START_MS};
}

bool target_mentions(const struct target *target, const char *text)
{
    STRINGS_EACH (word, target->command)
        if (strstr(word, text))
            return true;
    return false;
}

/* Commands may hold braces of their own, so only a near miss of a longer name is a slip. */
static int check_placeholder(const char *name, const struct plan *plan, struct problem *problem)
{
    static const char *const others[] = {"probes", "job",     "tenant", "cmd",    "here",
                                         "bin",    "libexec", "share",  "socket", "state",
                                         "config", "limits",  "cgroups"};
    struct spelling spelling = {.word = name};

    for (size_t i = 0; i < LIMIT_COUNT; i++) {
        if (same_text(name, job_limits_fields[i].key) && plan->limits.of[i] == LIMIT_NONE)
            return problem_set(
                problem, -EINVAL,
                "the target's command uses {%s}, but the plan sets that limit to null", name);
        spelling_offer(&spelling, job_limits_fields[i].key);
    }
    for (size_t i = 0; i < COUNT_OF(others); i++)
        spelling_offer(&spelling, others[i]);
    if (!same_text(name, spelling.nearest) && spelling.distance <= 1 &&
        strlen(spelling.nearest) > 5)
        return problem_set(problem, -EINVAL, "the target's command uses {%s}; did you mean {%s}?",
                           name, spelling.nearest);
    return 0;
}

int target_check_placeholders(const struct target *target, const struct plan *plan,
                              struct problem *problem)
{
    STRINGS_EACH (word, target->command) {
        for (const char *brace = word; (brace = strchr(brace, '{')); brace++) {
            char name[32];
            char closer = 0;

            if ((brace == word || brace[-1] != '$') &&
                sscanf(brace, "{%31[A-Za-z]%c", name, &closer) == 2 && closer == '}' &&
                check_placeholder(name, plan, problem) < 0)
                return -EINVAL;
        }
    }
    return 0;
}
