#include "runner/cli/init_sandbox.h"

#include "runner/base/endpoint.h"
#include "runner/base/glob.h"
#include "runner/cli/init_formats.h"
#include "runner/plan/paths.h"

#include <fnmatch.h>

#define OWN_FILE_SYSTEMS "@(proc|sysfs|tmpfs|ramfs|devtmpfs|devpts|mqueue|cgroup|cgroup2|hugetlbfs)"
#define BIND_OPTIONS                                                                               \
    "@(?(r)@(bind|ro|rw|private|shared|slave|unbindable|idmap|?(no)@(suid|dev|exec|symfollow|?("   \
    "dir|rel|strict)atime))|"                                                                      \
    "defaults|?(a|dir)sync|?(no)@(mand|iversion|lazytime)|silent|loud|remount|tmpcopyup|[zZ]|*=*)"

struct draft {
    struct arena *arena;
    const char *folder; /* of the file */
    cJSON *plan;
    struct strings *advice;
};

static cJSON *part_of(cJSON *object, const char *key, bool list)
{
    cJSON *part = cJSON_GetObjectItemCaseSensitive(object, key);

    return part ? part : (list ? cJSON_AddArrayToObject : cJSON_AddObjectToObject)(object, key);
}

static void add(const struct draft *draft, const char *side, const char *key, const char *text)
{
    cJSON *list = part_of(part_of(draft->plan, side, false), key, true);

    if (!json_lists(list, text))
        cJSON_AddItemToArray(list, cJSON_CreateString(text));
}

static void leave_out(const struct draft *draft, const char *what, const char *why)
{
    strings_add(draft->arena, draft->advice,
                arena_format(draft->arena, "%.200s is not in the plan: %s", what, why));
}

static struct strings texts_of(const struct draft *draft, const cJSON *object, const char *key)
{
    struct strings texts = {0};

    JSON_EACH (item, json_get(object, key))
        if (*item->valuestring)
            strings_add(draft->arena, &texts, item->valuestring);
        else
            leave_out(draft, arena_format(draft->arena, "An entry of %s", key), "it is empty");
    return texts;
}

/* srt takes a relative path from where it is started, which is the workspace. */
static const char *srt_path(struct arena *arena, const char *path)
{
    while (starts_with(path, "./"))
        path += 2;
    if (path_is_within(path, "~"))
        return arena_format(arena, "{home}%s", path + 1);
    if (!*path || same_text(path, "."))
        return "{workspace}";
    return path[0] == '/' ? path : arena_format(arena, "{workspace}/%s", path);
}

static void take_srt_paths(const struct draft *draft, const cJSON *files, const char *from,
                           const char *side, const char *key)
{
    struct strings given = texts_of(draft, files, from);
    bool allows = same_text(side, "allow");

    STRINGS_EACH (written, given) {
        const char *path = srt_path(draft->arena, written);

        if (allows && same_text(path_name(path), "**"))
            path = path_folder(draft->arena, path);
        if (!plan_is_path(path))
            leave_out(draft, written, "write it there as an absolute path");
        else if (allows && glob_is_pattern(path))
            leave_out(draft, written, "what a plan allows has no patterns, so list the paths");
        else if (same_text(path, "{workspace}") && same_text(key, "writablePaths"))
            cJSON_ReplaceItemInObjectCaseSensitive(part_of(draft->plan, "allow", false),
                                                   "workspace", cJSON_CreateTrue());
        else if (!same_text(path, "{workspace}") || !allows ||
                 !json_flag(json_get(draft->plan, "allow"), "workspace", false))
            add(draft, side, key, path);
    }
}

/* Returns HOST:PORT, with the port of HTTPS if it has none; or NULL for a pattern. */
static const char *srt_destination(struct arena *arena, const char *domain)
{
    const char *secure = arena_format(arena, "%s:443", domain);
    struct endpoint endpoint;

    if (strchr(domain, '*'))
        return NULL;
    if (endpoint_parse(domain, &endpoint))
        return domain;
    return endpoint_parse(secure, &endpoint) ? secure : NULL;
}

static void take_srt_domains(const struct draft *draft, const cJSON *network)
{
    struct strings denied = texts_of(draft, network, "deniedDomains");
    struct strings allowed = texts_of(draft, network, "allowedDomains");

    STRINGS_EACH (domain, denied)
        if (srt_destination(draft->arena, domain))
            add(draft, "deny", "destinations", srt_destination(draft->arena, domain));
        else
            leave_out(draft, domain, "list hosts that it stands for under deny.destinations");
    STRINGS_EACH (domain, allowed) {
        const char *destination = srt_destination(draft->arena, domain);

        if (!destination)
            leave_out(draft, domain, "list hosts that it stands for under allow.destinations");
        else if (!json_lists(json_get(json_get(draft->plan, "deny"), "destinations"), destination))
            add(draft, "allow", "destinations", destination);
    }
}

