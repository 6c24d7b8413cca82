/*
 * Finds what a draft cannot read in an OpenAPI document: a value of the wrong type, a misspelt key
 * or word, a reference to nothing. Real documents often have such faults in parts that do not
 * matter here, so each is only named, by its JSON Pointer.
 */
#include "runner/base/pointer.h"
#include "runner/service/draft.h"

enum {
    DEEPEST = 64
};

struct search {
    struct arena *arena;
    const cJSON *document;
    struct strings followed, faults;
    int depth;
};

/* One kind of object: its own keys, and the objects in it. */
struct shape {
    const struct field *fields;
    const struct part {
        const char *key;
        const struct shape *shape;
        bool each; /* the key holds a list or a map of them */
    } * parts;
    void (*check)(struct search *search, const char *at, const cJSON *object);
};

#define FIELDS(...) ((const struct field[]){__VA_ARGS__, {"$ref", FIELD_TEXT}, {0}})
#define PARTS(...) ((const struct part[]){__VA_ARGS__, {0}})
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

static void note(struct search *search, const char *at, const char *cause)
{
    strings_add_once(search->arena, &search->faults,
                     arena_format(search->arena, "#%.200s: %s", at, cause));
}

static bool fits(struct search *search, const char *at, const cJSON *object,
                 const struct field *fields)
{
    const struct document place = {.name = arena_format(search->arena, "#%.200s", at)};
    struct problem problem;

    if (document_check_part(&place, object, fields, &problem) == 0)
        return true;
    strings_add_once(search->arena, &search->faults,
                     arena_format(search->arena, "%s", problem.text));
    return false;
}

/* A parameter of Swagger 2 has these keys itself. */
static void check_type(struct search *search, const char *at, const cJSON *schema)
{
    const cJSON *type = json_get(schema, "type");
    bool counts = cJSON_IsString(type) && text_is_like(type->valuestring, "@(integer|number)");

    fits(search, at, schema,
         FIELDS({"type", FIELD_TEXT, .list = cJSON_IsArray(type),
                 .choices = WORDS("string", "integer", "number", "boolean", "object", "array",
                                  "null", "file")},
                {"enum", FIELD_ANY, .list = true}, {"format", FIELD_TEXT},
                {"description", FIELD_TEXT}, {"default", counts ? FIELD_INTEGER : FIELD_ANY},
                {"maximum", FIELD_INTEGER}, {"minimum", FIELD_ANY}));
}

static void check_parameter(struct search *search, const char *at, const cJSON *parameter)
{
    check_type(search, at, parameter);
    if (same_text(json_text(parameter, "in", ""), "cookie") &&
        json_flag(parameter, "required", false))
        note(search, at, "a draft sends no cookie; add it under \"headers\"");
}

static void check_scheme(struct search *search, const char *at, const cJSON *scheme)
{
    if (same_text(json_text(scheme, "type", ""), "apiKey") &&
        fits(search, at, scheme,
             FIELDS({"name", FIELD_TEXT, .required = true, .unpadded = true, .least = 1},
                    {"in", FIELD_TEXT, .required = true,
                     .choices = WORDS("header", "query", "cookie")})) &&
        !same_text(json_text(scheme, "in", ""), "header"))
        note(search, at, "a draft sends a key only in a header; put {token} where this one goes");
}

static const struct shape schema_shape = {
    FIELDS({"properties", FIELD_ANY, .map = true}, {"required", FIELD_TEXT, .list = true},
           {"items", FIELD_ANY}, {"allOf", FIELD_ANY, .list = true},
           {"anyOf", FIELD_ANY, .list = true}, {"oneOf", FIELD_ANY, .list = true}),
    PARTS({"properties", &schema_shape, true}, {"items", &schema_shape},
          {"allOf", &schema_shape, true}, {"anyOf", &schema_shape, true},
          {"oneOf", &schema_shape, true}),
    check_type};

static const struct shape parameter_shape = {
    FIELDS({"name", FIELD_TEXT, .required = true, .unpadded = true, .least = 1},
           {"in", FIELD_TEXT, .required = true,
            .choices = WORDS("query", "header", "path", "cookie", "body", "formData")},
           {"required", FIELD_FLAG}, {"schema", FIELD_ANY}),
    PARTS({"schema", &schema_shape}), check_parameter};

static const struct shape media_shape = {FIELDS({"schema", FIELD_ANY}),
                                         PARTS({"schema", &schema_shape})};

