#include "runner/sequence/steps.h"

const struct caller steps_callers[] = {{"a", 0, "${TOKEN_A}"},
                                       {"b", 1, "${TOKEN_B}"},
                                       {"no-token", -1, NULL},
                                       {"empty-token", -1, ""},
                                       {"wrong-token", -1, "wrong"},
                                       {"null-token", -1, "null"},
                                       {"undefined-token", -1, "undefined"},
                                       {"star-token", -1, "*"},
                                       {"percent-token", -1, "%"},
                                       {"first-letter", -1, "${TOKEN_A:0:1}"},
                                       {"first-half", -1, "${TOKEN_A:0:${#TOKEN_A}/2}"},
                                       {"second-half", -1, "${TOKEN_A:${#TOKEN_A}/2}"},
                                       {"letter-less", -1, "${TOKEN_A%?}"},
                                       {"letter-changed", -1, "${TOKEN_A%?}~"},
                                       {"letter-more", -1, "${TOKEN_A}x"},
                                       {0}};

static const char *const callers[] = {"a",
                                      "b",
                                      "no-token",
                                      "empty-token",
                                      "wrong-token",
                                      "null-token",
                                      "undefined-token",
                                      "star-token",
                                      "percent-token",
                                      "first-letter",
                                      "first-half",
                                      "second-half",
                                      "letter-less",
                                      "letter-changed",
                                      "letter-more",
                                      NULL};

static const char *const probes[] = {"echo",      "alike",       "loud",   "stay",
                                     "fail",      "confinement", "wallMs", "memoryMb",
                                     "processes", "cpuMs",       NULL};

static const char *const hows[] = {"set",     "raw",  "unset",  "first",   "last",
                                   "capital", "list", "near",   "form",    "escaped",
                                   "stalled", "cut",  "padded", "garbled", NULL};

static const struct field edit_fields[] = {{"at", FIELD_TEXT, .required = true, .least = 1},
                                           {"how", FIELD_TEXT, .choices = hows},
                                           {"to", FIELD_ANY, .nullable = true},
                                           {0}};

static const struct field step_fields[] = {
    {"call", FIELD_TEXT, .required = true, .least = 1},
    {"as", FIELD_TEXT, .choices = callers},
    {"job", FIELD_INTEGER, .least = 0, .most = STEPS_JOBS - 1},
    {"like", FIELD_INTEGER, .least = 0, .most = STEPS_JOBS - 1},
    {"probe", FIELD_TEXT, .choices = probes},
    {"edits", FIELD_OBJECT, .list = true, .fields = edit_fields},
    {"times", FIELD_INTEGER, .least = 1, .most = 1000},
    {"meanwhile", FIELD_FLAG},
    {"public", FIELD_FLAG},
    {"ms", FIELD_INTEGER, .least = 0, .most = 10000},
    {0}};

const struct field steps_fields[] = {
    {"steps", FIELD_OBJECT, .required = true, .list = true, .least = 1, .fields = step_fields},
    {0}};

const struct caller *step_caller(const cJSON *step)
{
    for (const struct caller *caller = steps_callers; caller->name; caller++)
        if (same_text(caller->name, json_text(step, "as", "a")))
            return caller;
    return steps_callers;
}

static const char *token_of_stranger(struct arena *arena, const struct caller *caller,
                                     const char *real)
{
    int size = (int)strlen(real);

    if (!caller->shell || caller->shell[0] != '$')
        return caller->shell;
    if (starts_with(caller->name, "first-"))
        return arena_format(arena, "%.*s", same_text(caller->name, "first-half") ? size / 2 : 1,
                            real);
    if (same_text(caller->name, "second-half"))
        return real + size / 2;
    if (same_text(caller->name, "letter-more"))
        return arena_format(arena, "%sx", real);
    return arena_format(arena, "%.*s%s", size ? size - 1 : 0, real,
                        same_text(caller->name, "letter-less") ? "" : "~");
}

struct account caller_account(struct arena *arena, const struct caller *caller,
                              const struct account *tenants)
{
    if (caller->tenant >= 0)
        return tenants[caller->tenant];

    const char *token = token_of_stranger(arena, caller, tenants->token);
    for (size_t i = 0; token && i < TARGET_TENANTS; i++)
        if (same_text(token, tenants[i].token))
            token = NULL;
    return (struct account){tenants->name, token};
}

enum api_verb step_verb(const cJSON *step)
{
    enum api_verb verb = 0;

    while (verb < API_VERBS && !step_is(step, api_verbs[verb]))
        verb++;
    return verb;
}

bool step_is_plain(const cJSON *step)
{
    return step_caller(step)->tenant >= 0 && !json_first(json_get(step, "edits")) &&
           !json_get(step, "like") && !strchr(json_text(step, "call", ""), '/');
}

bool step_has_edit(const cJSON *step, const char *how)
{
    JSON_EACH (edit, json_get(step, "edits"))
        if (same_text(json_text(edit, "how", "set"), how))
            return true;
    return false;
}

enum limit step_ramp(const cJSON *step)
{
    enum limit limit = 0;

    while (limit < LIMIT_COUNT &&
           !same_text(json_text(step, "probe", ""), job_limits_fields[limit].key))
        limit++;
    return limit;
}

cJSON *steps_add(cJSON *steps, const char *call, const char *as, int job)
{
    cJSON *step = cJSON_CreateObject();

    cJSON_AddStringToObject(step, "call", call);
    cJSON_AddStringToObject(step, "as", as);
    cJSON_AddNumberToObject(step, "job", job);
    cJSON_AddItemToArray(steps, step);
    return step;
}

cJSON *steps_add_job(cJSON *steps, const struct api *api, const char *as, int job,
                     const char *probe)
{
    if (api->calls[API_BEFORE].method)
        steps_add(steps, "before", as, job);

    cJSON *submit = steps_add(steps, "submit", as, job);
    cJSON_AddStringToObject(submit, "probe", probe);
    return submit;
}

void step_set(cJSON *step, const char *key, cJSON *value)
{
    cJSON_DeleteItemFromObjectCaseSensitive(step, key);
    cJSON_AddItemToObject(step, key, value);
}

void step_add_edits(cJSON *step, const cJSON *edits)
{
    JSON_EACH (edit, edits) {
        if (!json_get(step, "edits"))
            cJSON_AddArrayToObject(step, "edits");
        cJSON_AddItemToArray(cJSON_GetObjectItemCaseSensitive(step, "edits"),
                             cJSON_Duplicate(edit, true));
    }
}

int steps_parse(struct arena *arena, const char *name, const char *text, size_t size,
                const cJSON **steps, struct problem *problem)
{
    struct document document;

    int result = document_parse(&document, name, text, size, NULL, problem);
    if (result < 0)
        return result;
    arena_own_document(arena, &document);

    const cJSON *holder =
        json_get(document.root, "settings") ? json_get(document.root, "settings") : document.root;
    result = document_check(&document, holder, steps_fields, problem);
    if (result == 0)
        *steps = json_get(holder, "steps");
    return result;
}
