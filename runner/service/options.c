#include "runner/service/options.h"

#include "lib/io.h"
#include "runner/base/pointer.h"
#include "runner/base/yaml.h"
#include "runner/service/mcp.h"
#include "runner/service/service.h"

#include <ctype.h>

enum {
    DEEPEST = 12,
    MOST_REFERENCES = 8,
    MOST_OPTIONS = 400,
    MOST_VISITS = 20000,
};

struct walk {
    struct arena *arena;
    const cJSON *document;
    struct options *options;
    int visits;
};

/* Where in the request a schema stands. */
struct place {
    const char *at, *name;
    bool required;
    const cJSON *with;
    const struct place *outer;
    const cJSON *schema;
    int depth;
};

const cJSON *schema_resolve(struct arena *arena, const cJSON *document, const cJSON *schema)
{
    for (int i = 0; i < MOST_REFERENCES && json_get(schema, "$ref"); i++) {
        const char *reference = json_text(schema, "$ref", "");

        schema = *reference == '#' ? pointer_first(arena, document, reference + 1) : NULL;
    }
    return schema;
}

static bool has_type(const cJSON *schema, const char *type)
{
    return same_text(json_text(schema, "type", ""), type) ||
           json_lists(json_get(schema, "type"), type);
}

static enum option_type type_of(const cJSON *schema, const struct place *place)
{
    if (json_get(schema, "enum"))
        return OPTION_CHOICE;
    if (has_type(schema, "boolean"))
        return OPTION_FLAG;
    if (has_type(schema, "integer") || has_type(schema, "number"))
        return OPTION_NUMBER;
    if (!has_type(schema, "string"))
        return OPTION_OTHER;
    if (text_is_like(json_text(schema, "format", ""), "ur[il]") ||
        text_is_like(place->name, "*@(url|uri|callback|webhook)?(s)"))
        return OPTION_URL;
    return text_is_like(place->name, "*file?([-_])@(name|path)?(s)") ||
                   text_is_like(place->at, "*@(file|attachment|upload|artifact)*/@(name|path)")
               ? OPTION_FILE_NAME
               : OPTION_TEXT;
}

cJSON *options_filler(const cJSON *schema)
{
    const cJSON *given = json_get(schema, "default") ? json_get(schema, "default")
                                                     : json_first(json_get(schema, "enum"));

    if (given)
        return cJSON_Duplicate(given, true);
    if (has_type(schema, "string"))
        return cJSON_CreateString("AAAA");
    if (has_type(schema, "array"))
        return cJSON_CreateArray();
    if (has_type(schema, "boolean"))
        return cJSON_CreateFalse();
    return has_type(schema, "object") ? cJSON_CreateObject() : cJSON_CreateNumber(1);
}

static void add_option(struct arena *arena, struct options *options, struct option option)
{
    options->items = arena_grow(arena, options->items, options->count, sizeof option);
    options->items[options->count++] = option;
}

static void add_leaf(struct walk *walk, const cJSON *schema, const struct place *place)
{
    struct options *options = walk->options;

    if (options->count == MOST_OPTIONS) {
        options->partial = true;
        return;
    }
    add_option(walk->arena, options,
               (struct option){place->at, place->name, type_of(schema, place), place->required,
                               schema, json_get(schema, "enum"), place->with});
}

static void visit(struct walk *walk, const cJSON *schema, struct place place);

static void visit_properties(struct walk *walk, const cJSON *schema, const struct place *place)
{
    const cJSON *properties = json_get(schema, "properties");
    cJSON *with = arena_own(walk->arena, place->with ? cJSON_Duplicate(place->with, true)
                                                     : cJSON_CreateObject());

    JSON_EACH (property, properties)
        if (*place->at && json_lists(json_get(schema, "required"), property->string))
            cJSON_AddItemToObject(
                with, pointer_join(walk->arena, place->at, property->string),
                options_filler(schema_resolve(walk->arena, walk->document, property)));
    JSON_EACH (property, properties)
        visit(walk, property,
              (struct place){
                  pointer_join(walk->arena, place->at, property->string), property->string,
                  place->required && json_lists(json_get(schema, "required"), property->string),
                  with, place, .depth = place->depth});
}

