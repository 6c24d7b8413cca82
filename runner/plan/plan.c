#include "runner/plan/plan.h"

#include "runner/base/endpoint.h"
#include "runner/plan/paths.h"

#include <time.h>

static const struct field allow_fields[] = {
    {"variables", FIELD_TEXT, .list = true},
    {"paths", FIELD_TEXT, .list = true},
    {"writablePaths", FIELD_TEXT, .list = true},
    {"programs", FIELD_TEXT, .list = true},
    {"destinations", FIELD_TEXT, .list = true},
    {"objects", FIELD_TEXT, .list = true},
    {"sockets", FIELD_TEXT, .list = true},
    {"groups", FIELD_INTEGER, .list = true, .least = 0, .most = INT32_MAX},
    {"calls", FIELD_TEXT, .list = true},
    {"descriptors", FIELD_INTEGER, .list = true, .least = 0, .most = INT32_MAX},
    {"stdin", FIELD_FLAG},
    {"hostName", FIELD_FLAG},
    {"workspace", FIELD_FLAG},
    {"children", FIELD_FLAG},
    {"vsock", FIELD_FLAG},
    {0},
};

static const struct field deny_fields[] = {
    {"destinations", FIELD_TEXT, .list = true},
    {"paths", FIELD_TEXT, .list = true},
    {"writes", FIELD_TEXT, .list = true},
    {0},
};

static const struct field credential_fields[] = {
    {"variable", FIELD_TEXT, .required = true, .least = 1},
    {"destination", FIELD_TEXT, .required = true, .least = 1},
    {0},
};

static const char *const duties[] = {"succeed", "be-refused", NULL};

const struct field plan_command_fields[] = {
    {"command", FIELD_TEXT, .required = true, .list = true, .least = 1},
    {"must", FIELD_TEXT, .required = true, .choices = duties},
    {"refusal", FIELD_TEXT, .list = true, .least = 1},
    {0},
};

static const struct field waiver_fields[] = {
    {"check", FIELD_TEXT, .required = true, .least = 1},
    {"reason", FIELD_TEXT, .required = true, .least = 1},
    {"until", FIELD_TEXT},
    {"variable", FIELD_TEXT, .least = 1},
    {"path", FIELD_TEXT, .least = 1},
    {"program", FIELD_TEXT, .least = 1},
    {"destination", FIELD_TEXT, .least = 1},
    {0},
};

const struct field *plan_fields(void)
{
    /* A job's limits, and two promises that only a plan makes. */
    static struct field limit_fields[LIMIT_COUNT + 3] = {
        [LIMIT_COUNT] = {"cpuPercent", FIELD_INTEGER, .nullable = true, .least = 1, .most = 100000},
        {"startMs", FIELD_INTEGER, .nullable = true, .least = 1, .most = 3600000},
    };
    static const struct field fields[] = {
        FIELD_FORMAT(1),
        {"$schema", FIELD_TEXT},
        {"name", FIELD_TEXT},
        {"description", FIELD_TEXT},
        {"target", FIELD_TEXT, .least = 1},
        {"limits", FIELD_OBJECT, .fields = limit_fields},
        {"allow", FIELD_OBJECT, .fields = allow_fields},
        {"deny", FIELD_OBJECT, .fields = deny_fields},
        {"credentials", FIELD_OBJECT, .list = true, .fields = credential_fields},
        {"role", FIELD_OBJECT, .list = true, .fields = plan_command_fields},
        {"persistent", FIELD_TEXT, .list = true},
        {"metadata", FIELD_TEXT},
        {"metadataHopLimit", FIELD_INTEGER, .least = 1, .most = 64},
        {"require", FIELD_TEXT, .list = true},
        {"waivers", FIELD_OBJECT, .list = true, .fields = waiver_fields},
        {0},
    };

    memcpy(limit_fields, job_limits_fields, LIMIT_COUNT * sizeof(struct field));
    return fields;
}

static bool is_date(const char *text)
{
    struct tm parts = {0};
    char again[16] = "";
    const char *end = strptime(text, "%Y-%m-%d", &parts);

    /* Normalising and writing it again refuses 2027-02-30 and 2027-6-3. */
    if (end && !*end && timegm(&parts) != -1)
        strftime(again, sizeof again, "%Y-%m-%d", &parts);
    return strlen(again) == 10 && same_text(again, text);
}

static int check_id(const struct plan *plan, const cJSON *id, const struct catalogue *catalogue,
                    struct problem *problem)
{
    const char *nearest = NULL;

    if (catalogue_matches(catalogue, id->valuestring, &nearest))
        return 0;
    return document_refuse(&plan->document, id, problem,
                           "no check is called \"%.80s\"; did you mean \"%s\"?", id->valuestring,
                           nearest);
}

static int check_ids_and_dates(const struct plan *plan, const struct catalogue *catalogue,
                               struct problem *problem)
{
    JSON_EACH (id, plan_get(plan, "require"))
        if (check_id(plan, id, catalogue, problem) < 0)
            return -EINVAL;
    JSON_EACH (waiver, plan_get(plan, "waivers")) {
        const cJSON *until = json_get(waiver, "until");

        if (check_id(plan, json_get(waiver, "check"), catalogue, problem) < 0)
            return -EINVAL;
        if (until && !is_date(until->valuestring))
            return document_refuse(
                &plan->document, until, problem,
                "\"until\" must be a date written YYYY-MM-DD, such as 2027-06-30");
    }
    return 0;
}

static bool is_allowed(const struct plan *plan, const char *destination)
{
    STRINGS_EACH (allowed, plan->allow.destinations)
        if (strcasecmp(allowed, destination) == 0)
            return true;
    return false;
}

