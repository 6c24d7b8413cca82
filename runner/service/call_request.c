#include "runner/base/pointer.h"
#include "runner/service/call.h"

#define URLENCODED "application/x-www-form-urlencoded"

struct filling {
    struct arena *arena;
    const struct plan *plan;
    struct call_values values;
};

/* A negative limit stands for none in any unit, so it stays as it is. */
static cJSON *in_unit(struct arena *arena, const cJSON *asked, const struct api_unit *unit)
{
    char *end = NULL;
    double number = cJSON_IsString(asked) ? strtod(asked->valuestring, &end) : asked->valuedouble;

    if (number <= 0 || (end && *end) || !(end || cJSON_IsNumber(asked)))
        return cJSON_Duplicate(asked, true);

    cJSON *scaled =
        cJSON_CreateNumber(unit->factor < 1 ? number / (1 / unit->factor) : number * unit->factor);
    return end ? cJSON_CreateString(value_text(arena, arena_own(arena, scaled))) : scaled;
}

/* The values to send for a limit. It may be asked for twice, or with false be left out. */
static cJSON *values_of_limit(const struct filling *filling, const struct api_unit *unit)
{
    struct arena *arena = filling->arena;
    const char *key = job_limits_fields[unit->limit].key;
    int64_t promised = filling->plan->limits.of[unit->limit];
    cJSON *values = arena_own(arena, cJSON_CreateArray());

    JSON_EACH (asked, filling->values.limits)
        if (same_text(asked->string, key) && !cJSON_IsFalse(asked))
            cJSON_AddItemToArray(values, in_unit(arena, asked, unit));
    if (!json_get(filling->values.limits, key) && promised != LIMIT_NONE)
        cJSON_AddItemToArray(
            values, in_unit(arena, arena_own(arena, cJSON_CreateNumber((double)promised)), unit));
    return values;
}

static void set_limit_variables(struct filling *filling)
{
    for (const struct api_unit *unit = api_units; unit->name; unit++) {
        struct strings texts = {0};

        JSON_EACH (value, values_of_limit(filling, unit))
            strings_add(filling->arena, &texts, value_text(filling->arena, value));
        variables_set_list(filling->arena, &filling->values.variables, unit->name, texts);
    }
}

static void add(cJSON *parent, const char *key, cJSON *value)
{
    if (cJSON_IsObject(parent))
        cJSON_AddItemToObject(parent, key, value);
    else
        cJSON_AddItemToArray(parent, value);
}

/* Adds it once for each value of its placeholders, so not at all if one has none. */
static void fill_into(const struct filling *filling, cJSON *parent, const char *key,
                      const cJSON *value)
{
    struct strings texts = {0};

    if (!cJSON_IsString(value)) {
        cJSON *copy = cJSON_Duplicate(value, false);

        JSON_EACH (child, value)
            fill_into(filling, copy, child->string, child);
        add(parent, key, copy);
        return;
    }
    for (const struct api_unit *unit = api_units; unit->name; unit++) {
        if (!same_text(value->valuestring, arena_format(filling->arena, "{%s}", unit->name)))
            continue;
        JSON_EACH (number, values_of_limit(filling, unit))
            add(parent, key, cJSON_Duplicate(number, true));
        return;
    }
    template_expand(filling->arena, filling->values.variables, value->valuestring, &texts);
    STRINGS_EACH (text, texts)
        add(parent, key, cJSON_CreateString(text));
}

/* What a service gave, such as a job's id, can never be more than one segment. */
static const char *fill_path(const struct filling *filling, const char *path)
{
    struct arena *arena = filling->arena;
    struct variables escaped = {0};
    struct strings paths = {0};

    for (const char *brace = path; (brace = strchr(brace, '{')); brace++) {
        const char *placeholder = arena_copy(arena, brace, strcspn(brace, "}") + 1);
        struct strings texts = {0};

        template_expand(arena, filling->values.variables, placeholder, &texts);
        for (size_t i = 0; i < texts.count; i++)
            texts.items[i] = http_escape(arena, texts.items[i]);
        variables_set_list(arena, &escaped, arena_copy(arena, brace + 1, strcspn(brace + 1, "}")),
                           texts);
    }
    template_expand(arena, escaped, path, &paths);
    return paths.count ? paths.items[0] : NULL;
}

static void fill_url(const struct filling *filling, const char *base, const char *path,
                     struct call_draft *draft)
{
    struct arena *arena = filling->arena;
    size_t kept = strlen(base);

    while (*path && kept > 0 && base[kept - 1] == '/')
        kept--;

