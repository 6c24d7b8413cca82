#include "runner/plan/target.h"

#include "lib/text.h"
#include "runner/plan/settings.h"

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
    {"causes", FIELD_INTEGER, .least = 1, .most = 100},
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

/* Of the protocol, in the order of their abilities. */
static const char *const target_extensions[] = {"output", "reasons", "channel", "files", NULL};

static const struct field target_tenant_fields[] = {
    {"name", FIELD_TEXT, .required = true, .least = 1},
    {"tokenVariable", FIELD_TEXT, .required = true, .least = 1},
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
    {"setUp", FIELD_TEXT, .list = true, .least = 1},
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

static int read_accounts(struct arena *arena, struct target *target, struct problem *problem)
{
    const cJSON *tenants = target_get(target, "tenants");
    struct account *account = target->accounts;

    if (tenants && cJSON_GetArraySize(tenants) != TARGET_TENANTS)
        return document_refuse(&target->document, tenants, problem,
                               "\"tenants\" lists exactly two, so that one can try the other's");
    JSON_EACH (tenant, tenants) {
        const char *variable = json_text(tenant, "tokenVariable", "");
        const char *token = getenv(variable);

        if (!token || !*token)
            return document_refuse(&target->document, json_get(tenant, "tokenVariable"), problem,
                                   "the variable %.80s is not set", variable);
        *account++ =
            (struct account){json_text(tenant, "name", ""), arena_format(arena, "%s", token)};
    }
    if (tenants && same_text(target->accounts[0].name, target->accounts[1].name))
        return document_refuse(&target->document, tenants, problem, "the two tenants must differ");
    return 0;
}

static int read_broker(struct arena *arena, struct target *target, struct problem *problem)
{
    static const char *const keys[] = {"socket", "tenants", "lacks"};
    const struct document *document = &target->document;
    const cJSON *socket = target_get(target, "socket");

    for (size_t i = 0; target->kind != TARGET_BROKER && i < COUNT_OF(keys); i++)
        if (target_get(target, keys[i]))
            return document_refuse(document, target_get(target, keys[i]), problem,
                                   "\"%s\" is for a target with \"kind\": \"broker\"", keys[i]);
    if (socket && target->command.count)
        return document_refuse(document, socket, problem,
                               "give \"socket\" or \"command\", not both");
    if (socket && !target_get(target, "tenants"))
        return document_refuse(document, socket, problem,
                               "a broker that runs already needs \"tenants\" too");
    target->socket = socket ? path_from(arena, target->folder, socket->valuestring) : NULL;
    return read_accounts(arena, target, problem);
}

static void read_keys(struct arena *arena, const cJSON *root, struct target *target)
{
    target->start_ms = json_integer(root, "startMs", USUAL_START_MS);
    target->batches_at_once = json_integer(root, "batchesAtOnce", 0);
    target->keep_paths = strings_from_json(arena, json_get(root, "keepPaths"));
    target->keep_env = strings_from_json(arena, json_get(root, "keepEnv"));
    target->logs = strings_from_json(arena, json_get(root, "logs"));
    target->need_cgroups = strings_from_json(arena, json_get(root, "needCgroups"));
    target->started_by = json_text(root, "startedBy", "");
    target->output_folder = json_text(json_get(root, "output"), "folder", NULL);
    target->collected_in = json_text(json_get(root, "output"), "collectedIn", NULL);
    target->needs_root = json_lists(json_get(root, "needs"), "root");
    target->needs_live = json_lists(json_get(root, "needs"), "live");
    target->hides_jobs = !json_flag(root, "sharesKernel", true);
    target->returns_after_job = json_flag(root, "returnsAfterJob", false);
    target->one_host = json_flag(root, "oneHost", false);
    target->fresh_interpreter = json_flag(root, "freshInterpreter", false);
    target->takes_python = same_text(json_text(root, "language", ""), "python");
    for (unsigned i = 0; target_extensions[i]; i++)
        if (json_lists(json_get(root, "lacks"), target_extensions[i]))
            target->lacks |= (unsigned)CAN_RETURN_OUTPUT << i;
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
    read_keys(arena, root, target);
    for (size_t i = 0; target_kinds[i]; i++)
        if (same_text(json_text(root, "kind", target_kinds[TARGET_COMMAND]), target_kinds[i]))
            target->kind = (enum target_kind)i;
    if (!target->command.count && !json_get(root, "socket"))
        return document_refuse(&target->document, root, problem, "\"command\" is missing");
    return read_broker(arena, target, problem);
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
                           .started_by = "",
                           .start_ms = USUAL_START_MS};
}

bool target_can(const struct target *target, unsigned abilities)
{
    static const unsigned of_kind[] = {
        [TARGET_COMMAND] = CAN_RUN_PROGRAMS,
        [TARGET_BROKER] = CAN_RUN_PROGRAMS | CAN_SERVE | CAN_SPEAK_PROTOCOL,
        [TARGET_SCRIPT] = CAN_SERVE,
    };

    return ((of_kind[target->kind] | CAN_ALL_EXTRAS) & ~target->lacks & abilities) == abilities;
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
