#include "runner/campaign/second_try.h"

#include "runner/report/report.h"

static bool was_crowded(const struct campaign *campaign)
{
    double load = 0;

    return (campaign->unit_count > 1 && campaign->jobs != 1) ||
           (getloadavg(&load, 1) == 1 && load >= (double)campaign->cores / 2);
}

/* With --repeat, the user asks how often each verdict comes. */
bool second_try_is_due(const struct campaign *campaign, const struct unit *unit, size_t member)
{
    return campaign->repeat == 1 && (unit->cost.cores > 0 || unit->cost.wait_ms > 0) &&
           report_verdict(campaign->entries[member]) == VERDICT_UNPROVEN && was_crowded(campaign);
}

void second_try_replace(struct campaign *campaign, size_t member, cJSON *result)
{
    AUTO_JSON cJSON *first = campaign->entries[member];

    campaign->entries[member] = NULL;
    cJSON_AddItemToArray(
        cJSON_GetObjectItemCaseSensitive(result, "evidence"),
        cJSON_CreateString(arena_format(campaign->arena,
                                        "this is a second try, alone; the first was unproven: %s",
                                        json_text(first, "reason", ""))));
}