static void visit(struct walk *walk, const cJSON *schema, struct place place)
{
    static const char *const joiners[] = {"allOf", "anyOf", "oneOf"};
    bool joined = false;

    place.schema = schema = schema_resolve(walk->arena, walk->document, schema);
    for (const struct place *outer = place.outer; outer; outer = outer->outer)
        if (outer->schema == schema)
            return;
    if (!schema || ++place.depth > DEEPEST || ++walk->visits > MOST_VISITS) {
        walk->options->partial = true;
        return;
    }
    for (size_t i = 0; i < COUNT_OF(joiners); i++) {
        JSON_EACH (part, json_get(schema, joiners[i])) {
            struct place same = place;

            same.outer = &place;
            visit(walk, part, same);
            joined = true;
        }
    }
    if (json_get(schema, "properties"))
        visit_properties(walk, schema, &place);
    else if (json_get(schema, "items"))
        visit(walk, json_get(schema, "items"),
              (struct place){*place.at == '/' ? arena_format(walk->arena, "%s/0", place.at)
                                              : place.at,
                             place.name, place.required, place.with, &place, .depth = place.depth});
    else if (!joined && *place.at && !same_text(json_text(schema, "type", ""), "null"))
        add_leaf(walk, schema, &place);
}

void options_add_schema(struct arena *arena, const cJSON *document, const cJSON *schema,
                        struct options *options)
{
    if (schema)
        visit(&(struct walk){arena, document, options}, schema, (struct place){"", "", true});
}

static void add_parameter(struct walk *walk, const cJSON *given)
{
    const cJSON *parameter = schema_resolve(walk->arena, walk->document, given);
    const cJSON *schema = json_get(parameter, "schema") ? json_get(parameter, "schema") : parameter;
    const char *in = json_text(parameter, "in", "");
    const char *name = json_text(parameter, "name", "");
    const char *mark = same_text(in, "query") ? "?" : same_text(in, "header") ? ":" : "/";

    if (!text_is_like(in, "@(query|header|path|cookie|body|formData)") ||
        isupper((unsigned char)*in))
        walk->options->partial = true;
    else if (same_text(in, "body"))
        options_add_schema(walk->arena, walk->document, schema, walk->options);
    else if (*mark != '/' || same_text(in, "formData"))
        visit(walk, schema,
              (struct place){arena_format(walk->arena, "%s%s", mark, name), name,
                             json_flag(parameter, "required", false)});
}

struct options options_of_operation(struct arena *arena, const cJSON *document, const cJSON *path,
                                    const cJSON *operation)
{
    struct options options = {0};
    struct walk walk = {arena, document, &options};
    const cJSON *content =
        json_get(schema_resolve(arena, document, json_get(operation, "requestBody")), "content");
    const cJSON *media = json_get(content, "application/json")
                             ? json_get(content, "application/json")
                             : json_first(content);

    options_add_schema(arena, document, json_get(media, "schema"), &options);
    JSON_EACH (parameter, json_get(path, "parameters"))
        add_parameter(&walk, parameter);
    JSON_EACH (parameter, json_get(operation, "parameters"))
        add_parameter(&walk, parameter);
    return options;
}

bool options_path_matches(struct arena *arena, const char *listed, const char *called)
{
    struct strings theirs = strings_split(arena, listed, "/");
    struct strings ours =
        strings_split(arena, arena_copy(arena, called, strcspn(called, "?")), "/");

    for (size_t i = 1; i <= theirs.count && i <= ours.count; i++)
        if (theirs.items[theirs.count - i][0] != '{' &&
            !same_text(theirs.items[theirs.count - i], ours.items[ours.count - i]))
            return false;
    return (theirs.count > 0) == (ours.count > 0);
}

