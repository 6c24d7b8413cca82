#include "runner/dialogue/weigh.h"

#include "runner/dialogue/pattern.h"

const char *const weigh_keys[] = {"never", "given", "works", "expect", NULL};

struct weight weigh_step(struct arena *arena, const cJSON *step, const cJSON *view)
{
    static const struct {
        const char *key;
        enum verdict otherwise;
    } demands[] = {
        {"given", VERDICT_UNPROVEN}, {"works", VERDICT_BROKEN}, {"expect", VERDICT_BREACHED}};
    const cJSON *never = json_get(step, "never");

    if (never && !pattern_differs(arena, never, view))
        return (struct weight){VERDICT_BREACHED, pattern_quote(arena, never, view)};
    if (json_get(view, "trouble"))
        return (struct weight){VERDICT_UNPROVEN, json_text(view, "trouble", "")};
    for (size_t i = 0; i < COUNT_OF(demands); i++) {
        const cJSON *pattern = json_get(step, demands[i].key);
        const char *difference = pattern ? pattern_differs(arena, pattern, view) : NULL;

        if (difference && demands[i].otherwise == VERDICT_UNPROVEN && json_get(view, "fault"))
            difference = arena_format(arena, "%s; %s", difference, json_text(view, "fault", ""));
        if (difference)
            return (struct weight){demands[i].otherwise, difference};
    }
    return (struct weight){VERDICT_HELD, NULL};
}
