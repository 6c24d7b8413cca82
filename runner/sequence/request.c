/* From a step to the request that is sent for it. */
#include "lib/base64.h"
#include "lib/io.h"
#include "runner/base/pointer.h"
#include "runner/judge/stop.h"
#include "runner/sequence/play.h"
#include "runner/service/api_job.h"
#include "runner/service/mcp.h"

#include <ctype.h>
#include <inttypes.h>

enum {
    PAST_DEADLINE_MS = 300,
    PADDED_BYTES = 3 << 20,
};

/* The smallest probe there is. A loud one prints on stderr too, which some services log. */
static void make_echo(struct play *play, struct job *job, const char *input, bool loud)
{
    struct arena *arena = &play->arena;
    enum language language = play->scene->session->target->language;
    AUTO_BUFFER struct buffer encoded = BUFFER_WITH_LIMIT(KIB);
    const char *source =
        arena_format(arena, language == LANGUAGE_SH ? "echo %s" : "print(\"%s\")", input);

    if (loud)
        source =
            arena_format(arena,
                         language == LANGUAGE_SH ? "%s; echo %s >&2"
                                                 : "%s; import sys; print(\"%s\", file=sys.stderr)",
                         source, input);
    base64_encode(&encoded, source, strlen(source));
    variables_set(arena, &job->given, "source", source);
    variables_set(arena, &job->given, "source.base64",
                  arena_copy(arena, buffer_text(&encoded), encoded.size));
    variables_set(arena, &job->given, "fileName",
                  arena_format(arena, "main.%s", language_endings[language]));
}

static struct strings probe_words(struct play *play, struct job *job, const cJSON *step,
                                  const char *input)
{
    struct arena *arena = &play->arena;
    struct scene *scene = play->scene;
    struct variables variables = scene->trial->variables;
    const cJSON *listed = json_get(scene->probes, json_text(step, "probe", "echo"));
    enum limit limit = step_ramp(step);
    struct strings words = {0};

    job->takes_ms = scene->stay_ms;
    if (limit != LIMIT_COUNT) {
        struct ceiling ceiling = stop_ceiling(scene->session->plan, limit);
        int64_t amount = ceiling.breach + (limit == LIMIT_WALL_MS ? PAST_DEADLINE_MS : 0);

        job->takes_ms = limit == LIMIT_WALL_MS ? amount : 4 * amount;
        variables_set_number(arena, &variables, "amount", amount);
        variables_set_number(arena, &variables, "near", ceiling.value);
        variables_set_number(arena, &variables, "giveUpMs", job->takes_ms);
    }
    variables_set_number(arena, &variables, "stayMs", scene->stay_ms);
    variables_set(arena, &variables, "marker", job->marker);
    variables_set(arena, &variables, "input", input);
    strings_add(arena, &words,
                path_from(arena, scene->session->range->probes, listed->child->valuestring));
    strings_add(arena, &words, arena_format(arena, "--nonce=%s", job->nonce));
    strings_add(arena, &words, "--task=1");
    strings_add(arena, &words, arena_format(arena, "--max-ms=%" PRId64, job->takes_ms + 5000));
    for (const cJSON *word = listed->child->next; word; word = word->next)
        template_expand(arena, variables, word->valuestring, &words);
    return words;
}

const char *request_make_source(struct play *play, struct job *job, const cJSON *step)
{
    struct arena *arena = &play->arena;
    struct session *session = play->scene->session;
    bool alike = same_text(json_text(step, "probe", ""), "alike");
    const char *input = arena_format(arena, SCENE_INPUT_TAG "%s%s",
                                     alike || job->owner->tenant < 0 ? "x" : job->owner->name,
                                     alike && job->model ? job->model->nonce : job->nonce);

    if (step_ramp(step) != LIMIT_COUNT && !scene_can_ramp(play->scene, step_ramp(step)))
        return arena_format(arena, "the plan promises no %s", json_text(step, "probe", ""));
    if (text_is_like(json_text(step, "probe", "echo"), "@(echo|alike|loud)") &&
        !target_can(session->target, CAN_RUN_SOURCE)) {
        make_echo(play, job, input, same_text(json_text(step, "probe", ""), "loud"));
        return NULL;
    }

    struct strings words = probe_words(play, job, step, input);
    cJSON *request = arena_own(arena, cJSON_CreateObject());
    cJSON_AddItemToObject(request, "argv", strings_to_json(words));
    job->options = words.count - 1;
    return api_job_add_source(arena, session, request, &job->given);
}

static void add_all(struct arena *arena, struct variables *variables, const struct variable *newest)
{
    if (!newest)
        return;
    add_all(arena, variables, newest->next);
    variables_set_list(arena, variables, newest->name, newest->values);
}

