#include "runner/plan/target.h"

#include "lib/text.h"
#include "runner/plan/settings.h"

#include <stdio.h>

enum {
    USUAL_START_MS = 10000
};

const char *const target_kinds[] = {"command", "broker", "script", "http", "mcp", NULL};

const char *const language_names[] = {"sh", "python", "javascript", NULL};
const char *const language_endings[] = {"sh", "py", "js", NULL};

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
    {"hide", FIELD_TEXT, .list = true, .unpadded = true},
    {"unreadable", FIELD_TEXT, .list = true, .unpadded = true},
    {"refuse", FIELD_TEXT, .choices = target_refusable_calls},
    {0},
};

static const struct field output_fields[] = {
    {"folder", FIELD_TEXT, .required = true, .unpadded = true, .least = 1},
    {"collectedIn", FIELD_TEXT, .unpadded = true, .least = 1},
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
    {"needCgroups", FIELD_TEXT, .list = true, .unpadded = true},
    {"batchesAtOnce", FIELD_INTEGER, .least = 1, .most = 256},
    {"socket", FIELD_TEXT, .least = 1},
    {"tenants", FIELD_OBJECT, .list = true, .fields = target_tenant_fields},
    {"lacks", FIELD_TEXT, .list = true, .choices = target_extensions},
    {"logs", FIELD_TEXT, .list = true, .unpadded = true},
    {"env", FIELD_TEXT, .map = true},
    {"keepEnv", FIELD_TEXT, .list = true, .unpadded = true},
    {"keepPaths", FIELD_TEXT, .list = true, .unpadded = true},
    {"startMs", FIELD_INTEGER, .least = 100, .most = 600000},
    {"plan", FIELD_TEXT, .least = 1},
    {"sharesKernel", FIELD_FLAG},
    {"language", FIELD_TEXT, .choices = language_names},
    {"source", FIELD_TEXT, .choices = language_names + LANGUAGE_PYTHON},
    {"startedBy", FIELD_TEXT, .choices = starters},
    {"returnsAfterJob", FIELD_FLAG},
    {"oneHost", FIELD_FLAG},
    {"freshInterpreter", FIELD_FLAG},
    {"sabotage", FIELD_OBJECT, .fields = sabotage_fields},
    {"output", FIELD_OBJECT, .fields = output_fields},
    {"handedIn", FIELD_TEXT, .list = true},
    {"twin", FIELD_OBJECT, .fields = twin_fields},
    API_FIELDS,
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
    const char *only = getenv(json_text(target->document.root, "tokenVariable", ""));
    int count = cJSON_GetArraySize(tenants);
    struct account *account = target->accounts;

    if (tenants && count != TARGET_TENANTS && (count != 1 || target->kind == TARGET_BROKER))
        return document_refuse(&target->document, tenants, problem,
                               "\"tenants\" lists exactly two, so that one can try the other's");
    *account = (struct account){0};
    if (only && *only && !target_gives(target, "{token"))
        *account = (struct account){"a", arena_format(arena, "%s", only)};
    JSON_EACH (tenant, tenants) {
        const char *variable = json_text(tenant, "tokenVariable", "");
        const char *token = getenv(variable);

        if (!token || !*token)
            return document_refuse(&target->document, json_get(tenant, "tokenVariable"), problem,
                                   "the variable %.80s is not set", variable);
        *account++ =
            (struct account){json_text(tenant, "name", ""), arena_format(arena, "%s", token)};
    }
    if (count > 1 && target->accounts[0].name &&
        same_text(target->accounts[0].name, target->accounts[1].name))
        return document_refuse(&target->document, tenants, problem, "the two tenants must differ");
    return 0;
}

