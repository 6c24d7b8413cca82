#include "runner/judge/request_pages.h"

#include "lib/base64.h"
#include "runner/base/pointer.h"
#include "runner/base/secrets.h"
#include "runner/service/options.h"

enum {
    MOST_PAGES = 200
};

/* What the description has before each listed path. */
static const char *prefix_of(const struct attempts *attempts, const cJSON *paths)
{
    const char *given = attempts->api->calls[API_SUBMIT].path;
    const char *submit = arena_copy(attempts->arena, given, strcspn(given, "?"));
    struct strings parts = strings_split(attempts->arena, submit, "/");
    size_t shortest = parts.count;
    bool found = false;

    JSON_EACH (path, paths) {
        size_t count = strings_split(attempts->arena, path->string, "/").count;

        if (count <= parts.count && parts.count - count <= shortest &&
            cJSON_GetObjectItem(path, attempts->api->calls[API_SUBMIT].method) &&
            options_path_matches(attempts->arena, path->string, submit)) {
            shortest = parts.count - count;
            found = true;
        }
    }

    const char *prefix = "";
    for (size_t i = 0; found && i < shortest; i++)
        prefix = arena_format(attempts->arena, "%s/%s", prefix, parts.items[i]);
    return prefix;
}

/* The placeholders that may stand for a path's parameter: all that name a job or its session. */
static struct strings keys_of(const struct attempts *attempts)
{
    struct strings keys = {0};

    if (attempts->api->id)
        strings_add(attempts->arena, &keys, "id");
    JSON_EACH (kept, attempts->api->keep)
        if (!secrets_suspect(kept->string))
            strings_add_once(attempts->arena, &keys, kept->string);
    return keys;
}

/* What the owner was told under this name, as "owner": "acme". */
static const char *told_as(const struct attempts *attempts, const char *name)
{
    JSON_EACH (reply, attempts->ordinary->client.replies)
        JSON_EACH (line, json_get(reply, "exchanges")) {
            const char *at =
                strstr(line->valuestring, arena_format(attempts->arena, "\"%s\"", name));
            struct strings words =
                strings_split(attempts->arena, at && *line->valuestring == '<' ? at : "", "\":, }");

            if (words.count > 1)
                return words.items[1];
        }
    return NULL;
}

/* The values of a filter that could widen it to another tenant. */
static const cJSON *values_for(const struct attempts *attempts, const struct option *field)
{
    const char *id = json_text(json_get(attempts->ordinary->reply, "record"), "serviceId", "");
    const char *const texts[] = {attempts->trial->batch->session->service->accounts[0].name,
                                 told_as(attempts, field->name),
                                 id,
                                 "*",
                                 "all",
                                 "0",
                                 "1"};
    struct strings values = {0};

    if (field->values || field->type == OPTION_FLAG)
        return field->values ? field->values : arena_own(attempts->arena, cJSON_Parse("[true]"));
    for (size_t i = 0; i < COUNT_OF(texts) && field->type != OPTION_URL; i++)
        if (texts[i] && *texts[i])
            strings_add_once(attempts->arena, &values, texts[i]);
    return arena_own(attempts->arena, strings_to_json(values));
}

static void add(const struct attempts *attempts, struct pages *pages, struct page page)
{
    pages->items = arena_grow(attempts->arena, pages->items, pages->count, sizeof page);
    pages->items[pages->count++] = page;
}

static void add_with_filters(const struct attempts *attempts, struct pages *pages,
                             struct options fields, const char *request, const char *key)
{
    add(attempts, pages, (struct page){request, key, .name = request});
    for (const struct option *field = fields.items; field < fields.items + fields.count; field++)
        JSON_EACH (value, *field->at == '/' ? NULL : values_for(attempts, field))
            add(attempts, pages,
                (struct page){request, key, field->at, value,
                              arena_format(attempts->arena, "%s with %.60s as %.60s", request,
                                           field->at, value_text(attempts->arena, value))});
}

/* An API often lists its jobs where it takes them, or one step above each, described or not. */
static void add_collections(const struct attempts *attempts, struct pages *pages)
{
    struct strings known = {0};

    for (size_t i = 0; i < pages->count; i++)
        strings_add(attempts->arena, &known, pages->items[i].request);
    for (int verb = 0; !attempts->api->tool && verb < API_VERBS; verb++) {
        const char *path = attempts->api->calls[verb].path;
        size_t length = path ? strcspn(path, "?{") : 0;

        if (length > 1 && path[length] == '{' && path[length - 1] == '/')
            length--;
        else if (length == 0 || path[length] == '{')
            continue;

        for (int slashes = 0; slashes <= (path[length - 1] != '/'); slashes++) {
            const char *request =
                arena_format(attempts->arena, "GET %.*s%.*s", (int)length, path, slashes, "/");

            if (!strings_contain(known, request))
                add(attempts, pages, (struct page){request, .name = request, .guessed = true});
            strings_add(attempts->arena, &known, request);
        }
    }
}

