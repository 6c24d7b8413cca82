/* Guesses the calls of an HTTP service from its OpenAPI document. */
#include "runner/base/pointer.h"
#include "runner/service/draft.h"

#include <ctype.h>

enum {
    MOST_FAULTS_NAMED = 10
};

struct operation {
    const cJSON *path, *body;
    struct options replied; /* the fields of its reply */
};

static struct operation operation_at(const struct draft *draft, const cJSON *path,
                                     const char *method)
{
    struct operation operation = {path, json_get(path, method)};

    JSON_EACH (given, json_get(operation.body, "responses")) {
        const cJSON *reply = schema_resolve(draft->arena, draft->document, given);
        const cJSON *media = json_first(json_get(reply, "content"));

        if (given->string[0] == '2' && operation.replied.count == 0)
            options_add_schema(draft->arena, draft->document,
                               json_get(media ? media : reply, "schema"), &operation.replied);
    }
    return operation;
}

static const struct option *find_field(struct options fields, const char *pattern)
{
    const struct option *best = NULL;

    /* A compiler's output may come first, under the same names. */
    for (const struct option *field = fields.items; field < fields.items + fields.count; field++)
        if (text_is_like(field->name, pattern) && (!best || text_is_like(best->at, "*compile*")))
            best = field;
    return best;
}

/* "METHOD /path", with the server's prefix, and {id} for the path's one parameter. */
static const char *request_for(const struct draft *draft, const char *method, const char *path)
{
    struct arena *arena = draft->arena;
    const char *server = json_text(json_first(json_get(draft->document, "servers")), "url",
                                   json_text(draft->document, "basePath", ""));
    const char *prefix = strchrnul(strstr(server, "://") ? strstr(server, "://") + 3 : server, '/');
    const char *url = json_text(draft->target, "url", "");
    const char *open = strchr(path, '{');
    char *name = arena_format(arena, "%s", method);
    size_t size = strlen(prefix) - (*prefix && prefix[strlen(prefix) - 1] == '/');

    for (char *at = name; *at; at++)
        *at = (char)toupper((unsigned char)*at);
    if (size && strstr(url, arena_copy(arena, prefix, size)))
        size = 0;
    if (open && strchr(open, '}'))
        path = arena_format(arena, "%.*s{%s}%s", (int)(open - path), path,
                            draft->parameter ? draft->parameter : "id", strchr(open, '}') + 1);
    return arena_format(arena, "%s %.*s%s", name, (int)size, prefix, path);
}

/* A call on a path with one parameter, which ends in this way. One beside submit is preferred. */
static struct operation find_operation(const struct draft *draft, const char *submit,
                                       const char *method, const char *ending)
{
    const cJSON *best = NULL;

    JSON_EACH (path, json_get(draft->document, "paths"))
        if (json_get(path, method) &&
            text_is_like(path->string, arena_format(draft->arena, "*([^{]){*([^}])}%s", ending)) &&
            (!best || (starts_with(path->string, submit) && !starts_with(best->string, submit))))
            best = path;
    return operation_at(draft, best, method);
}

static cJSON *add_call(struct draft *draft, const char *key, struct operation operation)
{
    cJSON *call =
        operation.path && operation.body ? cJSON_AddObjectToObject(draft->target, key) : NULL;

    if (call)
        cJSON_AddStringToObject(call, "request",
                                request_for(draft, operation.body->string, operation.path->string));
    return call;
}

static void add_submit(struct draft *draft, struct operation operation, struct options fields)
{
    struct arena *arena = draft->arena;
    cJSON *body = draft_body(draft, fields);
    cJSON *call = add_call(draft, "submit", operation);
    const cJSON *content = json_get(
        schema_resolve(arena, draft->document, json_get(operation.body, "requestBody")), "content");

    if (text_is_like(json_text(operation.body, "summary", ""), "*@(shell|bash)*"))
        pointer_set(arena, draft->target, "/language", cJSON_CreateString("sh"));
    for (cJSON *field = body->child, *next; field; field = next) {
        cJSON *request = cJSON_GetObjectItemCaseSensitive(call, "request");
        const char *value = value_text(arena, field);

        next = field->next;
        if (field->string[0] == ':')
            pointer_set(arena, call, pointer_join(arena, "/headers", field->string + 1),
                        cJSON_CreateString(value));
        else if (field->string[0] == '?')
            cJSON_SetValuestring(request,
                                 arena_format(arena, "%s%c%s=%s", request->valuestring,
                                              strchr(request->valuestring, '?') ? '&' : '?',
                                              field->string + 1, value));
        if (strchr(":?", field->string[0]))
            cJSON_Delete(cJSON_DetachItemViaPointer(body, field));
    }
    cJSON_AddItemToObject(
        call,
        !json_get(content, "application/json") && json_get(content, "multipart/form-data") ? "form"
                                                                                           : "body",
        body);
}