static int check_keys(const struct target *target, struct problem *problem)
{
    static const char *const keys[] = {"socket", "lacks", "tenants"};
    const struct document *document = &target->document;
    const cJSON *socket = target_get(target, "socket");
    size_t its_own = COUNT_OF(keys) - (target->kind >= TARGET_HTTP);

    for (size_t i = 0; target->kind != TARGET_BROKER && i < its_own; i++)
        if (target_get(target, keys[i]))
            return document_refuse(document, target_get(target, keys[i]), problem,
                                   "\"%s\" is for a target with \"kind\": \"broker\"", keys[i]);
    JSON_EACH (name, target_get(target, "handedIn"))
        if (!text_is_like(name->valuestring, "[a-z_$]*([a-z0-9_$])"))
            return document_refuse(document, name, problem,
                                   "this must be the name of one variable");
    if (socket && target->command.count)
        return document_refuse(document, socket, problem,
                               "give \"socket\" or \"command\", not both");
    if (socket && !target_get(target, "tenants"))
        return document_refuse(document, socket, problem,
                               "a broker that runs already needs \"tenants\" too");
    return 0;
}

static unsigned abilities_of_api(const struct target *target)
{
    const struct api *api = &target->api;
    bool token = api_sends(api, API_SUBMIT, "{token}") || api_sends(api, API_BEFORE, "{token}");
    bool name = api_sends(api, API_SUBMIT, "{tenant}") || api_sends(api, API_BEFORE, "{tenant}");
    bool two = target->accounts[1].name || target_gives(target, "{token.b}");
    unsigned abilities =
        (json_get(api->result, "exitCode") ? CAN_TELL_EXIT : 0U) | (token ? CAN_AUTHENTICATE : 0U) |
        (two ? CAN_TELL_TOKENS : 0U) |
        ((token && two) || (name && !token) ? CAN_TELL_TENANTS : 0U) |
        (api->calls[API_POLL].method || api->calls[API_BEFORE].method ? CAN_LOOK_UP : 0U);

    for (enum limit limit = 0; limit < LIMIT_COUNT; limit++)
        abilities |= api_sends_limit(api, limit) ? CAN_TAKE_LIMITS : 0U;
    return abilities | CAN_SERVE | CAN_TAKE_REQUESTS | CAN_BE_DESCRIBED;
}

static unsigned abilities_of(const struct target *target)
{
    unsigned extras = CAN_ALL_EXTRAS;
    unsigned tenants = target_mentions(target, "{tenant}") ? CAN_TELL_TENANTS : 0U;

    for (unsigned i = 0; target_extensions[i]; i++)
        if (json_lists(target_get(target, "lacks"), target_extensions[i]))
            extras &= ~((unsigned)CAN_RETURN_OUTPUT << i);
    switch (target->kind) {
    case TARGET_COMMAND:
        return extras | tenants | CAN_TELL_EXIT | CAN_RUN_PROGRAMS;
    case TARGET_SCRIPT:
        return extras | tenants | CAN_TELL_EXIT | CAN_SERVE;
    case TARGET_BROKER:
        return extras | CAN_TELL_EXIT | CAN_RUN_PROGRAMS | CAN_SERVE | CAN_SPEAK_PROTOCOL |
               CAN_TAKE_REQUESTS | CAN_TELL_TOKENS | CAN_TELL_TENANTS | CAN_AUTHENTICATE |
               CAN_LOOK_UP | CAN_TAKE_LIMITS;
    case TARGET_HTTP:
    case TARGET_MCP:
        break;
    }
    return extras | abilities_of_api(target);
}

/* All that depends on its settings and its command. */
static int read_calls(struct arena *arena, struct target *target, struct problem *problem)
{
    if (check_keys(target, problem) < 0 || read_accounts(arena, target, problem) < 0 ||
        api_read(arena, &target->document, target_kinds[target->kind], target->folder, &target->api,
                 problem) < 0)
        return -EINVAL;
    target->abilities = abilities_of(target);
    if (target->wants_source || target->language == LANGUAGE_JAVASCRIPT)
        target_use_source(target);
    return 0;
}

enum language language_named(const char *name)
{
    static const char *const spellings[] = {"@(sh|bash|shell|shellscript)", "@(py|python)*([0-9.])",
                                            "@(js|javascript|node|nodejs|deno)"};
    enum language language = 0;

    while (language < LANGUAGE_NONE && !text_is_like(name, spellings[language]))
        language++;
    return language;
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
    target->language = language_named(json_text(root, "source", json_text(root, "language", "sh")));
    target->wants_source = json_get(root, "source") != NULL;
    if (json_get(root, "socket"))
        target->socket = path_from(arena, target->folder, json_text(root, "socket", ""));
}

