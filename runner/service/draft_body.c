/* Guesses what goes in each field of a request, and which tool of an MCP server runs code. */
#include "runner/base/pointer.h"
#include "runner/service/draft.h"

static const char *describe(struct arena *arena, const struct option *field)
{
    return arena_format(arena, "%s %s", field->name, json_text(field->schema, "description", ""));
}

/* A command line holds too little for a pack, so a tool that also has an input gets it there. */
const struct option *draft_find_source(struct options fields)
{
    static const char *const names[] = {
        "*@(code|source|script|program|snippet)?([-_])?(code|b64|base64|text)",
        "@(content|src|stdin|input)", "@(command|cmd)"};

    for (size_t name = 0; name < COUNT_OF(names); name++)
        for (const struct option *field = fields.items; field < fields.items + fields.count;
             field++)
            if (field->type == OPTION_TEXT && field->at[0] == '/' &&
                text_is_like(field->name, names[name]))
                return field;
    return NULL;
}

/* With no unit in its name or description, a field's own figures may tell. */
static const char *limit_placeholder(struct arena *arena, const struct option *field)
{
    const char *words = describe(arena, field);
    int64_t usual =
        json_integer(field->schema, "default", json_integer(field->schema, "maximum", 0));
    bool in_ms = text_is_like(field->name, "*ms") || text_is_like(words, "*@(millis| ms)*") ||
                 (!text_is_like(words, "*second*") && usual >= 1000);
    const char *size = text_is_like(words, "*@(mb|mib|megabyte)*")    ? "Mb"
                       : text_is_like(words, "*@(kb|kib|kilobyte)*")  ? "Kb"
                       : text_is_like(words, "*byte*") || usual > MIB ? "Bytes"
                                                                      : "Mb";

    if (text_is_like(field->name, "*@(compile|extra|stack)*"))
        return NULL;
    if (text_is_like(field->name, "*cpu*@(time|ms|sec)*"))
        return in_ms ? "{cpuMs}" : "{cpuSeconds}";
    if (text_is_like(field->name, "*@(wall|timeout|deadline|time?([-_])limit)*"))
        return in_ms ? "{wallMs}" : "{wallSeconds}";
    if (text_is_like(field->name, "*@(mem|disk)*"))
        return arena_format(arena, "{%s%s}", text_is_like(field->name, "*mem*") ? "memory" : "disk",
                            size);
    return text_is_like(field->name, "*@(processes|pids|procs)*") ? "{processes}" : NULL;
}

static const cJSON *choose_language(const struct option *field, enum language *language)
{
    const cJSON *best = NULL;

    JSON_EACH (value, field->values) {
        enum language named =
            cJSON_IsString(value) ? language_named(value->valuestring) : LANGUAGE_NONE;

        if (named != LANGUAGE_NONE && (!best || (named == LANGUAGE_PYTHON && *language != named) ||
                                       *language == LANGUAGE_JAVASCRIPT)) {
            best = value;
            *language = named;
        }
    }
    return best;
}

/* Returns NULL for a field that is left out. */
static cJSON *guess(struct draft *draft, const struct option *field, enum language *language)
{
    const char *limit =
        field->type == OPTION_NUMBER ? limit_placeholder(draft->arena, field) : NULL;
    const cJSON *given = choose_language(field, language);

    if (given || limit)
        return given ? cJSON_Duplicate(given, true) : cJSON_CreateString(limit);
    if (field->type == OPTION_TEXT && text_is_like(field->name, "@(language|lang|runtime)*"))
        return cJSON_CreateString("python");
    if (field->type == OPTION_TEXT && text_is_like(field->name, "@(command|cmd)")) {
        *language = LANGUAGE_SH;
        return cJSON_CreateString("sh");
    }
    if (text_is_like(field->name, "*@(idempotency|request?([-_])id|job?([-_])id)*"))
        return cJSON_CreateString("{job}");
    if (field->type == OPTION_FILE_NAME && field->required)
        return cJSON_CreateString("{fileName}");
    if (!field->required)
        return NULL;
    given = json_get(field->schema, "default") ? json_get(field->schema, "default")
                                               : json_get(field->schema, "example");
    if (!given)
        strings_add(
            draft->arena, draft->advice,
            arena_format(draft->arena, "%s is required, and its value is a guess.", field->at));
    given = given ? given : json_first(field->values);
    return given                          ? cJSON_Duplicate(given, true)
           : field->type == OPTION_NUMBER ? cJSON_CreateNumber(0)
           : field->type == OPTION_FLAG   ? cJSON_CreateFalse()
                                          : cJSON_CreateString("");
}

