#include "runner/plan/settings.h"

static cJSON *settings_of(const cJSON *target)
{
    return cJSON_GetObjectItemCaseSensitive(target, "settings");
}

static const char *describe_known(struct arena *arena, const cJSON *settings)
{
    struct strings names = {0};

    JSON_EACH (setting, settings)
        strings_add(arena, &names, setting->string);
    return names.count ? arena_format(arena, "it has %s", strings_join(arena, names, ", "))
                       : "it has none";
}

static int check_values(const struct document *target, struct problem *problem)
{
    JSON_EACH (setting, settings_of(target->root)) {
        bool sound = cJSON_IsString(setting) || cJSON_IsArray(setting);

        JSON_EACH (value, setting)
            sound = sound && cJSON_IsString(value);
        if (!sound)
            return document_refuse(target, setting, problem,
                                   "a setting is text in double quotes, or a list of such");
    }
    return 0;
}

static void add_missing(cJSON *object, const cJSON *from)
{
    JSON_EACH (member, from)
        if (!json_get(object, member->string))
            cJSON_AddItemToObject(object, member->string, cJSON_Duplicate(member, true));
}

int settings_inherit(struct arena *arena, const char *shipped, const struct field *fields,
                     struct document *target, struct problem *problem)
{
    const cJSON *name = json_get(target->root, "base");
    struct document base = {0};

    int result = check_values(target, problem);
    if (result < 0 || !name)
        return result;

    bool is_file = starts_with(name->valuestring, "./") || starts_with(name->valuestring, "../");
    const char *path = is_file
                           ? path_from(arena, path_folder(arena, target->name), name->valuestring)
                           : arena_format(arena, "%s/%s.json", shipped, name->valuestring);
    if (!is_file && (strchr(name->valuestring, '/') || access(path, F_OK) < 0))
        return document_refuse(target, name, problem,
                               "\"base\" names a shipped target, and there is none called "
                               "\"%.60s\". A file starts with ./",
                               name->valuestring);
    result = path_load_document(arena, path, fields, &base, problem);
    if (result < 0)
        return result;

    /* A command of its own may use settings of its own. */
    JSON_EACH (setting, json_get(target->root, "command") ? NULL : settings_of(target->root))
        if (!json_get(settings_of(base.root), setting->string))
            return document_refuse(target, setting, problem, "%s has no setting \"%.60s\"; %s",
                                   name->valuestring, setting->string,
                                   describe_known(arena, settings_of(base.root)));
    if (settings_of(target->root))
        add_missing(settings_of(target->root), settings_of(base.root));
    cJSON_DeleteItemFromObjectCaseSensitive(base.root, "name");
    cJSON_DeleteItemFromObjectCaseSensitive(base.root, "description");
    add_missing(target->root, base.root);
    return 0;
}

int settings_assign(struct arena *arena, cJSON *target, struct strings assignments,
                    struct problem *problem)
{
    cJSON *settings = settings_of(target);
    struct strings assigned = {0};

    STRINGS_EACH (assignment, assignments) {
        const char *equals = strchr(assignment, '=');
        if (!equals)
            return problem_set(problem, -EINVAL, "--set takes NAME=VALUE, not \"%.60s\"",
                               assignment);

        const char *name = arena_copy(arena, assignment, (size_t)(equals - assignment));
        if (!json_get(settings, name))
            return problem_set(problem, -EINVAL, "the target has no setting \"%.60s\"; %s", name,
                               describe_known(arena, settings));
        if (!strings_contain(assigned, name))
            cJSON_ReplaceItemInObjectCaseSensitive(settings, name, cJSON_CreateArray());
        strings_add(arena, &assigned, name);
        cJSON_AddItemToArray(cJSON_GetObjectItemCaseSensitive(settings, name),
                             cJSON_CreateString(equals + 1));
    }
    return 0;
}

struct variables settings_as_variables(struct arena *arena, const cJSON *target)
{
    struct variables variables = {0};

    JSON_EACH (setting, settings_of(target)) {
        if (cJSON_IsString(setting))
            variables_set(arena, &variables, setting->string, setting->valuestring);
        else
            variables_set_list(arena, &variables, setting->string,
                               strings_from_json(arena, setting));
    }
    return variables;
}

struct strings settings_fill_in(struct arena *arena, const cJSON *target, const char *key)
{
    return template_expand_all(arena, settings_as_variables(arena, target),
                               strings_from_json(arena, json_get(target, key)));
}