static void add_until(struct draft *draft, cJSON *poll, const struct option *state)
{
    cJSON *endings = cJSON_CreateArray();

    JSON_EACH (value, state ? state->values : NULL)
        if (!text_is_like(value_text(draft->arena, value),
                          "@(*ing|queue*|new|active|busy|created|started|accepted|submitted|"
                          "scheduled|*progress|*wait*)"))
            cJSON_AddItemToArray(endings, cJSON_Duplicate(value, true));
    if (!endings->child) {
        cJSON_AddItemToArray(endings, cJSON_CreateString("done"));
        strings_add(draft->arena, draft->advice,
                    "Under \"poll.until\", list each state in which a job has ended.");
    }
    cJSON_AddItemToObject(cJSON_AddObjectToObject(poll, "until"), state ? state->at : "/status",
                          endings);
}

static void add_result(struct draft *draft, cJSON *result, struct options fields,
                       const struct option *state)
{
    static const char *const guesses[][2] = {{"stdout", "@(stdout*|output|out|logs)"},
                                             {"stderr", "@(stderr*|err)"},
                                             {"exitCode", "@(exit*|return?([-_])code|code|rc)"},
                                             {"signal", "signal"},
                                             {"durationMs", "@(ms|@(duration|elapsed|wall)*ms)"}};
    AUTO_JSON cJSON *statuses = cJSON_CreateObject();

    for (size_t i = 0; i < COUNT_OF(guesses); i++)
        if (find_field(fields, guesses[i][1]))
            cJSON_AddStringToObject(result, guesses[i][0], find_field(fields, guesses[i][1])->at);
    const struct option *prints = find_field(fields, guesses[0][1]);
    if (prints && (text_is_like(prints->name, "*@(b64|base64)*") ||
                   same_text(json_text(prints->schema, "format", ""), "byte")))
        cJSON_AddTrueToObject(result, "base64");
    if (!prints) {
        cJSON_AddStringToObject(result, "stdout", "/stdout");
        strings_add(draft->arena, draft->advice,
                    "The document does not say where a job's output is. `sandproof doctor` shows a "
                    "reply, and where it is in that.");
    }
    JSON_EACH (value, state ? state->values : NULL) {
        const char *text = value_text(draft->arena, value);

        if (text_is_like(text, "*@(time|expire|deadline|memory|oom)*"))
            cJSON_AddStringToObject(statuses, text,
                                    text_is_like(text, "*@(memory|oom)*") ? "LimitExceeded"
                                                                          : "TimedOut");
    }
    if (!statuses->child)
        return;
    cJSON_AddStringToObject(result, "status", state->at);
    cJSON_AddItemToObject(result, "statuses", cJSON_Duplicate(statuses, true));
}

static void add_security(struct draft *draft)
{
    const cJSON *schemes =
        pointer_first(draft->arena, draft->document, "/components/securitySchemes");

    JSON_EACH (given, schemes ? schemes : json_get(draft->document, "securityDefinitions")) {
        const cJSON *scheme = schema_resolve(draft->arena, draft->document, given);
        bool is_key = same_text(json_text(scheme, "type", ""), "apiKey");

        if (is_key && !same_text(json_text(scheme, "in", ""), "header"))
            continue;
        draft_add_token(
            draft, is_key ? json_text(scheme, "name", "") : "Authorization",
            is_key ? "{token}"
            : text_is_like(json_text(scheme, "scheme", json_text(scheme, "type", "")), "basic")
                ? "Basic {token}"
                : "Bearer {token}");
        return;
    }
    if (api_value_mentions(json_get(draft->target, "command"), "{token"))
        draft_add_token(draft, "Authorization", "Bearer {token}");
}