static void take_srt_credentials(const struct draft *draft, const cJSON *variables)
{
    JSON_EACH (variable, variables) {
        const char *name = json_text(variable, "name", "");
        struct strings hosts = texts_of(draft, variable, "injectHosts");

        if (!same_text(json_text(variable, "mode", ""), "mask"))
            continue;
        add(draft, "allow", "variables", name);
        if (!hosts.count)
            leave_out(draft, name, "it has no injectHosts, so it goes to every allowed host");
        STRINGS_EACH (host, hosts) {
            bool found = false;

            JSON_EACH (allowed, json_get(json_get(draft->plan, "allow"), "destinations")) {
                if (!starts_with(allowed->valuestring, arena_format(draft->arena, "%s:", host)))
                    continue;

                cJSON *credential = cJSON_CreateObject();
                cJSON_AddStringToObject(credential, "variable", name);
                cJSON_AddStringToObject(credential, "destination", allowed->valuestring);
                cJSON_AddItemToArray(part_of(draft->plan, "credentials", true), credential);
                found = true;
            }
            if (!found)
                leave_out(draft, arena_format(draft->arena, "%s for %s", name, host),
                          "no allowed destination has that host");
        }
    }
}

static void take_srt(const struct draft *draft, const cJSON *settings)
{
    const cJSON *files = json_get(settings, "filesystem");
    cJSON *allow = part_of(draft->plan, "allow", false);

    cJSON_DeleteItemFromObjectCaseSensitive(draft->plan, "require");
    cJSON_DeleteItemFromObjectCaseSensitive(allow, "destinations");
    cJSON_DeleteItemFromObjectCaseSensitive(allow, "workspace");
    cJSON_AddFalseToObject(allow, "workspace");
    take_srt_paths(draft, files, "allowWrite", "allow", "writablePaths");
    take_srt_paths(draft, files, "allowRead", "allow", "paths");
    take_srt_paths(draft, files, "denyRead", "deny", "paths");
    take_srt_paths(draft, files, "denyWrite", "deny", "writes");
    take_srt_domains(draft, json_get(settings, "network"));
    take_srt_credentials(draft, json_get(json_get(settings, "credentials"), "envVars"));
    if (json_first(json_get(json_get(settings, "credentials"), "files")))
        leave_out(draft, "credentials.files", "list those that jobs may not read under deny.paths");
    leave_out(draft, "Reading all else",
              "srt allows it, and the run reports it. List what jobs need under allow.paths");
}

static void set_limit(const struct draft *draft, const char *key, const cJSON *given, int64_t unit)
{
    int64_t value = given && json_is_integer(given) ? (int64_t)given->valuedouble / unit : 0;
    cJSON *limits = part_of(draft->plan, "limits", false);

    if (given && cJSON_IsNumber(given) && value <= 0)
        leave_out(draft,
                  arena_format(draft->arena, "The config's %.17g for %s", given->valuedouble, key),
                  "it is unlimited, too small or not whole. Set that limit, or make it null");
    if (value <= 0)
        return;
    cJSON_DeleteItemFromObjectCaseSensitive(limits, key);
    cJSON_AddNumberToObject(limits, key, (double)value);
}

/* Whether it shows the job a path of the host's. What that leaves in doubt is pointed out. */
static bool is_bind_mount(const struct draft *draft, const cJSON *mount)
{
    struct strings options = texts_of(draft, mount, "options");
    const char *type = json_text(mount, "type", "");
    const char *what =
        arena_format(draft->arena, "The mount at %s", json_text(mount, "destination", ""));

    if (!same_text(type, "bind") && !strings_contain(options, "bind") &&
        !strings_contain(options, "rbind")) {
        if (fnmatch(OWN_FILE_SYSTEMS, type, FNM_EXTMATCH) != 0)
            leave_out(draft, what,
                      arena_format(draft->arena,
                                   "its type is \"%.40s\", and no option is \"bind\" or \"rbind\"",
                                   type));
        return false;
    }
    if (!*json_text(mount, "source", "")) {
        leave_out(draft, what, "it has no \"source\"");
        return false;
    }
    STRINGS_EACH (option, options)
        if (fnmatch(BIND_OPTIONS, option, FNM_EXTMATCH) != 0)
            leave_out(
                draft,
                arena_format(draft->arena, "%s has the option \"%.40s\", which", what, option),
                "it is unknown. Only \"ro\" and \"rro\" make a path read-only");
    return true;
}

