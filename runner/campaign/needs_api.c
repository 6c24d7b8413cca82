/* The needs of a check that a described service meets with a key of its file. */
#include "runner/base/pointer.h"
#include "runner/campaign/needs.h"

bool need_is_described(const char *name)
{
    return starts_with(name, "key:") || starts_with(name, "sends:") || starts_with(name, "status:");
}

static bool has(struct arena *arena, const struct target *target, const char *kind,
                const char *wanted)
{
    const cJSON *value = NULL;

    if (starts_with(kind, "sends:"))
        return api_sends(&target->api, API_SUBMIT, wanted);
    if (starts_with(kind, "status:"))
        return api_value_mentions(json_get(target->api.result, "statuses"), wanted);
    value = pointer_first(
        arena, target->document.root,
        arena_format(arena, "/%s", strings_join(arena, strings_split(arena, wanted, "."), "/")));
    return value && !cJSON_IsFalse(value);
}

const char *need_lacks_description(struct arena *arena, const struct target *target,
                                   const char *name)
{
    struct strings choices = strings_split(arena, strchr(name, ':') + 1, "|");

    STRINGS_EACH (choice, choices)
        if (has(arena, target, name, choice))
            return NULL;
    if (starts_with(name, "sends:"))
        return arena_format(arena, "the target's \"submit\" sends no %s",
                            strings_join(arena, choices, " or "));
    if (starts_with(name, "status:"))
        return arena_format(arena, "the target's \"result.statuses\" has none that means %s",
                            choices.items[0]);
    return arena_format(arena, "the target's file has no \"%s\"",
                        strings_join(arena, choices, "\" or \""));
}
