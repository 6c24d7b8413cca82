#include "runner/fuzz_service/surface.h"

enum {
    MOST_CALLS = 64
};

static bool is_same_call(struct arena *arena, const struct api_call *call, const cJSON *path,
                         const cJSON *operation)
{
    return call->method && strcasecmp(call->method, operation->string) == 0 &&
           options_path_matches(arena, path->string, call->path) &&
           !strchr(path_name(path->string), '{') == !strchr(path_name(call->path), '{');
}

static struct options options_of(struct arena *arena, const cJSON *document,
                                 const struct api_call *call)
{
    JSON_EACH (path, json_get(document, "paths"))
        JSON_EACH (operation, cJSON_IsObject(path) ? path : NULL)
            if (is_same_call(arena, call, path, operation))
                return options_of_operation(arena, document, path, operation);
    return (struct options){0};
}

/* The listed path in the target's own placeholders, after the prefix that its submit has. */
static const char *path_of(const struct surface *surface, const cJSON *paths, const char *listed)
{
    struct arena *arena = surface->arena;
    const struct api *api = surface->scene->api;
    struct strings submit = strings_split(arena, api->calls[API_SUBMIT].path, "/");
    struct strings steps = strings_split(arena, listed, "/");
    const char *path = "";
    bool has_id = false;

    JSON_EACH (other, paths) {
        size_t count = strings_split(arena, other->string, "/").count;

        if (!cJSON_GetObjectItem(other, api->calls[API_SUBMIT].method) ||
            !options_path_matches(arena, other->string, api->calls[API_SUBMIT].path))
            continue;
        path = "";
        for (size_t i = 0; i + count < submit.count; i++)
            path = arena_format(arena, "%s/%s", path, submit.items[i]);
    }
    STRINGS_EACH (step, steps) {
        const char *name =
            *step == '{' ? arena_copy(arena, step + 1, strcspn(step + 1, "}")) : NULL;

        if (name && !json_get(api->keep, name)) {
            bool of_session = json_first(api->keep) &&
                              (!api->id || text_is_like(name, "*@(session|sandbox|context)*"));

            name = has_id || text_is_like(name, "*@(file|path)*") ? "name"
                   : of_session                                   ? api->keep->child->string
                                                                  : "id";
            has_id = has_id || !of_session || !api->id;
        }
        path = name ? arena_format(arena, "%s/{%s}", path, name)
                    : arena_format(arena, "%s/%s", path, step);
    }
    return *path ? path : "/";
}

static void add_listed(struct surface *surface, const cJSON *document, const cJSON *path,
                       const cJSON *operation)
{
    struct arena *arena = surface->arena;
    const cJSON *security = json_get(operation, "security");
    char *method = arena_format(arena, "%s", operation->string);

    for (enum api_verb verb = 0; verb < API_VERBS; verb++)
        if (is_same_call(arena, &surface->scene->api->calls[verb], path, operation))
            return;
    if (!text_is_like(method, "@(get|post|put|patch|delete)") ||
        surface->call_count >= MOST_CALLS || strpbrk(path->string, " \r\n") ||
        *surface->scene->api->calls[API_SUBMIT].path != '/')
        return;
    for (char *at = method; *at; at++)
        *at &= ~0x20;

    struct api_call call = {method, path_of(surface, json_get(document, "paths"), path->string)};
    bool by_link = false; /* "before" gives it, and no described call uses it */
    JSON_EACH (kept, surface->scene->api->keep) {
        const char *key = arena_format(arena, "{%s}", kept->string);

        by_link =
            by_link || (strstr(call.path, key) && !api_sends(surface->scene->api, API_SUBMIT, key));
    }
    surface_add_call(surface,
                     (struct surface_call){arena_format(arena, "%s %s", method, call.path),
                                           API_VERBS,
                                           .public = by_link || (security && !security->child)},
                     &call, options_of_operation(arena, document, path, operation));
}

static void list_callers(struct surface *surface)
{
    const struct target *target = surface->scene->session->target;

    surface->second = target_can(target, CAN_TELL_TOKENS) ? "b" : "a";
    for (const struct caller *caller = steps_callers + 1; caller->name; caller++)
        if (target_can(target, caller->tenant < 0 ? CAN_AUTHENTICATE : CAN_TELL_TOKENS))
            strings_add(surface->arena, &surface->intruders, caller->name);
}

int surface_learn(struct surface *surface, const struct scene *scene, struct problem *problem)
{
    struct arena *arena = scene->session->arena;
    const struct api *api = scene->api;
    const cJSON *document = options_fetch_openapi(scene->session, problem);
    struct options of_job = {0};

    if (!document || options_learn(scene->session, &of_job, problem) < 0)
        return -EINVAL;
    *surface = (struct surface){arena, scene, .common = arena_own(arena, values_common(arena, api)),
                                .no_source = arena_own(arena, cJSON_CreateArray()),
                                .job_changes = arena_own(arena, cJSON_CreateArray())};
    list_callers(surface);
    for (enum api_verb verb = 0; verb < API_VERBS; verb++)
        if (api->calls[verb].method)
            surface_add_call(surface,
                             (struct surface_call){api_verbs[verb], verb,
                                                   .public = !api_sends(api, verb, "{token}")},
                             &api->calls[verb],
                             verb <= API_SUBMIT ? of_job
                                                : options_of(arena, document, &api->calls[verb]));
    JSON_EACH (path, api->tool ? NULL : json_get(document, "paths"))
        JSON_EACH (operation, cJSON_IsObject(path) && path->string ? path : NULL)
            add_listed(surface, document, path, operation);

    cJSON *lists = surface->job_changes;
    surface_deal(lists, surface->job_changes = arena_own(arena, cJSON_CreateArray()));
    return 0;
}

bool surface_touches_limit(const struct surface *surface, const cJSON *edits, enum limit limit)
{
    JSON_EACH (edit, edits) {
        const char *at = json_text(edit, "at", "");

        for (enum limit each = 0; each < LIMIT_COUNT; each++)
            STRINGS_EACH (field, surface->limit_fields[each])
                if ((limit == LIMIT_COUNT || limit == each) &&
                    (same_text(at, field) || (*at == '?' ? same_text(at + 1, path_name(field))
                                                         : path_is_within(field, at))))
                    return true;
    }
    return false;
}
