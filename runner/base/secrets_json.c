/* Finds the secrets that a plan or a target holds or names. */
#include "runner/base/secrets.h"

static void find_in_setting(struct arena *arena, struct secrets *secrets, const char *name,
                            const char *value)
{
    const char *word = arena_format(arena, "%s=%s", name, value);

    /* A header such as "Bearer {token}" holds no secret, and its scheme is none. */
    if (!text_is_like(value, "?(@(bearer|basic|token) ){token}"))
        secrets_find(arena, secrets, (struct strings){(const char *[]){word, NULL}, 1});
}

static void add_variable(struct arena *arena, struct secrets *secrets, const char *name)
{
    const char *value = getenv(name);

    if (!value)
        return;
    secrets_add(arena, secrets, arena_format(arena, "%s=", name), value);
    find_in_setting(arena, secrets, name, value);
}

/* Any list of texts may be a command, and any member a setting. */
void secrets_find_json(struct arena *arena, struct secrets *secrets, const cJSON *value)
{
    const char *key = value && value->string ? value->string : "";
    struct strings words = strings_from_json(arena, cJSON_IsArray(value) ? value : NULL);

    secrets_find(arena, secrets, words);
    STRINGS_EACH (word, words) {
        if (same_text(key, "keepEnv"))
            add_variable(arena, secrets, word);
        else if (secrets_suspect(key))
            find_in_setting(arena, secrets, key, word);
    }
    if (*key && cJSON_IsString(value)) {
        if (same_text(key, "tokenVariable"))
            add_variable(arena, secrets, value->valuestring);
        else if (!same_text(key, "description") && !same_text(key, "reason"))
            find_in_setting(arena, secrets, key, value->valuestring);
    }
    JSON_EACH (child, value)
        secrets_find_json(arena, secrets, child);
}
