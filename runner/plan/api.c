#include "runner/plan/api.h"

#include "lib/io.h"
#include "lib/text.h"
#include "runner/base/path.h"
#include "runner/base/pointer.h"
#include "runner/base/template_json.h"
#include "runner/base/yaml.h"
#include "runner/plan/settings.h"

#include <stdio.h>

#define CALL_FIELDS(needed)                                                                        \
    {"request", FIELD_TEXT, .required = (needed), .least = 1},                                     \
        {"headers", FIELD_TEXT, .map = true}, {"body", FIELD_ANY},                                 \
    {                                                                                              \
        "form", FIELD_ANY, .map = true                                                             \
    }

const char *const api_verbs[API_VERBS] = {"before", "submit", "poll", "result",
                                          "cancel", "retry",  "after"};

const struct api_unit api_units[] = {
    {"memoryMb", LIMIT_MEMORY_MB, 1},
    {"memoryKb", LIMIT_MEMORY_MB, KIB},
    {"memoryBytes", LIMIT_MEMORY_MB, MIB},
    {"processes", LIMIT_PROCESSES, 1},
    {"cpuMs", LIMIT_CPU_MS, 1},
    {"cpuSeconds", LIMIT_CPU_MS, 0.001},
    {"wallMs", LIMIT_WALL_MS, 1},
    {"wallSeconds", LIMIT_WALL_MS, 0.001},
    {"diskMb", LIMIT_DISK_MB, 1},
    {"diskKb", LIMIT_DISK_MB, KIB},
    {"diskBytes", LIMIT_DISK_MB, MIB},
    {"files", LIMIT_FILES, 1},
    {"descriptors", LIMIT_DESCRIPTORS, 1},
    {"outputKb", LIMIT_OUTPUT_KB, 1},
    {"outputBytes", LIMIT_OUTPUT_KB, KIB},
    {0},
};

static const char *const statuses[] = {"Completed", "Failed", "TimedOut", "LimitExceeded",
                                       "Cancelled", "Lost",   NULL};

const struct field api_call_fields[] = {CALL_FIELDS(true), {0}};
const struct field api_before_fields[] = {
    CALL_FIELDS(true), {"keep", FIELD_TEXT, .map = true}, {0}};
const struct field api_submit_fields[] = {CALL_FIELDS(true), {"id", FIELD_TEXT, .least = 1}, {0}};
const struct field api_poll_fields[] = {
    CALL_FIELDS(true), {"until", FIELD_ANY, .map = true, .least = 1}, {0}};
const struct field api_result_fields[] = {
    CALL_FIELDS(false),
    {"stdout", FIELD_TEXT},
    {"stderr", FIELD_TEXT},
    {"base64", FIELD_FLAG},
    {"exitCode", FIELD_TEXT},
    {"signal", FIELD_TEXT},
    {"status", FIELD_TEXT},
    {"statuses", FIELD_TEXT, .map = true, .choices = statuses},
    {"startedAt", FIELD_TEXT},
    {"durationMs", FIELD_TEXT},
    {"durationSeconds", FIELD_TEXT},
    {"cpuMs", FIELD_TEXT},
    {"cpuSeconds", FIELD_TEXT},
    {"peakMemoryKb", FIELD_TEXT},
    {"peakMemoryBytes", FIELD_TEXT},
    {0},
};

/* One reading of a file. */
struct reading {
    struct arena *arena;
    const struct document *document;
    struct variables settings;
    struct problem *problem;
};

bool api_value_mentions(const cJSON *value, const char *part)
{
    JSON_EACH (child, value)
        if (api_value_mentions(child, part))
            return true;
    return cJSON_IsString(value) && strstr(value->valuestring, part);
}

bool api_sends(const struct api *api, enum api_verb verb, const char *placeholder)
{
    const struct api_call *call = &api->calls[verb];

    return call->method &&
           (strstr(call->path, placeholder) || (api->url && strstr(api->url, placeholder)) ||
            api_value_mentions(call->headers, placeholder) ||
            api_value_mentions(call->body, placeholder) ||
            api_value_mentions(call->form, placeholder) ||
            api_value_mentions(api->headers, placeholder));
}

bool api_sends_limit(const struct api *api, enum limit limit)
{
    for (const struct api_unit *unit = api_units; unit->name; unit++) {
        char name[32];

        snprintf(name, sizeof name, "{%s}", unit->name);
        if (unit->limit == limit &&
            (api_sends(api, API_SUBMIT, name) || api_sends(api, API_BEFORE, name)))
            return true;
    }
    return false;
}

static const cJSON *filled_in(const struct reading *reading, const cJSON *object, const char *key)
{
    const cJSON *value = json_get(object, key);

    return value
               ? arena_own(reading->arena, template_json(reading->arena, reading->settings, value))
               : NULL;
}

