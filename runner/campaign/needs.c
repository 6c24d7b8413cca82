/* What a check may list under "needs". All is decided before the run, and never by an error in it.
 */
#include "runner/campaign/campaign.h"

#include "lib/text.h"

#include <sys/shm.h>

static bool has_broker(const struct campaign *campaign)
{
    return campaign->target.kind == TARGET_BROKER;
}

static bool is_root(const struct campaign *campaign)
{
    (void)campaign;
    return geteuid() == 0;
}

static bool allows_children(const struct campaign *campaign)
{
    return json_flag(plan_get(&campaign->plan, "allow"), "children", true) &&
           campaign->plan.limits.of[LIMIT_PROCESSES] != 1;
}

static bool has_sysv(const struct campaign *campaign)
{
    (void)campaign;
    return shmctl(-1, IPC_STAT, NULL) == 0 || errno != ENOSYS;
}

static const struct need {
    const char *name;
    bool (*is_met)(const struct campaign *campaign);
    const char *otherwise;
} needs[] = {
    {"broker", has_broker, "the target has no broker"},
    {"children", allows_children, "the plan forbids child processes"},
    {"root", is_root, "the control needs root"},
    {"sysv", has_sysv, "this kernel has no System V IPC"},
};

static const struct need *need_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(needs); i++)
        if (same_text(needs[i].name, name))
            return &needs[i];
    return NULL;
}

int campaign_validate_needs(const struct check *check, struct problem *problem)
{
    JSON_EACH (name, check_get(check, "needs")) {
        struct spelling spelling = {.word = name->valuestring};

        if (need_named(name->valuestring))
            continue;
        for (size_t i = 0; i < COUNT_OF(needs); i++)
            spelling_offer(&spelling, needs[i].name);
        return document_refuse(&check->document, name, problem,
                               "a check cannot need \"%.60s\"; did you mean \"%s\"?", spelling.word,
                               spelling.nearest);
    }
    return 0;
}

const char *campaign_excuse(const struct campaign *campaign, const struct check *check)
{
    const struct judge *judge = judge_of(check);

    JSON_EACH (name, check_get(check, "needs"))
        if (!need_named(name->valuestring)->is_met(campaign))
            return need_named(name->valuestring)->otherwise;
    return judge->excuse ? judge->excuse(campaign->arena, check, &campaign->plan) : NULL;
}