/* A request's body, or a reply. */
static const struct shape message_shape = {
    FIELDS({"content", FIELD_ANY, .map = true}, {"schema", FIELD_ANY}),
    PARTS({"content", &media_shape, true}, {"schema", &schema_shape})};

static const struct shape operation_shape = {
    FIELDS({"summary", FIELD_TEXT}, {"parameters", FIELD_ANY, .list = true},
           {"requestBody", FIELD_ANY}, {"responses", FIELD_ANY, .map = true}),
    PARTS({"parameters", &parameter_shape, true}, {"requestBody", &message_shape},
          {"responses", &message_shape, true})};

static const struct shape path_shape = {
    FIELDS({"parameters", FIELD_ANY, .list = true}, {"post", FIELD_ANY}, {"get", FIELD_ANY},
           {"delete", FIELD_ANY}),
    PARTS({"parameters", &parameter_shape, true}, {"post", &operation_shape},
          {"get", &operation_shape}, {"delete", &operation_shape})};

static const struct shape scheme_shape = {
    FIELDS({"type", FIELD_TEXT, .required = true,
            .choices = WORDS("apiKey", "http", "basic", "oauth2", "openIdConnect", "mutualTLS")},
           {"scheme", FIELD_TEXT, .unpadded = true}),
    .check = check_scheme};

static const struct shape components_shape = {FIELDS({"securitySchemes", FIELD_ANY, .map = true}),
                                              PARTS({"securitySchemes", &scheme_shape, true})};

static const struct shape server_shape = {FIELDS({"url", FIELD_TEXT, .required = true})};

static const struct shape root_shape = {
    FIELDS({"paths", FIELD_ANY, .map = true}, {"servers", FIELD_ANY, .list = true},
           {"basePath", FIELD_TEXT}, {"components", FIELD_ANY}, {"security", FIELD_ANY},
           {"securityDefinitions", FIELD_ANY, .map = true}),
    PARTS({"servers", &server_shape, true}, {"components", &components_shape},
          {"securityDefinitions", &scheme_shape, true})};

static void visit(struct search *search, const char *at, const cJSON *object,
                  const struct shape *shape);

static void follow(struct search *search, const char *at, const char *reference,
                   const struct shape *shape)
{
    const cJSON *object =
        *reference == '#' ? pointer_first(search->arena, search->document, reference + 1) : NULL;

    if (shape == &path_shape) {
        note(search, at, "a draft does not follow the \"$ref\" of a path");
    } else if (!object) {
        note(search, at,
             arena_format(search->arena, "\"$ref\" names \"%.100s\", which is not in this file",
                          reference));
    } else if (!strings_contain(search->followed, reference)) {
        strings_add(search->arena, &search->followed, reference);
        visit(search, reference + 1, object, shape);
    }
}

static void visit_parts(struct search *search, const char *at, const cJSON *object,
                        const struct part *part)
{
    const cJSON *inner = json_get(object, part->key);
    const char *inner_at = pointer_join(search->arena, at, part->key);

    if (inner && !part->each && !cJSON_IsNull(inner))
        visit(search, inner_at, inner, part->shape);
    JSON_EACH (item, part->each ? inner : NULL)
        if (!item->string || !starts_with(item->string, "x-"))
            visit(search, pointer_into(search->arena, inner_at, inner, item), item, part->shape);
}

static void visit(struct search *search, const char *at, const cJSON *object,
                  const struct shape *shape)
{
    const char *reference = json_text(object, "$ref", NULL);

    if (search->depth == DEEPEST || (shape == &schema_shape && cJSON_IsBool(object)))
        return;
    search->depth++;
    if (reference) {
        follow(search, at, reference, shape);
    } else {
        fits(search, at, object, shape->fields);
        if (shape->check && cJSON_IsObject(object))
            shape->check(search, at, object);
        for (const struct part *part = shape->parts; part && part->key; part++)
            visit_parts(search, at, object, part);
    }
    search->depth--;
}

struct strings draft_find_faults(const struct draft *draft, const char *submit)
{
    struct search search = {draft->arena, draft->document};

    visit(&search, "", draft->document, &root_shape);
    for (int beside = 1; beside >= 0; beside--)
        JSON_EACH (path, json_get(draft->document, "paths"))
            if (path->string && !starts_with(path->string, "x-") &&
                starts_with(path->string, submit) == beside)
                visit(&search, pointer_join(draft->arena, "/paths", path->string), path,
                      &path_shape);
    return search.faults;
}