    const char *url = *path == 'h' ? path : arena_format(arena, "%.*s%s", (int)kept, base, path);
    struct strings pairs = strings_split(arena, strchrnul(url, '?'), "?&");
    draft->url = fill_path(filling, arena_copy(arena, url, strcspn(url, "?")));
    if (!draft->url)
        draft->url = draft->unfilled = url;
    STRINGS_EACH (pair, pairs) {
        char *value =
            curl_easy_unescape(NULL, strchr(pair, '=') ? strchr(pair, '=') + 1 : "", 0, NULL);

        fill_into(filling, draft->query, arena_copy(arena, pair, strcspn(pair, "=")),
                  arena_own(arena, cJSON_CreateString(value)));
        curl_free(value);
    }
}

static void set_field(struct arena *arena, struct call_draft *draft, const char *at, cJSON *value)
{
    if (*at == '?' || *at == ':')
        pointer_set(arena, *at == '?' ? draft->query : draft->headers,
                    pointer_join(arena, "", at + 1), value);
    else
        pointer_set(arena, draft->body, at, value);
}

struct call_draft call_fill(struct arena *arena, const struct session *session,
                            const struct api_call *call, struct call_values values)
{
    const struct api *api = &session->target->api;
    struct filling filling = {arena, session->plan, values};
    struct call_draft draft = {.method = call->method,
                               .query = arena_own(arena, cJSON_CreateObject()),
                               .headers = arena_own(arena, cJSON_CreateObject()),
                               .is_form = call->form != NULL};
    cJSON *holder = arena_own(arena, cJSON_CreateArray());

    set_limit_variables(&filling);
    JSON_EACH (value, json_get(values.variant, "values"))
        variables_set(arena, &filling.values.variables, value->string, value_text(arena, value));
    fill_url(&filling, api->url ? api->url : "", call->path, &draft);
    JSON_EACH (header, api->headers)
        if (!cJSON_GetObjectItem(call->headers, header->string))
            fill_into(&filling, draft.headers, header->string, header);
    JSON_EACH (header, call->headers)
        fill_into(&filling, draft.headers, header->string, header);
    if (call->body || call->form)
        fill_into(&filling, holder, NULL, call->body ? call->body : call->form);
    draft.body = holder->child;
    JSON_EACH (value, json_get(values.variant, "set"))
        set_field(arena, &draft, value->string, cJSON_Duplicate(value, true));
    JSON_EACH (at, json_get(values.variant, "unset"))
        set_field(arena, &draft, value_text(arena, at), NULL);
    return draft;
}

static const char *encode_pairs(struct arena *arena, const cJSON *object)
{
    struct strings pairs = {0};

    JSON_EACH (member, object)
        strings_add(arena, &pairs,
                    arena_format(arena, "%s=%s", member->string,
                                 http_escape(arena, value_text(arena, member))));
    return strings_join(arena, pairs, "&");
}

/* A part is a text or a file. Any other value goes as its JSON. */
static const cJSON *as_parts(struct arena *arena, const cJSON *form)
{
    cJSON *parts = arena_own(arena, cJSON_CreateObject());

    JSON_EACH (field, form)
        cJSON_AddItemToObject(parts, field->string,
                              json_get(field, "fileName")
                                  ? cJSON_Duplicate(field, true)
                                  : cJSON_CreateString(value_text(arena, field)));
    return parts;
}

struct http_request call_write(struct arena *arena, const struct api *api,
                               const struct call_draft *draft, const cJSON *variant)
{
    const char *type = value_text(arena, cJSON_GetObjectItem(draft->headers, "Content-Type"));
    struct http_request request = {.method = draft->method,
                                   .url = draft->url,
                                   .body = json_text(variant, "raw", NULL),
                                   .ca_file = api->ca_file,
                                   .pad_to = json_integer(variant, "padTo", 0),
                                   .stalls = json_flag(variant, "stall", false)};

    if (draft->query->child)
        request.url = arena_format(arena, "%s?%s", draft->url, encode_pairs(arena, draft->query));
    JSON_EACH (header, draft->headers) {
        const char *value = value_text(arena, header);

        strings_add(
            arena, &request.headers,
            arena_format(arena, "%s: %.*s", header->string, (int)strcspn(value, "\r\n"), value));
    }
    if (!request.body && draft->is_form && !starts_with(type, URLENCODED) && !request.pad_to &&
        !request.stalls)
        request.form = as_parts(arena, draft->body);
    else if (!request.body && draft->body)
        request.body =
            draft->is_form ? encode_pairs(arena, draft->body) : value_text(arena, draft->body);
    else if (!request.body && draft->method[0] == 'P') /* so that it has a length */
        request.body = "";
    if (request.body && !*type)
        strings_add(arena, &request.headers,
                    draft->is_form                ? "Content-Type: multipart/form-data; boundary=x"
                    : cJSON_IsString(draft->body) ? "Content-Type: text/plain; charset=utf-8"
                                                  : "Content-Type: application/json");
    return request;
}