static void add_job_calls(struct draft *draft, struct operation submit)
{
    const char *path = submit.path->string;
    const struct option *id = find_field(submit.replied, "@(*id|token)");
    struct operation poll = find_operation(draft, path, "get", "?(/status)");
    struct operation fetch = find_operation(draft, path, "get", "/@(result|output|logs)");
    struct operation cancel = find_operation(draft, path, "post", "/@(cancel|stop|kill)");
    bool polls =
        poll.body && !strchr(path, '{') &&
        !(find_field(submit.replied, "stdout") && !find_field(submit.replied, "@(state|status)"));
    struct options fields = polls ? poll.replied : submit.replied;
    const struct option *state = find_field(fields, "@(state|status|phase)");
    cJSON *result = NULL;

    if (polls) {
        cJSON_AddStringToObject(cJSON_GetObjectItemCaseSensitive(draft->target, "submit"), "id",
                                id ? id->at : "/id");
        add_until(draft, add_call(draft, "poll", poll), state);
    }
    if (polls && fetch.body && !find_field(fields, "@(stdout|output)")) {
        result = add_call(draft, "result", fetch);
        fields = fetch.replied;
    }
    add_result(draft, result ? result : cJSON_AddObjectToObject(draft->target, "result"), fields,
               state);
    if (!polls)
        return;
    add_call(draft, "cancel", cancel.body ? cancel : find_operation(draft, path, "delete", ""));
    add_call(draft, "retry", find_operation(draft, path, "post", "/@(retry|rerun)"));
}

/* Jobs go to a path like /sessions/{id}/run, and the paths that lead to it make and end a session.
 */
static void add_session(struct draft *draft, const char *path)
{
    struct arena *arena = draft->arena;
    const cJSON *paths = json_get(draft->document, "paths");
    struct operation make = operation_at(
        draft,
        json_get(paths,
                 arena_copy(arena, path, (size_t)larger((int64_t)strcspn(path, "{") - 1, 0))),
        "post");
    const struct option *id = find_field(make.replied, "*id");

    if (id)
        pointer_set(arena, add_call(draft, "before", make), "/keep/session",
                    cJSON_CreateString(id->at));
    else
        strings_add(arena, draft->advice,
                    "Jobs go to a path with a parameter. Under \"before\", describe the call that "
                    "gives {session}.");
    draft->parameter = "session";
    add_call(draft, "after",
             operation_at(draft, json_get(paths, arena_copy(arena, path, strcspn(path, "}") + 1)),
                          "delete"));
}

static void advise_of_faults(struct draft *draft, struct strings faults)
{
    for (size_t i = 0; i < faults.count && i < MOST_FAULTS_NAMED; i++)
        strings_add(draft->arena, draft->advice,
                    arena_format(draft->arena, "The draft may lack what the document has at %s",
                                 faults.items[i]));
    if (faults.count > MOST_FAULTS_NAMED)
        strings_add(draft->arena, draft->advice,
                    arena_format(draft->arena, "The document has %zu more such places.",
                                 faults.count - MOST_FAULTS_NAMED));
}

int draft_from_openapi(struct draft *draft, struct problem *problem)
{
    const cJSON *best = NULL;
    struct options fields = {0};

    if (!cJSON_IsObject(json_get(draft->document, "paths")))
        return problem_set(problem, -EINVAL, "that is no OpenAPI document: it has no \"paths\"");
    JSON_EACH (path, json_get(draft->document, "paths")) {
        struct options own =
            options_of_operation(draft->arena, draft->document, path, json_get(path, "post"));

        if (draft_find_source(own) && (!best || strlen(path->string) < strlen(best->string))) {
            best = path;
            fields = own;
        }
    }

    struct strings faults = draft_find_faults(draft, best ? best->string : "");
    if (!best)
        return problem_set(
            problem, -ENOENT,
            "no POST in the document has a field for code, such as \"code\" or \"source\"%s%s",
            faults.count ? ". The cause may be at " : "", faults.count ? faults.items[0] : "");
    advise_of_faults(draft, faults);
    if (fields.partial && !faults.count)
        strings_add(draft->arena, draft->advice,
                    "The request has too many fields, or too deep ones, for all to be read.");
    add_security(draft);
    if (strchr(best->string, '{'))
        add_session(draft, best->string);
    add_submit(draft, operation_at(draft, best, "post"), fields);
    add_job_calls(draft, operation_at(draft, best, "post"));
    return 0;
}