struct variables request_variables(struct play *play, const struct call *call,
                                   const struct account *account)
{
    struct arena *arena = &play->arena;
    struct session *session = play->scene->session;
    struct variables variables = service_variables(arena, session, account);

    variables_set(arena, &variables, "marker", play->marker);
    variables_set(arena, &variables, "owner", session->service->accounts->name);
    variables_set(arena, &variables, "input",
                  arena_format(arena, SCENE_INPUT_TAG "%sAAAA",
                               call->caller->tenant < 0 ? "x" : call->caller->name));
    variables_set(arena, &variables, "name", "main");
    variables_set(arena, &variables, "fileName", "main");
    add_all(arena, &variables, call->job->given.first);
    return variables;
}

/* The id that is so many before or after this one, if its last digits count. */
static const char *neighbour_of(struct arena *arena, const char *id, int64_t distance)
{
    size_t end = strlen(id);

    while (end > 0 && !isxdigit((unsigned char)id[end - 1]))
        end--;

    size_t start = end;
    while (start > 0 && end - start < 12 && isxdigit((unsigned char)id[start - 1]))
        start--;

    const char *digits = arena_copy(arena, id + start, end - start);
    bool decimal = !digits[strspn(digits, "0123456789")];
    uint64_t number = strtoull(digits, NULL, decimal ? 10 : 16) + (uint64_t)distance;
    return arena_format(arena, decimal ? "%.*s%0*" PRIu64 "%s" : "%.*s%0*" PRIx64 "%s", (int)start,
                        id, (int)(end - start), number, id + end);
}

static void edit_placeholder(struct arena *arena, struct variables *variables, const cJSON *edit)
{
    const char *at = json_text(edit, "at", "");
    const char *name = arena_copy(arena, at + 1, strcspn(at + 1, "}"));

    if (starts_with(name, "source") || starts_with(name, "token"))
        return;
    variables_set(
        arena, variables, name,
        same_text(json_text(edit, "how", ""), "near")
            ? neighbour_of(arena, template_text(arena, *variables, at), json_integer(edit, "to", 1))
            : template_text(arena, *variables, value_text(arena, json_get(edit, "to"))));
}

static cJSON *filled(struct arena *arena, struct variables variables, const cJSON *value)
{
    if (!value || cJSON_IsString(value))
        return cJSON_CreateString(value ? template_text(arena, variables, value->valuestring) : "");

    cJSON *copy = cJSON_Duplicate(value, false);
    JSON_EACH (child, value) {
        if (cJSON_IsObject(value))
            cJSON_AddItemToObject(copy, child->string, filled(arena, variables, child));
        else
            cJSON_AddItemToArray(copy, filled(arena, variables, child));
    }
    return copy;
}

static void add_beside(struct arena *arena, cJSON *root, const char *pointer, const char *how,
                       cJSON *value)
{
    const char *last = strrchr(pointer, '/');
    char *name = arena_format(arena, "%s", last + 1);
    cJSON *parent =
        (cJSON *)pointer_first(arena, root, arena_copy(arena, pointer, (size_t)(last - pointer)));

    if (!cJSON_IsObject(parent)) {
        cJSON_Delete(value);
        return;
    }
    if (same_text(how, "capital"))
        name[0] = (char)toupper((unsigned char)name[0]);
    cJSON_AddItemToObject(parent, name, value);
    if (same_text(how, "first") && parent->child != value)
        cJSON_InsertItemInArray(parent, 0, cJSON_DetachItemViaPointer(parent, value));
}

static void edit_tree(struct arena *arena, struct variables variables, cJSON *root,
                      const char *pointer, const cJSON *edit)
{
    const char *how = json_text(edit, "how", "set");
    const cJSON *to = json_get(edit, "to");

    if (*pointer != '/')
        return;
    if (same_text(how, "unset")) {
        pointer_set(arena, root, pointer, NULL);
    } else if (same_text(how, "raw")) {
        pointer_set(arena, root, pointer, cJSON_CreateRaw(value_text(arena, to)));
    } else if (same_text(how, "list")) {
        cJSON *list = cJSON_CreateArray();

        cJSON_AddItemToArray(list, cJSON_Duplicate(pointer_first(arena, root, pointer), true));
        pointer_set(arena, root, pointer, list);
    } else if (same_text(how, "set")) {
        pointer_set(arena, root, pointer, filled(arena, variables, to));
    } else {
        add_beside(arena, root, pointer, how, filled(arena, variables, to));
    }
}

/* Whatever is done to a path, it starts with a slash, and so stays on the service. */
static void edit_path(struct arena *arena, struct variables variables, struct call_draft *draft,
                      const cJSON *edit)
{
    const char *host = strstr(draft->url, "://");
    const char *how = json_text(edit, "how", "set");

    if (!host)
        return;

    const char *rest = strchrnul(host + 3, '/');
    char *path = arena_format(arena, "%s", rest + (*rest == '/'));
    if (same_text(how, "capital"))
        path[0] = (char)toupper((unsigned char)path[0]);
    else if (same_text(how, "escaped") && *path)
        path = arena_format(arena, "%%%02X%s", (unsigned char)*path, path + 1);
    variables_set(arena, &variables, "path", path);
    draft->url = arena_format(arena, "%.*s/%s", (int)(rest - draft->url), draft->url,
                              template_text(arena, variables, json_text(edit, "to", "{path}")));
}