static int check_keys_of_kind(const struct reading *reading, const char *kind)
{
    static const struct field keys[] = {API_FIELDS, {0}};
    struct strings of_mcp = strings_split(reading->arena, "tool arguments", " ");
    struct strings of_both =
        strings_split(reading->arena, "url port headers tokenVariable caFile result options", " ");

    for (const struct field *field = keys; field->key; field++) {
        const cJSON *value = json_get(reading->document->root, field->key);
        const char *owner = strings_contain(of_mcp, field->key) ? "mcp" : "http";

        if (value && !same_text(kind, owner) &&
            !(same_text(kind, "mcp") && strings_contain(of_both, field->key)))
            return document_refuse(reading->document, value, reading->problem,
                                   "\"%s\" is for a target with \"kind\": \"%s\"", field->key,
                                   owner);
    }
    return 0;
}

/* Braces may belong to the service's own syntax, so only a near miss is a slip. */
static int check_placeholders(const struct reading *reading, const cJSON *value)
{
    struct strings known = strings_split(
        reading->arena, "source source.base64 token tenant job id port fileName callback", " ");

    for (const struct api_unit *unit = api_units; unit->name; unit++)
        strings_add(reading->arena, &known, unit->name);
    JSON_EACH (kept, json_get(json_get(reading->document->root, "before"), "keep"))
        strings_add(reading->arena, &known, kept->string);
    for (const struct variable *each = reading->settings.first; each; each = each->next)
        strings_add(reading->arena, &known, each->name);
    for (const char *at = cJSON_IsString(value) ? value->valuestring : ""; (at = strchr(at, '{'));
         at++) {
        struct spelling spelling = {.word =
                                        arena_copy(reading->arena, at + 1, strcspn(at + 1, "}"))};

        STRINGS_EACH (name, known)
            spelling_offer(&spelling, name);
        if (!strings_contain(known, spelling.word) && spelling.distance <= 2 &&
            spelling.distance * 3 <= strlen(spelling.word))
            return document_refuse(reading->document, value, reading->problem,
                                   "there is no placeholder {%s}; did you mean {%s}?",
                                   spelling.word, spelling.nearest);
    }
    JSON_EACH (child, value)
        if (check_placeholders(reading, child) < 0)
            return -EINVAL;
    return 0;
}

static int check_pointer(const struct reading *reading, const cJSON *place, const char *pointer)
{
    return pointer_is_valid(pointer)
               ? 0
               : document_refuse(reading->document, place, reading->problem,
                                 "\"%.60s\" is no JSON Pointer. One starts with a slash and has a "
                                 "slash between keys, as in \"/run/stdout\"",
                                 pointer);
}

static int check_pointers(const struct reading *reading)
{
    const cJSON *root = reading->document->root;
    const cJSON *const keyed[] = {json_get(json_get(root, "poll"), "until"),
                                  json_get(root, "refused"), json_get(root, "busy")};
    int result = 0;

    for (size_t i = 0; i < COUNT_OF(keyed); i++)
        JSON_EACH (member, keyed[i])
            result = result ? result : check_pointer(reading, member, member->string);
    JSON_EACH (member, json_get(json_get(root, "before"), "keep"))
        result = result ? result : check_pointer(reading, member, member->valuestring);
    JSON_EACH (member, json_get(root, "result"))
        if (result == 0 && cJSON_IsString(member) && !same_text(member->string, "request"))
            result = check_pointer(reading, member, member->valuestring);
    JSON_EACH (member, json_get(root, "options"))
        if (result == 0 && (!strchr("/?", member->string[0]) || !cJSON_IsArray(member)))
            result = document_refuse(reading->document, member, reading->problem,
                                     "an option is a pointer or ?name, with a list of values to "
                                     "try, as in \"/network\": [true]");
    return result;
}

static bool is_url(const char *text)
{
    return starts_with(text, "http://") || starts_with(text, "https://");
}

static int read_call(const struct reading *reading, const cJSON *given, struct api_call *call)
{
    const cJSON *request = filled_in(reading, given, "request");

    if (!request)
        return 0;

    struct strings words = strings_split(reading->arena, request->valuestring, " \t");
    if (words.count != 2 || words.items[0][strspn(words.items[0], "ABCDEFGHIJKLMNOPQRSTUVWXYZ")] ||
        !(words.items[1][0] == '/' || is_url(words.items[1])))
        return document_refuse(reading->document, json_get(given, "request"), reading->problem,
                               "a request is a method and a path, as in \"POST /jobs\"");
    if (json_get(given, "body") && json_get(given, "form"))
        return document_refuse(reading->document, json_get(given, "form"), reading->problem,
                               "give \"body\" or \"form\", not both");
    *call = (struct api_call){words.items[0], words.items[1], filled_in(reading, given, "headers"),
                              filled_in(reading, given, "body"), filled_in(reading, given, "form")};
    return check_placeholders(reading, given);
}