static int read_target(struct arena *arena, const char *name, const char *path,
                       struct target *target, struct problem *problem)
{
    const cJSON *root = target->document.root;
    const char *real = path_real(arena, path_folder(arena, path));

    *target = (struct target){.document = target->document};
    target->name = json_text(root, "name", name);
    target->folder = real ? real : ".";
    target->command = settings_fill_in(arena, root, "command");
    read_keys(arena, root, target);
    for (size_t i = 0; target_kinds[i]; i++)
        if (same_text(json_text(root, "kind", target_kinds[TARGET_COMMAND]), target_kinds[i]))
            target->kind = (enum target_kind)i;
    if (!target->command.count && !json_get(root, "socket") && target->kind < TARGET_HTTP)
        return document_refuse(&target->document, root, problem, "\"command\" is missing");
    return read_calls(arena, target, problem);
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
    return result < 0 ? result : read_target(arena, name, path, target, problem);
}

int target_parse(struct arena *arena, const char *name, const char *text, struct target *target,
                 struct problem *problem)
{
    int result =
        document_parse(&target->document, name, text, strlen(text), target_fields, problem);

    arena_own_document(arena, &target->document);
    return result < 0 ? result : read_target(arena, name, name, target, problem);
}

int target_set(struct arena *arena, struct target *target, struct strings assignments,
               struct strings command, struct problem *problem)
{
    int result = settings_assign(arena, target->document.root, assignments, problem);

    if (result < 0 || (!assignments.count && !command.count))
        return result;
    target->command =
        command.count ? command : settings_fill_in(arena, target->document.root, "command");
    return read_calls(arena, target, problem);
}

struct target target_from_command(struct arena *arena, struct strings command)
{
    struct target target = {.name = strings_quote(arena, command),
                            .folder = ".",
                            .kind = TARGET_COMMAND,
                            .command = command,
                            .started_by = "",
                            .start_ms = USUAL_START_MS};

    target.abilities = abilities_of(&target);
    return target;
}

struct target target_of_pack(enum language language)
{
    struct target target = {.name = "a pack's sandbox",
                            .folder = ".",
                            .kind = TARGET_SCRIPT,
                            .language = language,
                            .started_by = "",
                            .start_ms = USUAL_START_MS};

    target.abilities = abilities_of(&target);
    if (language == LANGUAGE_JAVASCRIPT)
        target_use_source(&target);
    return target;
}

/* A source job cannot choose how its host exits, nor be told from that host's own process. */
void target_use_source(struct target *target)
{
    target->abilities =
        (target->abilities | CAN_RUN_SOURCE) & ~(unsigned)(CAN_RUN_PROGRAMS | CAN_TELL_EXIT);
    target->hides_jobs = true;
}

int target_choose_source(struct target *target, const char *language, struct problem *problem)
{
    enum language named = language_named(language);

    if (named != LANGUAGE_PYTHON && named != LANGUAGE_JAVASCRIPT)
        return problem_set(problem, -EINVAL, "--source takes javascript or python, not \"%.40s\"",
                           language);
    if (target_can(target, CAN_SPEAK_PROTOCOL))
        return problem_set(problem, -EINVAL,
                           "--source needs a command after --, or a target that takes source code");
    if (target_get(target, "language") && target->language != named)
        return problem_set(problem, -EINVAL, "the target's file says that it takes %s, not %s",
                           language_names[target->language], language_names[named]);
    target->language = named;
    target->wants_source = true;
    target_use_source(target);
    return 0;
}

bool target_can(const struct target *target, unsigned abilities)
{
    return (target->abilities & abilities) == abilities;
}

bool target_gives(const struct target *target, const char *text)
{
    return target_mentions(target, text) || api_value_mentions(target_get(target, "env"), text);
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
    static const char *const others[] = {"probes", "job",     "tenant",  "cmd",       "here",
                                         "bin",    "libexec", "share",   "socket",    "state",
                                         "config", "limits",  "cgroups", "sourceFile"};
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
