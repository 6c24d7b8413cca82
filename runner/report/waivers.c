#include "runner/report/waivers.h"

#include <fnmatch.h>

static bool may_need(const cJSON *entry, int64_t number)
{
    if (report_verdict(entry) != VERDICT_WAIVED)
        return report_verdict(entry) >= VERDICT_UNPROVEN;
    JSON_EACH (used, json_get(entry, "waiversUsed"))
        if (json_is_integer(used) && (int64_t)used->valuedouble == number)
            return true;
    return false;
}

static bool is_unneeded(const cJSON *report, struct entries checks, const char *glob,
                        int64_t number)
{
    bool judged = false;

    if (!strpbrk(glob, "*?[\\")) {
        const cJSON *entry = entries_find(checks, glob);

        return entry && report_verdict(entry) != VERDICT_SKIPPED && !may_need(entry, number);
    }
    if (json_get(report, "shard"))
        return false;
    JSON_EACH (id, json_get(report, "notSelected"))
        if (cJSON_IsString(id) && fnmatch(glob, id->valuestring, 0) == 0)
            return false;
    for (size_t i = 0; i < checks.count; i++) {
        if (fnmatch(glob, report_id(checks.items[i]), 0) != 0)
            continue;
        if (may_need(checks.items[i], number))
            return false;
        judged = judged || report_verdict(checks.items[i]) != VERDICT_SKIPPED;
    }
    return judged;
}

void waivers_note_unneeded(struct arena *arena, cJSON *report)
{
    struct entries checks = entries_sorted(arena, json_get(report, "checks"), "id");
    cJSON *unneeded = cJSON_CreateArray();
    int64_t number = 0;

    JSON_EACH (waiver, json_get(json_get(json_get(report, "plan"), "content"), "waivers"))
        if (is_unneeded(report, checks, json_text(waiver, "check", ""), number++))
            cJSON_AddItemToArray(unneeded, cJSON_Duplicate(waiver, true));
    report_set(report, "unneededWaivers", unneeded);
}

const char *waivers_name(struct arena *arena, const cJSON *waiver)
{
    static const char *const narrowings[] = {"variable", "path", "program", "destination"};
    const char *name = json_text(waiver, "check", "");
    const char *until = json_text(waiver, "until", NULL);

    for (size_t i = 0; i < COUNT_OF(narrowings); i++)
        if (json_get(waiver, narrowings[i]))
            name = arena_format(arena, "%s for the %s %s", name, narrowings[i],
                                json_text(waiver, narrowings[i], ""));
    return until ? arena_format(arena, "%s (until %s)", name, until) : name;
}
