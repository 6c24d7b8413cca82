/* The fields of one call, and the changes to each. */
#include "runner/fuzz_service/surface.h"

#include "runner/base/pointer.h"
#include "runner/service/call.h"

#define PROGRAMS                                                                                   \
    "*@(command|cmd|arg|exec|entry|interpret|shell|script|code|source|preload|env|image|package|"  \
    "require|depend|module|import|lang|runtime|version|compil|flag|option|stdin|program|bin|"      \
    "setup|install|hook|content|query|expr|eval|run)*"

/* The fields of one call, while they are gathered. */
struct gathering {
    struct surface *surface;
    bool shapes_job;
    struct strings known;
    struct options options;
    cJSON *lists;        /* of changes, one for each field */
    const cJSON *filled; /* the body as it is usually sent */
};

static void add_field(struct gathering *gathering, struct surface_field field)
{
    struct surface *surface = gathering->surface;
    const cJSON *listed = json_get(surface->scene->api->options, field.at);

    if (strings_contain(gathering->known, field.at) || (listed && !listed->child))
        return;
    strings_add(surface->arena, &gathering->known, field.at);
    if (gathering->shapes_job && (field.kind == KIND_FLAG || field.kind == KIND_CHOICE))
        strings_add(surface->arena, &surface->modes, field.at);
    for (size_t i = 0; i < gathering->options.count; i++)
        if (same_text(gathering->options.items[i].at, field.at))
            field.example = json_text(gathering->options.items[i].schema, "example", NULL);
    cJSON_AddItemToArray(gathering->lists, values_for_field(surface->arena, &field));
}

static bool names_language(const cJSON *choices)
{
    JSON_EACH (choice, choices)
        if (cJSON_IsString(choice) && language_named(choice->valuestring) != LANGUAGE_NONE)
            return true;
    return false;
}

static enum field_kind kind_of_text(const char *name)
{
    return text_is_like(name, PROGRAMS) ? KIND_PROGRAM : KIND_TEXT;
}

static struct surface_field describe_option(struct arena *arena, const struct option *option,
                                            struct options all, const cJSON *filled)
{
    static const enum field_kind kinds[] = {
        [OPTION_TEXT] = KIND_TEXT,     [OPTION_FLAG] = KIND_FLAG,
        [OPTION_NUMBER] = KIND_NUMBER, [OPTION_CHOICE] = KIND_CHOICE,
        [OPTION_URL] = KIND_URL,       [OPTION_FILE_NAME] = KIND_FILE_NAME,
        [OPTION_OTHER] = KIND_TEXT};
    const cJSON *most = json_get(option->schema, "maximum");
    struct surface_field field = {option->at, kinds[option->type],
                                  cJSON_IsNumber(most) ? most->valuedouble : 0, option->values};
    cJSON *with = arena_own(arena, cJSON_CreateObject());
    const char *holder = path_folder(arena, option->at);

    if (field.kind == KIND_TEXT || field.kind == KIND_CHOICE)
        field.kind = kind_of_text(option->at) == KIND_PROGRAM ? KIND_PROGRAM : field.kind;
    /* In another language, a pack would be no probe. */
    if (option->schema && (names_language(field.choices) || text_is_like(option->name, "*lang*")))
        field = (struct surface_field){option->at, KIND_PROGRAM};
    JSON_EACH (neighbour, option->with)
        if (!pointer_first(arena, filled, neighbour->string) &&
            !same_text(neighbour->string, option->at))
            cJSON_AddItemToObject(with, neighbour->string, cJSON_Duplicate(neighbour, true));
    /* A file needs its content, whether or not the schema says so. */
    for (const struct option *other = all.items; other < all.items + all.count; other++)
        if (field.kind == KIND_FILE_NAME && holder[1] && other->type == OPTION_TEXT &&
            same_text(path_folder(arena, other->at), holder) && !json_get(with, other->at) &&
            !pointer_first(arena, filled, other->at))
            cJSON_AddStringToObject(with, other->at, "AAAA");
    field.with = with;
    return field;
}