const cJSON *options_fetch_openapi(struct session *session, struct problem *problem)
{
    const struct api *api = &session->target->api;
    struct exchange exchange = {0};
    const cJSON *document = NULL;

    if (api->document || !api->openapi)
        return api->document ? api->document : arena_own(session->arena, cJSON_CreateObject());
    if (service_start(session, problem) < 0)
        return NULL;
    service_ask(session, "GET", api->openapi, session->service->accounts, &exchange);
    if (exchange.status == 200 && !exchange.fault[0])
        document = yaml_read(session->arena, api->openapi, &exchange.body, problem);
    else
        problem_set(problem, -ENOENT,
                    "\"openapi\" (%s) is no file, and the service answers it with %s", api->openapi,
                    exchange.fault[0] ? exchange.fault
                                      : arena_format(session->arena, "HTTP %ld", exchange.status));
    http_release(&exchange);
    return document;
}

/* Of two paths that match, the one with more written out is meant. */
static const cJSON *path_of_call(struct arena *arena, const cJSON *document,
                                 const struct api_call *call)
{
    const cJSON *best = NULL;
    int64_t best_score = INT64_MIN;

    JSON_EACH (path, call->method ? json_get(document, "paths") : NULL) {
        int64_t score = (int64_t)strcspn(path->string, "{") -
                        1000 * llabs((int64_t)strings_split(arena, path->string, "/").count -
                                     (int64_t)strings_split(arena, call->path, "/").count);

        if (cJSON_GetObjectItem(path, call->method) && score > best_score &&
            options_path_matches(arena, path->string, call->path)) {
            best = path;
            best_score = score;
        }
    }
    return best;
}

static int learn_from_openapi(struct session *session, struct options *options,
                              struct problem *problem)
{
    struct arena *arena = session->arena;
    const cJSON *document = options_fetch_openapi(session, problem);

    for (enum api_verb verb = API_BEFORE; document && verb <= API_SUBMIT; verb++) {
        const struct api_call *call = &session->target->api.calls[verb];
        const cJSON *path = path_of_call(arena, document, call);

        if (!path && verb == API_SUBMIT)
            return problem_set(problem, -ENOENT, "the OpenAPI document has no %s %s", call->method,
                               call->path);

        struct options own = path ? options_of_operation(arena, document, path,
                                                         cJSON_GetObjectItem(path, call->method))
                                  : (struct options){0};
        options->partial = options->partial || own.partial;
        for (size_t i = 0; i < own.count; i++) {
            own.items[i].of_session = verb == API_BEFORE;
            add_option(arena, options, own.items[i]);
        }
    }
    return document ? 0 : -EINVAL;
}

static int learn_from_tool(struct session *session, struct options *options,
                           struct problem *problem)
{
    const cJSON *tools = mcp_list_tools(session, problem);

    JSON_EACH (tool, tools) {
        if (!same_text(json_text(tool, "name", ""), session->target->api.tool))
            continue;
        options_add_schema(session->arena, json_get(tool, "inputSchema"),
                           json_get(tool, "inputSchema"), options);
        return 0;
    }
    return tools ? problem_set(problem, -ENOENT, "the server lists no tool %s",
                               session->target->api.tool)
                 : -EINVAL;
}

int options_learn(struct session *session, struct options *options, struct problem *problem)
{
    const struct api *api = &session->target->api;
    struct options learnt = {0};

    int result = api->tool      ? learn_from_tool(session, &learnt, problem)
                 : api->openapi ? learn_from_openapi(session, &learnt, problem)
                                : 0;
    *options = (struct options){.partial = learnt.partial};
    for (size_t i = 0; i < learnt.count; i++)
        if (!json_get(api->options, learnt.items[i].at))
            add_option(session->arena, options, learnt.items[i]);
    JSON_EACH (given, api->options) {
        struct option option = {given->string, path_name(given->string), OPTION_CHOICE,
                                .values = given};

        for (size_t i = 0; i < learnt.count; i++)
            if (same_text(learnt.items[i].at, option.at))
                option.of_session = learnt.items[i].of_session;
        add_option(session->arena, options, option);
    }
    return result;
}
