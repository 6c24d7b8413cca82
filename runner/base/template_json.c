#include "runner/base/template_json.h"

cJSON *template_json(struct arena *arena, struct variables variables, const cJSON *value)
{
    if (cJSON_IsString(value))
        return cJSON_CreateString(template_text(arena, variables, value->valuestring));

    cJSON *copy = cJSON_Duplicate(value, false);
    JSON_EACH (member, value) {
        struct strings words = {0};

        if (cJSON_IsObject(value))
            cJSON_AddItemToObject(copy, member->string, template_json(arena, variables, member));
        else if (cJSON_IsString(member))
            template_expand(arena, variables, member->valuestring, &words);
        else
            cJSON_AddItemToArray(copy, template_json(arena, variables, member));
        STRINGS_EACH (word, words)
            cJSON_AddItemToArray(copy, cJSON_CreateString(word));
    }
    return copy;
}

void variables_set_json(struct arena *arena, struct variables *variables, const char *name,
                        const cJSON *value)
{
    if (cJSON_IsString(value))
        variables_set(arena, variables, name, value->valuestring);
    else if (json_is_integer(value))
        variables_set_number(arena, variables, name, (int64_t)value->valuedouble);
    JSON_EACH (member, cJSON_IsObject(value) ? value : NULL)
        variables_set_json(arena, variables, arena_format(arena, "%s.%s", name, member->string),
                           member);
}