static void add_described_text(struct gathering *gathering, const char *at, const char *text)
{
    struct surface *surface = gathering->surface;
    struct arena *arena = surface->arena;
    struct surface_field field = {at, KIND_PROGRAM};

    for (const struct api_unit *unit = api_units; unit->name; unit++) {
        if (!same_text(text, arena_format(arena, "{%s}", unit->name)))
            continue;
        field.kind = KIND_LIMIT;
        field.usual = (double)surface->scene->session->plan->limits.of[unit->limit] * unit->factor;
        if (gathering->shapes_job)
            strings_add(arena, &surface->limit_fields[unit->limit], at);
    }
    if (strstr(text, "{token") || strstr(text, "{tenant"))
        return;
    if (strstr(text, "{source")) {
        cJSON *edit = cJSON_CreateObject();

        cJSON_AddStringToObject(edit, "at", at);
        cJSON_AddStringToObject(edit, "how", "unset");
        cJSON_AddItemToArray(surface->no_source, edit);
    }
    field.kind = strstr(text, "{source")      ? KIND_SOURCE
                 : strstr(text, "{job}")      ? KIND_KEY
                 : strstr(text, "{callback}") ? KIND_URL
                 : strstr(text, "{fileName}") ? KIND_FILE_NAME
                                              : field.kind;
    add_field(gathering, field);
}

/* A fixed text may choose the language or the program, so it is only removed or retyped. With
 * `placeholders` this takes the texts that hold one, and else all the rest. */
static void add_described(struct gathering *gathering, const cJSON *value, const char *at,
                          bool placeholders)
{
    struct arena *arena = gathering->surface->arena;

    JSON_EACH (child, value)
        add_described(gathering, child,
                      *at == ':' ? arena_format(arena, ":%s", child->string)
                                 : pointer_into(arena, at, value, child),
                      placeholders);
    if (!value || !*at || !at[1] ||
        placeholders != (cJSON_IsString(value) && strchr(value->valuestring, '{')))
        return;
    if (cJSON_IsString(value))
        add_described_text(gathering, at, value->valuestring);
    else if (text_is_like(at, "*@(lang|runtime|version)*"))
        add_field(gathering, (struct surface_field){at, KIND_PROGRAM});
    else
        add_field(gathering, (struct surface_field){at,
                                                    cJSON_IsNumber(value) ? KIND_NUMBER
                                                    : cJSON_IsBool(value) ? KIND_FLAG
                                                                          : KIND_HOLDER,
                                                    value->valuedouble});
}

void surface_deal(cJSON *lists, cJSON *changes)
{
    for (bool any = true; any;) {
        any = false;
        for (cJSON *list = lists->child; list; list = list->next) {
            any = any || list->child;
            cJSON_AddItemToArray(changes, cJSON_DetachItemFromArray(list, 0));
        }
    }
}

static cJSON *unlisted_fields(const struct gathering *gathering)
{
    struct arena *arena = gathering->surface->arena;
    cJSON *changes = cJSON_CreateArray();

    JSON_EACH (change, arena_own(arena, values_unlisted(arena)))
        if (!strings_contain(gathering->known, json_text(change->child, "at", "")) &&
            !json_get(gathering->surface->scene->api->options, json_text(change->child, "at", "")))
            cJSON_AddItemToArray(changes, cJSON_Duplicate(change, true));
    return changes;
}

static void add_query(struct gathering *gathering, const char *path)
{
    struct arena *arena = gathering->surface->arena;
    struct strings pairs = strings_split(arena, strchrnul(path, '?'), "?&");

    STRINGS_EACH (pair, pairs)
        if (strstr(pair, "={"))
            add_described_text(gathering,
                               arena_format(arena, "?%.*s", (int)strcspn(pair, "="), pair),
                               strchr(pair, '=') + 1);
}