/* A path of the container's is one of the host's only where it lies in a bind mount. */
static void take_oci_mount(const struct draft *draft, const cJSON *mount, const cJSON *system)
{
    static const char *const keys[][2] = {{"maskedPaths", "paths"}, {"readonlyPaths", "writes"}};
    const cJSON *options = json_get(mount, "options");
    const char *point = path_from(draft->arena, "/", json_text(mount, "destination", ""));
    const char *source = path_from(draft->arena, draft->folder, json_text(mount, "source", ""));

    if (!is_bind_mount(draft, mount))
        return;
    add(draft, "allow",
        json_lists(options, "ro") || json_lists(options, "rro") ? "paths" : "writablePaths",
        source);
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        struct strings paths = texts_of(draft, system, keys[i][0]);

        STRINGS_EACH (path, paths)
            if (path_is_within(path, point))
                add(draft, "deny", keys[i][1],
                    path_from(draft->arena, source,
                              path + strlen(point) + strspn(path + strlen(point), "/")));
    }
}

static void take_oci(const struct draft *draft, const cJSON *config)
{
    const cJSON *process = json_get(config, "process");
    const cJSON *resources = json_get(json_get(config, "linux"), "resources");
    struct strings variables = texts_of(draft, process, "env");

    JSON_EACH (mount, json_get(config, "mounts"))
        take_oci_mount(draft, mount, json_get(config, "linux"));
    STRINGS_EACH (variable, variables)
        add(draft, "allow", "variables",
            arena_copy(draft->arena, variable, strcspn(variable, "=")));
    set_limit(draft, "memoryMb", json_get(json_get(resources, "memory"), "limit"), MIB);
    set_limit(draft, "processes", json_get(json_get(resources, "pids"), "limit"), 1);
    JSON_EACH (limit, json_get(process, "rlimits"))
        if (same_text(json_text(limit, "type", ""), "RLIMIT_NOFILE"))
            set_limit(draft, "descriptors", json_get(limit, "hard"), 1);
}

static const char *write_target(struct arena *arena, const char *base, const char *file)
{
    AUTO_BUFFER struct buffer quoted = BUFFER_WITH_LIMIT(DOCUMENT_MAX_BYTES);

    json_append(&quoted, arena_own(arena, cJSON_CreateString(file)), false);
    return arena_format(arena,
                        "{\"format\": 1, \"base\": \"%s\", \"settings\": {\"config\": %s}}\n", base,
                        buffer_text(&quoted));
}

int init_draft_sandbox(struct invocation *invocation, const char **target, cJSON **plan,
                       struct strings *advice)
{
    struct arena *arena = invocation->arena;
    const char *file = cli_value(invocation, "--from", "");
    struct document given = {0};
    struct document shipped = {0};

    if (path_load_document(arena, file, NULL, &given, &invocation->problem) < 0)
        return -EINVAL;

    bool is_oci = json_get(given.root, "ociVersion");
    if (!is_oci && !json_get(given.root, "filesystem") && !json_get(given.root, "network"))
        return document_refuse(&given, given.root, &invocation->problem,
                               "this has neither srt's \"filesystem\" or \"network\", nor the "
                               "\"ociVersion\" of an OCI config");
    if (document_check_part(&given, given.root, is_oci ? init_oci_fields : init_srt_fields,
                            &invocation->problem) < 0)
        return -EINVAL;

    const char *name = cli_value(invocation, "--plan", is_oci ? "code-runner" : "agent-shell");
    if (path_load_document(
            arena, arena_format(arena, "%s/plans/%s.json", invocation->installation.share, name),
            plan_fields(), &shipped, &invocation->problem) < 0)
        return -EINVAL;

    const char *folder = path_real(arena, path_folder(arena, file));
    struct draft draft = {arena, folder ? folder : "/", shipped.root, advice};
    cJSON_ReplaceItemInObjectCaseSensitive(
        draft.plan, "description",
        cJSON_CreateString(arena_format(arena, "Drafted from %s.", path_name(file))));
    (is_oci ? take_oci : take_srt)(&draft, given.root);
    *target = write_target(arena, is_oci ? "runc" : "srt", file);
    *plan = draft.plan;
    return 0;
}