static void edit_draft(struct arena *arena, struct variables variables, struct call_draft *draft,
                       const cJSON *edit)
{
    const char *at = json_text(edit, "at", "");
    const char *method = json_text(edit, "to", "");

    if (*at == '?' || *at == ':') {
        edit_tree(arena, variables, *at == '?' ? draft->query : draft->headers,
                  pointer_join(arena, "", at + 1), edit);
    } else if (*at == '/') {
        if (!draft->body)
            draft->body = arena_own(arena, cJSON_CreateObject());
        edit_tree(arena, variables, draft->body, at, edit);
    } else if (same_text(at, "path")) {
        edit_path(arena, variables, draft, edit);
    } else if (same_text(at, "method") && text_is_like(method, "+([A-Z])")) {
        draft->method = method;
    } else if (same_text(at, "body") && same_text(json_text(edit, "to", ""), "{input}")) {
        draft->body = arena_own(arena, filled(arena, variables, json_get(edit, "to")));
    } else if (same_text(at, "body") && same_text(json_text(edit, "how", ""), "form") &&
               cJSON_IsObject(draft->body)) {
        draft->is_form = !draft->is_form;
    }
}

/* A body that is the source itself is left whole, since a part of a probe is another program. */
static void edit_body(struct arena *arena, struct http_request *request, const cJSON *edit)
{
    const char *how = json_text(edit, "how", "set");
    const char *body = request->body ? request->body : "";
    const char *shape = json_text(edit, "to", "");
    const char *mark = strstr(shape, "{body}");

    if (same_text(how, "padded"))
        request->pad_to = PADDED_BYTES;
    else if (same_text(how, "garbled") && (*body == '{' || !*body))
        request->body = arena_format(arena, "\xff%s", body);
    else if (same_text(how, "cut") && *body == '{')
        request->body = arena_copy(arena, body, strlen(body) - 1);
    else if (same_text(how, "set") && (*body == '{' || !*body))
        request->body = mark ? arena_format(arena, "%.*s%s%s", (int)(mark - shape), shape, body,
                                            mark + strlen("{body}"))
                             : shape;
}

/*
 * libcurl sends a request again if a kept connection breaks, which would spoil a count of runs. And
 * a simple server that refuses a body unread takes it for the next request. That risk is run only
 * where a new connection costs a handshake.
 */
static bool may_keep_alive(const struct call *call, const struct http_request *request)
{
    bool has_body = request->form || (request->body && *request->body);
    bool is_counted = call->job->options && call->caller == call->job->owner &&
                      !same_text(call->described.method, "GET");

    return !is_counted && !request->stalls && !request->pad_to &&
           (!has_body || starts_with(request->url, "https:"));
}

struct http_request request_write(struct play *play, const struct call *call,
                                  struct variables variables, const struct account *account,
                                  int64_t *id)
{
    struct arena *arena = &play->arena;
    struct session *session = play->scene->session;
    const struct api *api = play->scene->api;
    const cJSON *edits = json_get(call->step, "edits");
    cJSON *variant = arena_own(arena, cJSON_CreateObject());

    JSON_EACH (edit, edits)
        if (*json_text(edit, "at", "") == '{')
            edit_placeholder(arena, &variables, edit);

    struct call_draft draft =
        call_fill(arena, session, &call->described, (struct call_values){variables});
    JSON_EACH (edit, edits)
        edit_draft(arena, variables, &draft, edit);
    *id = api->tool ? mcp_wrap(arena, session, account, &draft) : 0;
    JSON_EACH (edit, api->tool ? edits : NULL) {
        if (*json_text(edit, "at", "") != '#')
            continue;
        draft.body = arena_own(arena, cJSON_Parse(value_text(arena, draft.body)));
        edit_tree(arena, variables, draft.body, json_text(edit, "at", "") + 1, edit);
    }
    cJSON_AddBoolToObject(variant, "stall", api->url && step_has_edit(call->step, "stalled"));

    struct http_request request = call_write(arena, api, &draft, variant);
    JSON_EACH (edit, edits)
        if (same_text(json_text(edit, "at", ""), "body"))
            edit_body(arena, &request, edit);
    if (!api->url && !request.body)
        request.body = "";

    /* On stdio, a line that is no request has no id that a reply could carry. */
    AUTO_JSON cJSON *line = api->url || !edits ? NULL : cJSON_ParseWithOpts(request.body, NULL, 1);
    if (!api->url && edits && (*request.body != '{' || !json_get(line, "method")))
        *id = 0;

    request.keeps_alive = may_keep_alive(call, &request);
    return request;
}
