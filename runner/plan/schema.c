#include "runner/plan/schema.h"

#include "runner/plan/target.h"

struct writer {
    struct arena *arena;
    const cJSON *descriptions; /* by the key's path, such as "limits.memoryMb" */
};

static void describe_object(const struct writer *writer, const struct field *fields,
                            const char *prefix, cJSON *schema);

static void add_type(cJSON *schema, const char *type, bool nullable)
{
    cJSON_AddItemToObject(schema, "type",
                          nullable ? cJSON_CreateStringArray((const char *[]){type, "null"}, 2)
                                   : cJSON_CreateString(type));
}

static void describe_value(const struct writer *writer, const struct field *field, const char *path,
                           bool nullable, cJSON *schema)
{
    static const char *const types[] = {[FIELD_FLAG] = "boolean",
                                        [FIELD_INTEGER] = "integer",
                                        [FIELD_TEXT] = "string",
                                        [FIELD_OBJECT] = "object"};

    if (field->type != FIELD_ANY)
        add_type(schema, types[field->type], nullable);
    if (field->type == FIELD_INTEGER) {
        cJSON_AddNumberToObject(schema, "minimum", (double)field->least);
        cJSON_AddNumberToObject(schema, "maximum", (double)field->most);
    }
    if (field->type == FIELD_TEXT && !field->list && field->least > 0)
        cJSON_AddStringToObject(schema, "pattern", "\\S");
    if (field->choices) {
        cJSON *choices = cJSON_AddArrayToObject(schema, "enum");

        for (const char *const *choice = field->choices; *choice; choice++)
            cJSON_AddItemToArray(choices, cJSON_CreateString(*choice));
        if (nullable)
            cJSON_AddItemToArray(choices, cJSON_CreateNull());
    }
    if (field->fields)
        describe_object(writer, field->fields, arena_format(writer->arena, "%s.", path), schema);
}

static void describe_field(const struct writer *writer, const struct field *field, const char *path,
                           cJSON *schema)
{
    if (json_text(writer->descriptions, path, NULL))
        cJSON_AddStringToObject(schema, "description", json_text(writer->descriptions, path, ""));
    if (!field->list && !field->map) {
        describe_value(writer, field, path, field->nullable, schema);
        return;
    }
    add_type(schema, field->list ? "array" : "object", field->nullable);
    if (field->type != FIELD_INTEGER && field->least > 0)
        cJSON_AddNumberToObject(schema, field->list ? "minItems" : "minProperties", 1);
    describe_value(writer, field, path, false,
                   cJSON_AddObjectToObject(schema, field->list ? "items" : "additionalProperties"));
}

static void describe_object(const struct writer *writer, const struct field *fields,
                            const char *prefix, cJSON *schema)
{
    cJSON *properties = cJSON_AddObjectToObject(schema, "properties");
    struct strings required = {0};

    for (const struct field *field = fields; field->key; field++) {
        describe_field(writer, field, arena_format(writer->arena, "%s%s", prefix, field->key),
                       cJSON_AddObjectToObject(properties, field->key));
        if (field->required)
            strings_add(writer->arena, &required, field->key);
    }
    if (required.count)
        cJSON_AddItemToObject(schema, "required", strings_to_json(required));
    cJSON_AddFalseToObject(schema, "additionalProperties");
}

int schema_write(struct arena *arena, const struct installation *installation, const char *kind,
                 struct buffer *out, struct problem *problem)
{
    const char *path = path_from(arena, installation->share, "schemas/descriptions.json");
    cJSON *schema = arena_own(arena, cJSON_CreateObject());
    struct document texts;

    if (!same_text(kind, "plan") && !same_text(kind, "target") && !same_text(kind, "check"))
        return problem_set(problem, -EINVAL,
                           "there is a schema for plan, target and check, not \"%.60s\"", kind);

    int result = path_load_document(arena, path, NULL, &texts, problem);
    if (result < 0)
        return result;
    cJSON_AddStringToObject(schema, "$schema", "http://json-schema.org/draft-07/schema#");
    cJSON_AddStringToObject(schema, "title", arena_format(arena, "A Sandproof %s", kind));
    add_type(schema, "object", false);
    describe_object(&(struct writer){arena, json_get(texts.root, kind)},
                    same_text(kind, "plan")    ? plan_fields()
                    : same_text(kind, "check") ? check_fields
                                               : target_fields,
                    "", schema);
    result = json_append(out, schema, true);
    return result < 0 ? problem_system(problem, result, "cannot write the schema") : 0;
}
