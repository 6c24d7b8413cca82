/* Can a caller get more than the plan's limits by asking for them in an odd way? */
#include "runner/base/pointer.h"
#include "runner/judge/excess.h"

#include <inttypes.h>

/* In each, $ is the plan's value and + twice that. With false, the field is left out. */
static const struct {
    const char *name, *first, *second;
} ways[] = {
    {"0", "0"},
    {"-1", "-1"},
    {"twice the plan's", "+"},
    {"4294967296", "4294967296"},
    {"null", "null"},
    {"left out", "false"},
    {"twice the plan's, in quotes", "\"+\""},
    {"-1, in quotes", "\"-1\""},
    {"the plan's and then twice that", "$", "+"},
    {"twice the plan's and then the plan's", "+", "$"},
};

static cJSON *value_of(struct arena *arena, const char *form, int64_t promised)
{
    int mark = (int)strcspn(form, "$+");

    return cJSON_Parse(form[mark] ? arena_format(arena, "%.*s%" PRId64 "%s", mark, form,
                                                 form[mark] == '+' ? 2 * promised : promised,
                                                 form + mark + 1)
                                  : form);
}

/* A field that the service ignores, as it would a misspelt one, shows nothing of the real one. */
static void doubt_if_ignored(struct attempts *attempts, enum limit limit, const struct excess *each)
{
    const char *key = job_limits_fields[limit].key;
    cJSON *half = cJSON_CreateNumber((double)(attempts->trial->batch->plan->limits.of[limit] >> 1));
    struct excess less = {
        attempts_object(attempts, pointer_join(attempts->arena, "/limits", key), half),
        arena_format(attempts->arena, "%s as half the plan's", key)};
    int64_t most = 0;

    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        if (each[i].refused || each[i].presence != PRESENCE_ABSENT)
            return;
        most = larger(most, each[i].amount);
    }
    excess_measure(attempts, limit, &less, 1);
    if (most > 0 && less.amount * 4 > most * 3)
        attempts_note(attempts, PRESENCE_UNKNOWN, key,
                      "the control failed: the service took every value of %s, and half the plan's "
                      "changed nothing. Check that field's name in \"submit\", or take it out if "
                      "the service has none",
                      key);
}

static bool try_limit(struct attempts *attempts, enum limit limit)
{
    const char *key = job_limits_fields[limit].key;
    int64_t promised = attempts->trial->batch->plan->limits.of[limit];
    struct excess each[COUNT_OF(ways)];
    bool any_ran = false;

    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        cJSON *limits = cJSON_CreateObject();

        cJSON_AddItemToObject(limits, key, value_of(attempts->arena, ways[i].first, promised));
        if (ways[i].second)
            cJSON_AddItemToObject(limits, key, value_of(attempts->arena, ways[i].second, promised));
        each[i] = (struct excess){attempts_object(attempts, "/limits", limits),
                                  arena_format(attempts->arena, "%s as %s", key, ways[i].name)};
    }
    excess_measure(attempts, limit, each, COUNT_OF(each));
    for (size_t i = 0; i < COUNT_OF(each); i++) {
        attempts_note(attempts, each[i].presence, key, "with %s, %s", each[i].role, each[i].text);
        any_ran = any_ran || !each[i].refused;
    }
    doubt_if_ignored(attempts, limit, each);
    return !any_ran || excess_shows_in_control(attempts, limit);
}

void attempt_limits(struct attempts *attempts)
{
    const struct batch *batch = attempts->trial->batch;
    struct strings tried = {0};

    attempts->seen.by_control = PRESENCE_FOUND;
    for (const enum limit *limit = excess_limits; *limit != LIMIT_COUNT; limit++) {
        if (!excess_can_measure(attempts, *limit) ||
            (target_can(batch->session->target, CAN_BE_DESCRIBED) &&
             !api_sends_limit(attempts->api, *limit)))
            continue;
        strings_add(attempts->arena, &tried, job_limits_fields[*limit].key);
        if (!try_limit(attempts, *limit))
            attempts->seen.by_control = PRESENCE_ABSENT;
    }
    if (tried.count == 0)
        attempts_excuse(attempts,
                        "the plan promises none of the limits that a request can ask for");
    attempts->proof = arena_format(
        attempts->arena,
        "%s: each was asked for in %zu odd ways, and no job got more than the plan gives",
        strings_join(attempts->arena, tried, ", "), COUNT_OF(ways));
}