cJSON *draft_body(struct draft *draft, struct options fields)
{
    struct arena *arena = draft->arena;
    const struct option *source = draft_find_source(fields);
    enum language language = text_is_like(source->name, "@(command|cmd)") ||
                                     text_is_like(describe(arena, source), "*@(shell|bash)*")
                                 ? LANGUAGE_SH
                                 : LANGUAGE_PYTHON;
    bool encoded = text_is_like(describe(arena, source), "*@(b64|base64)*") ||
                   same_text(json_text(source->schema, "format", ""), "byte");
    cJSON *body = cJSON_CreateObject();

    for (const struct option *field = fields.items; field < fields.items + fields.count; field++) {
        cJSON *value =
            field != source ? guess(draft, field, &language)
            : same_text(json_text(source->schema, "format", ""), "binary")
                ? cJSON_Parse("{\"fileName\": \"{fileName}\", \"content\": \"{source}\"}")
                : cJSON_CreateString(encoded ? "{source.base64}" : "{source}");

        /* What is not in the body waits under its own mark, for the caller to move. */
        if (value)
            pointer_set(arena, body,
                        field->at[0] == '/' ? field->at : pointer_join(arena, "", field->at),
                        value);
    }
    cJSON_AddStringToObject(draft->target, "language", language_names[language]);
    return body;
}

void draft_add_token(struct draft *draft, const char *header, const char *value)
{
    cJSON_AddStringToObject(cJSON_AddObjectToObject(draft->target, "headers"), header, value);
    if (api_value_mentions(json_get(draft->target, "command"), "{token"))
        return;
    cJSON_AddStringToObject(draft->target, "tokenVariable", DRAFT_TOKEN_VARIABLE);
    strings_add(draft->arena, draft->advice,
                "The service needs a token. Put one in the variable " DRAFT_TOKEN_VARIABLE
                ". To test two tenants, give its \"command\" or \"env\" "
                "{token.a} and {token.b}, or list \"tenants\".");
}

/* Of several tools that take code, the one whose name says that it runs it. */
int draft_from_tools(struct draft *draft, struct problem *problem)
{
    struct strings names = {0};
    struct options best = {0};
    const char *name = NULL;

    JSON_EACH (tool, draft->document) {
        const char *own = json_text(tool, "name", "");
        struct options fields = {0};

        strings_add(draft->arena, &names, own);
        options_add_schema(draft->arena, json_get(tool, "inputSchema"),
                           json_get(tool, "inputSchema"), &fields);
        if (draft_find_source(fields) && (!name || (text_is_like(own, "*@(run|exec|eval)*") &&
                                                    !text_is_like(name, "*@(run|exec|eval)*")))) {
            name = own;
            best = fields;
        }
    }
    if (!name)
        return problem_set(problem, -ENOENT,
                           "no tool of the server has a field for code or a command. It has: %s",
                           names.count ? strings_join(draft->arena, names, ", ") : "none");

    cJSON *arguments = draft_body(draft, best);
    cJSON_AddStringToObject(draft->target, "tool", name);
    cJSON_AddItemToObject(draft->target, "arguments", arguments);
    return 0;
}