/* Whether the call makes a job's session, or may change it. */
static bool sets_up_session(const struct surface *surface, const struct surface_call *call,
                            const struct api_call *described)
{
    bool of_session = false;

    JSON_EACH (kept, surface->scene->api->keep)
        of_session = of_session ||
                     strstr(described->path, arena_format(surface->arena, "{%s}", kept->string));
    return call->verb == API_BEFORE ||
           (call->verb == API_VERBS && of_session && described->method[0] == 'P' &&
            !strstr(described->path, "{id}"));
}

static void add_job_changes(struct surface *surface, const struct surface_call *call,
                            const cJSON *lists)
{
    JSON_EACH (list, lists) {
        if (!list->child || *json_text(list->child->child, "at", "") == '{')
            continue;

        cJSON *copy = cJSON_Duplicate(list, true);
        for (cJSON *change = copy->child; change && call->sets_up; change = change->next) {
            JSON_EACH (edit, call->required)
                cJSON_InsertItemInArray(change, 0, cJSON_Duplicate(edit, true));
            for (cJSON *edit = change->child; edit; edit = edit->next)
                cJSON_AddStringToObject(edit, "call", call->name);
        }
        cJSON_AddItemToArray(surface->job_changes, copy);
    }
}

/* A text that may be a program gets no value. */
static cJSON *fill_required(struct arena *arena, struct options options)
{
    cJSON *edits = arena_own(arena, cJSON_CreateArray());

    for (const struct option *option = options.items;
         option && option < options.items + options.count; option++) {
        if (!option->required || option->type == OPTION_URL ||
            (kind_of_text(option->at) == KIND_PROGRAM &&
             !text_is_like(option->name, SURFACE_CONTENTS)))
            continue;

        cJSON *edit = cJSON_CreateObject();
        cJSON_AddStringToObject(edit, "at", option->at);
        cJSON_AddItemToObject(edit, "to", options_filler(option->schema));
        cJSON_AddItemToArray(edits, edit);
    }
    return edits;
}

void surface_add_call(struct surface *surface, struct surface_call call,
                      const struct api_call *described, struct options options)
{
    struct arena *arena = surface->arena;
    const char *brace =
        strchr(arena_copy(arena, described->path, strcspn(described->path, "?")), '{');
    const cJSON *body = described->body ? described->body : described->form;

    call.sets_up = sets_up_session(surface, &call, described);

    struct gathering gathering = {surface, call.verb == API_SUBMIT || call.sets_up,
                                  .lists = arena_own(arena, cJSON_CreateArray()), .filled = body,
                                  .options = options};

    call.reads = same_text(described->method, "GET");
    call.changes = arena_own(arena, cJSON_CreateArray());
    call.required = fill_required(arena, call.verb == API_VERBS ? options : (struct options){0});
    for (; brace; brace = strchr(brace + 1, '{')) {
        const char *key = arena_copy(arena, brace, strcspn(brace, "}") + 1);
        bool is_name = same_text(key, "{name}");

        call.key = is_name ? call.key : key;
        if (call.verb != API_SUBMIT)
            add_field(&gathering, (struct surface_field){key, is_name ? KIND_FILE_NAME : KIND_ID});
    }
    add_described(&gathering, body, "", true);
    add_described(&gathering, described->headers, ":", true);
    add_query(&gathering, described->path);
    for (size_t i = 0; i < options.count; i++)
        if (options.items[i].of_session == (call.verb == API_BEFORE))
            add_field(&gathering, describe_option(arena, &options.items[i], options, body));
    add_described(&gathering, body, "", false);
    if (call.verb == API_SUBMIT)
        cJSON_AddItemToArray(gathering.lists, unlisted_fields(&gathering));
    if (gathering.shapes_job) {
        strings_add_all(arena, &surface->fields, gathering.known);
        add_job_changes(surface, &call, gathering.lists);
    }
    surface_deal(gathering.lists, call.changes);
    surface->calls = arena_grow(arena, surface->calls, surface->call_count, sizeof call);
    surface->calls[surface->call_count++] = call;
}