static int demand(const struct reading *reading, bool met, const char *key, const char *complaint)
{
    const cJSON *root = reading->document->root;

    return met ? 0
               : document_refuse(reading->document,
                                 json_get(root, key) ? json_get(root, key) : root, reading->problem,
                                 "%s", complaint);
}

static int check_whole(const struct reading *reading, const struct api *api)
{
    bool needs_id = false;

    for (enum api_verb verb = API_POLL; verb < API_VERBS; verb++)
        needs_id = needs_id || api_sends(api, verb, "{id}");
    if (demand(reading, api->url || api->tool, "url", "\"url\" is missing") < 0 ||
        demand(reading, !api->url || is_url(api->url), "url",
               "\"url\" starts with http:// or https://") < 0 ||
        demand(reading, api->calls[API_SUBMIT].method, "submit", "\"submit\" is missing") < 0 ||
        demand(reading,
               api_sends(api, API_SUBMIT, "{source}") ||
                   api_sends(api, API_SUBMIT, "{source.base64}"),
               api->tool ? "arguments" : "submit",
               "no field has {source} or {source.base64}, so the service would get no job") < 0 ||
        demand(reading, api->id || !needs_id, "submit",
               "another call uses {id}, so \"submit\" needs \"id\": the pointer to it in the "
               "reply") < 0 ||
        demand(reading, api->tool || json_get(api->result, "stdout"), "result",
               "\"result\" needs \"stdout\": the pointer to the job's output in the reply") < 0)
        return -EINVAL;
    return demand(reading, !json_get(api->result, "statuses") == !json_get(api->result, "status"),
                  "result", "\"status\" and \"statuses\" go together");
}

static int read_files(const struct reading *reading, const char *folder, struct api *api)
{
    AUTO_BUFFER struct buffer text = BUFFER_WITH_LIMIT(4 * DOCUMENT_MAX_BYTES);
    struct arena *arena = reading->arena;
    const char *ca_file = value_text(arena, filled_in(reading, reading->document->root, "caFile"));

    api->ca_file = *ca_file ? path_real(arena, path_from(arena, folder, ca_file)) : NULL;
    if (demand(reading, api->ca_file || !*ca_file, "caFile", "there is no such file") < 0)
        return -EINVAL;
    if (!api->openapi)
        return 0;

    const char *path = path_from(arena, folder, api->openapi);
    int result = io_read_file(path, &text);
    if (result < 0)
        return api->openapi[0] == '/' ? 0 : problem_system(reading->problem, result, "%s", path);
    api->document = yaml_read(arena, path, &text, reading->problem);
    return api->document ? 0 : -EINVAL;
}

int api_read(struct arena *arena, const struct document *document, const char *kind,
             const char *folder, struct api *api, struct problem *problem)
{
    const cJSON *root = document->root;
    const struct reading reading = {arena, document, settings_as_variables(arena, root), problem};
    const cJSON *url = filled_in(&reading, root, "url");

    if (check_keys_of_kind(&reading, kind) < 0)
        return -EINVAL;
    if (!same_text(kind, "http") && !same_text(kind, "mcp"))
        return 0;
    *api = (struct api){.url = url ? url->valuestring : NULL,
                        .tool = json_text(root, "tool", NULL),
                        .openapi = json_text(root, "openapi", NULL),
                        .id = json_text(json_get(root, "submit"), "id", NULL),
                        .port = json_integer(root, "port", 0),
                        .headers = filled_in(&reading, root, "headers"),
                        .keep = json_get(json_get(root, "before"), "keep"),
                        .until = json_get(json_get(root, "poll"), "until"),
                        .result = json_get(root, "result"),
                        .refused = json_get(root, "refused"),
                        .busy = json_get(root, "busy"),
                        .options = json_get(root, "options"),
                        .invalid = json_get(root, "invalid")};
    if (demand(&reading, api->tool || !same_text(kind, "mcp"), "tool", "\"tool\" is missing") < 0 ||
        read_files(&reading, folder, api) < 0 || check_pointers(&reading) < 0 ||
        check_placeholders(&reading, json_get(root, "headers")) < 0 ||
        check_placeholders(&reading, json_get(root, "arguments")) < 0)
        return -EINVAL;
    for (size_t verb = 0; verb < API_VERBS; verb++)
        if (read_call(&reading, json_get(root, api_verbs[verb]), &api->calls[verb]) < 0)
            return -EINVAL;
    if (api->tool)
        api->calls[API_SUBMIT] =
            (struct api_call){"POST", "", .body = filled_in(&reading, root, "arguments")};
    return check_whole(&reading, api);
}