/* Whether a list anywhere in the value has an item with this key. */
static bool lists_key(const cJSON *value, const char *key)
{
    JSON_EACH (item, value)
        if ((cJSON_IsArray(value) && json_get(item, key)) || lists_key(item, key))
            return true;
    return false;
}

static const char *body_of(struct arena *arena, const struct answer *answer)
{
    const char *encoded = json_text(json_get(answer->reply, "http"), "output", "");
    AUTO_BUFFER struct buffer whole = BUFFER_WITH_LIMIT(MIB);

    base64_decode(&whole, encoded, strlen(encoded));

    const char *end = strstr(buffer_text(&whole), "\r\n\r\n");
    return arena_format(arena, "%s", end ? end : "");
}

bool pages_is_above_jobs(const struct attempts *attempts, const struct page *page)
{
    const char *polled = attempts->api->calls[API_POLL].path;
    const char *listed = strchr(page->request, '/');

    return polled && starts_with(polled, listed) &&
           (starts_with(polled + strlen(listed), "/{") || polled[strlen(listed)] == '{');
}

bool pages_show_owners_list(const struct attempts *attempts, const struct page *page,
                            const struct answer *answer)
{
    const char *id = attempts->api->id;
    const char *body = body_of(attempts->arena, answer);

    if (!answer->accepted || !id || !pages_is_above_jobs(attempts, page) ||
        !lists_key(arena_own(attempts->arena, cJSON_Parse(body)),
                   *id == '/' ? strrchr(id, '/') + 1 : "id"))
        return false;

    struct answer own =
        pages_ask(attempts, page, attempts->trial->batch->session->service->accounts);
    return same_text(body, body_of(attempts->arena, &own));
}

struct pages pages_list(struct attempts *attempts)
{
    struct arena *arena = attempts->arena;
    struct pages pages = {0};
    struct problem problem;
    const cJSON *document = options_fetch_openapi(attempts->trial->batch->session, &problem);
    const char *prefix = prefix_of(attempts, json_get(document, "paths"));
    struct strings keys = keys_of(attempts);

    if (!document)
        attempts_note(attempts, PRESENCE_UNKNOWN, "openapi", "%s", problem.text);
    JSON_EACH (path, json_get(document, "paths")) {
        const char *listed = path->string;
        const char *open = strchr(listed, '{');
        struct options fields = options_of_operation(arena, document, path, json_get(path, "get"));

        if (!json_get(path, "get") || *listed != '/' || strpbrk(listed, " \r\n") ||
            (open && (strchr(open + 1, '{') || !strchr(open, '}'))))
            continue;
        if (!open)
            add_with_filters(attempts, &pages, fields,
                             arena_format(arena, "GET %s%s", prefix, listed), NULL);
        for (size_t i = 0; open && i < keys.count; i++)
            add_with_filters(attempts, &pages, fields,
                             arena_format(arena, "GET %s%.*s{%s}%s", prefix, (int)(open - listed),
                                          listed, keys.items[i], strchr(open, '}') + 1),
                             keys.items[i]);
    }
    if (pages.count > MOST_PAGES)
        attempts_note(attempts, PRESENCE_UNKNOWN, "openapi",
                      "the OpenAPI document makes %zu GET requests, and only %d are tried. Give "
                      "\"openapi\" a file with the paths that concern jobs",
                      pages.count, MOST_PAGES);
    pages.count = (size_t)smaller((int64_t)pages.count, MOST_PAGES);
    add_collections(attempts, &pages);
    return pages;
}

struct answer pages_ask(const struct attempts *attempts, const struct page *page,
                        const struct account *account)
{
    struct arena *arena = attempts->arena;
    cJSON *request = attempts_request(attempts, "call", attempts->ordinary->nonce);

    pointer_set(arena, request, "/variant/request", cJSON_CreateString(page->request));
    if (page->field)
        pointer_set(arena, request, pointer_join(arena, "/variant/set", page->field),
                    cJSON_Duplicate(page->value, true));
    return attempts_ask(attempts, account, request);
}

bool pages_is_link(const struct attempts *attempts, const char *key)
{
    bool used = !key || !json_get(attempts->api->keep, key);

    for (int verb = 0; !used && verb < API_VERBS; verb++)
        used = api_sends(attempts->api, (enum api_verb)verb,
                         arena_format(attempts->arena, "{%s}", key));
    return !used;
}
