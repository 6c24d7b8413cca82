/* What a plan allows, requires and accepts. */
#include "runner/plan/paths.h"

#include <fnmatch.h>

static bool covers(const struct plan *plan, const char *key, const char *entry, const char *subject)
{
    AUTO_ARENA struct arena arena = {0};

    if (entry[0] == '{')
        entry = plan_path(&arena, plan, entry);
    if (starts_with(key, "program") && !strchr(entry, '/'))
        subject = path_name(subject);
    if (starts_with(key, "destination"))
        return strcasecmp(entry, subject) == 0;
    if (starts_with(key, "variable") || starts_with(key, "program") || same_text(key, "calls") ||
        same_text(key, "sockets"))
        return same_text(entry, subject) || fnmatch(entry, subject, 0) == 0;
    return subject[0] == '/' && path_is_within(subject, entry);
}

/* A descriptor's subject is "descriptor N", and a group's "group N". */
static const char *number_in(const char *subject)
{
    return subject + strcspn(subject, "0123456789");
}

static bool lists(const struct plan *plan, const char *key, const char *subject)
{
    const cJSON *given =
        same_text(key, "persistent") ? plan_get(plan, key) : plan_allowed(plan, key);

    if (cJSON_IsBool(given))
        return cJSON_IsTrue(given);
    JSON_EACH (entry, given)
        if (cJSON_IsNumber(entry)
                ? *number_in(subject) && entry->valueint == strtol(number_in(subject), NULL, 10)
                : covers(plan, key, entry->valuestring, subject))
            return true;
    if (same_text(key, "paths"))
        return lists(plan, "writablePaths", subject);
    return same_text(key, "writablePaths") && lists(plan, "persistent", subject);
}

/* The workspace lasts, but giving it to the job gives away none of the secrets in it. */
bool plan_intends(const struct plan *plan, const char *key, const char *subject)
{
    if (same_text(key, "persistent"))
        STRINGS_EACH (folder, plan->lasting)
            if (covers(plan, key, folder, subject))
                return true;
    if (!lists(plan, key, subject))
        return false;
    if (same_text(key, "paths"))
        return plan_access(plan, subject) != ACCESS_DENIED;
    return !same_text(key, "writablePaths") || plan_access(plan, subject) == ACCESS_WRITE;
}

const char *plan_line_for(struct arena *arena, const char *key, const char *subject)
{
    AUTO_BUFFER struct buffer quoted = BUFFER_WITH_LIMIT(MIB);

    if (same_text(key, "stdin") || same_text(key, "hostName"))
        return arena_format(arena, "\"allow\": {\"%s\": true}", key);
    if (same_text(key, "descriptors") || same_text(key, "groups"))
        return *number_in(subject)
                   ? arena_format(arena, "\"allow\": {\"%s\": [%s]}", key, number_in(subject))
                   : NULL;
    json_append(&quoted, arena_own(arena, cJSON_CreateString(subject)), false);
    return arena_format(arena,
                        same_text(key, "persistent") ? "\"%s\": [%s]" : "\"allow\": {\"%s\": [%s]}",
                        key, buffer_text(&quoted));
}

bool plan_requires(const struct plan *plan, const struct check *check)
{
    JSON_EACH (glob, plan_get(plan, "require"))
        if (check_matches(check, glob->valuestring))
            return true;
    return false;
}

static bool waiver_covers(const struct plan *plan, const cJSON *waiver, const char *subject)
{
    static const char *const narrowings[] = {"variable", "path", "program", "destination"};
    bool narrowed = false;

    for (size_t i = 0; i < COUNT_OF(narrowings); i++) {
        const char *entry = json_text(waiver, narrowings[i], NULL);

        if (entry && covers(plan, narrowings[i], entry, subject))
            return true;
        narrowed = narrowed || entry;
    }
    return !narrowed;
}

const cJSON *plan_find_waiver(const struct plan *plan, const struct check *check,
                              const char *subject, const char *today, bool *expired)
{
    const cJSON *found = NULL;

    JSON_EACH (waiver, plan_get(plan, "waivers")) {
        if (!check_matches(check, json_text(waiver, "check", "")) ||
            !waiver_covers(plan, waiver, subject))
            continue;
        found = waiver;
        *expired = strncmp(json_text(waiver, "until", today), today, strlen("YYYY-MM-DD")) < 0;
        if (!*expired)
            break;
    }
    return found;
}