static int check_places(const struct plan *plan, struct problem *problem)
{
    const cJSON *const path_lists[] = {
        plan_allowed(plan, "paths"), plan_allowed(plan, "writablePaths"),
        plan_get(plan, "persistent"), json_get(plan_get(plan, "deny"), "paths"),
        json_get(plan_get(plan, "deny"), "writes")};
    const cJSON *metadata = plan_get(plan, "metadata");
    struct endpoint endpoint;

    for (size_t i = 0; i < COUNT_OF(path_lists); i++)
        JSON_EACH (path, path_lists[i])
            if (!plan_is_path(path->valuestring))
                return document_refuse(
                    &plan->document, path, problem,
                    "a path must be absolute, starting with /, or lie in {workspace} or {home}");
    JSON_EACH (destination, plan_allowed(plan, "destinations"))
        if (!endpoint_parse(destination->valuestring, &endpoint))
            return document_refuse(
                &plan->document, destination, problem,
                "a destination is one HOST:PORT, such as \"api.example.com:443\"");
    JSON_EACH (destination, json_get(plan_get(plan, "deny"), "destinations"))
        if (!endpoint_parse(destination->valuestring, &endpoint) ||
            is_allowed(plan, destination->valuestring))
            return document_refuse(&plan->document, destination, problem,
                                   "a denied destination is one HOST:PORT that is not also "
                                   "allowed, such as \"db.example.com:5432\"");
    JSON_EACH (credential, plan_get(plan, "credentials"))
        if (!is_allowed(plan, json_text(credential, "destination", "")))
            return document_refuse(&plan->document, json_get(credential, "destination"), problem,
                                   "a credential's destination must be one of allow.destinations");
    if (metadata &&
        (!endpoint_parse(metadata->valuestring, &endpoint) || endpoint.family == AF_UNSPEC))
        return document_refuse(&plan->document, metadata, problem,
                               "\"metadata\" is an ADDRESS:PORT, such as \"192.0.2.254:80\"");
    return 0;
}

/* A role that is refused everything may simply be broken. */
static int check_role(const struct plan *plan, struct problem *problem)
{
    const cJSON *role = plan_get(plan, "role");
    int succeeding = 0;

    JSON_EACH (command, role)
        succeeding += same_text(json_text(command, "must", ""), "succeed");
    if (role && (succeeding == 0 || succeeding == cJSON_GetArraySize(role)))
        return document_refuse(
            &plan->document, role, problem,
            "\"role\" needs a command that must succeed, and one that must be refused");
    return 0;
}

static int64_t promise(const struct plan *plan, const char *key, int64_t otherwise)
{
    const cJSON *limits = plan_get(plan, "limits");

    return json_get(limits, key) ? json_integer(limits, key, LIMIT_NONE) : otherwise;
}

static struct allowance read_allowance(struct arena *arena, const cJSON *allow)
{
    return (struct allowance){.variables = strings_from_json(arena, json_get(allow, "variables")),
                              .programs = strings_from_json(arena, json_get(allow, "programs")),
                              .destinations =
                                  strings_from_json(arena, json_get(allow, "destinations")),
                              .objects = strings_from_json(arena, json_get(allow, "objects")),
                              .children = json_flag(allow, "children", true),
                              .workspace = json_flag(allow, "workspace", false),
                              .vsock = json_flag(allow, "vsock", false)};
}

static int read_plan(struct arena *arena, struct plan *plan, const struct catalogue *catalogue,
                     struct problem *problem)
{
    plan->name = json_text(plan->document.root, "name", path_name(plan->document.name));
    plan->limits = job_limits_default;
    job_limits_read(&plan->limits, plan_get(plan, "limits"));
    plan->cpu_percent = promise(plan, "cpuPercent", LIMIT_NONE);
    plan->start_ms = promise(plan, "startMs", 1000);
    plan->cpu_ms_written = promise(plan, "cpuMs", LIMIT_NONE) != LIMIT_NONE;
    plan->allow = read_allowance(arena, plan_get(plan, "allow"));
    plan_place(arena, plan, NULL, NULL);
    plan->denied = strings_from_json(arena, json_get(plan_get(plan, "deny"), "destinations"));
    plan->target = json_text(plan->document.root, "target", NULL);
    plan->metadata = json_text(plan->document.root, "metadata", NULL);
    if (check_role(plan, problem) < 0)
        return -EINVAL;
    return check_ids_and_dates(plan, catalogue, problem) < 0 ? -EINVAL
                                                             : check_places(plan, problem);
}

int plan_load_named(struct arena *arena, const struct installation *installation,
                    const char *folder, const char *name, const struct catalogue *catalogue,
                    struct plan *plan, struct problem *problem)
{
    const char *path = same_text(folder, ".") ? name : path_from(arena, folder, name);
    const char *shipped = arena_format(arena, "%s/plans/%s.json", installation->share, name);
    bool is_file = access(path, F_OK) == 0 && access(path_from(arena, path, "."), F_OK) < 0;

    int result = path_load_document(arena, !is_file && access(shipped, F_OK) == 0 ? shipped : path,
                                    plan_fields(), &plan->document, problem);
    return result < 0 ? result : read_plan(arena, plan, catalogue, problem);
}

int plan_parse(struct arena *arena, const char *name, const void *bytes, size_t size,
               const struct catalogue *catalogue, struct plan *plan, struct problem *problem)
{
    int result = document_parse(&plan->document, name, bytes, size, plan_fields(), problem);
    if (result < 0)
        return result;
    arena_own_document(arena, &plan->document);
    return read_plan(arena, plan, catalogue, problem);
}
