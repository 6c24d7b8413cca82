#include "runner/selftest/selftest.h"

#include "lib/clock.h"
#include "runner/report/causes.h"
#include "runner/report/console.h"

#define TWIN_PLAN "selftest"

static const cJSON *list_of(const struct twin *twin, const char *key)
{
    return json_get(twin->spec, key);
}

static int validate(const struct selftest *selftest, const struct twin *twin,
                    struct problem *problem)
{
    static const char *const lists[] = {"catches", "explains"};
    const struct document *document = &twin->target.document;
    const char *nearest = NULL;

    if (!twin->spec)
        return document_refuse(document, document->root, problem, "\"twin\" is missing");
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        JSON_EACH (id, list_of(twin, lists[i]))
            if (!catalogue_matches(&selftest->model->catalogue, id->valuestring, &nearest))
                return document_refuse(document, id, problem,
                                       "no check is called \"%.80s\"; did you mean \"%s\"?",
                                       id->valuestring, nearest);
    return campaign_validate_needs(document, list_of(twin, "needs"), problem);
}

static struct strings selected_catches(const struct selftest *selftest, const struct twin *twin)
{
    struct strings ids = {0};

    for (size_t i = 0; i < selftest->model->count; i++)
        if (json_lists(list_of(twin, "catches"), selftest->model->selected[i]->id))
            strings_add(selftest->model->arena, &ids, selftest->model->selected[i]->id);
    return ids;
}

int selftest_add_twins(struct selftest *selftest, const char *folder, struct problem *problem)
{
    struct arena *arena = selftest->model->arena;
    struct strings paths = {0};

    int result = path_list_json(arena, folder, &paths);
    if (result < 0)
        return problem_system(problem, result, "%s", folder);
    STRINGS_EACH (path, paths) {
        struct twin twin = {0};

        /* Folders inside it hold the twins' bases and plans. */
        if (!same_text(path_from(arena, folder, path_name(path)), path))
            continue;
        result =
            target_load(arena, &selftest->model->installation, ".", path, &twin.target, problem);
        if (result < 0)
            return result;
        twin.spec = target_get(&twin.target, "twin");
        twin.target.name =
            arena_copy(arena, path_name(path), strlen(path_name(path)) - strlen(".json"));
        if (validate(selftest, &twin, problem) < 0)
            return -EINVAL;
        if (selected_catches(selftest, &twin).count == 0)
            continue;
        selftest->twins = arena_grow(arena, selftest->twins, selftest->twin_count, sizeof twin);
        selftest->twins[selftest->twin_count++] = twin;
    }
    return 0;
}

/* Runs one campaign, and keeps of it only what the matrix shows. */
static int run_campaign(struct selftest *selftest, const struct target *target,
                        const struct target *planner, struct strings ids, const cJSON **kept,
                        struct problem *problem)
{
    AUTO_ARENA struct arena arena = {0};
    struct campaign campaign = *selftest->model;

    campaign.arena = &arena;
    campaign.target = *target;
    campaign_select(&campaign, ids, (struct strings){0});
    if (plan_load_named(&arena, &campaign.installation, planner->folder,
                        json_text(planner->document.root, "plan", TWIN_PLAN), &campaign.catalogue,
                        &campaign.plan, problem) < 0 ||
        campaign_prepare(&campaign, problem) < 0)
        return -EINVAL;

    int result = campaign_run(&campaign, problem);
    if (result < 0)
        return result;

    cJSON *brief = arena_own(selftest->model->arena, cJSON_CreateArray());
    JSON_EACH (entry, json_get(campaign_report(&campaign, clock_epoch_ms()), "checks")) {
        static const char *const keys[] = {"id",       "verdict",  "reason",
                                           "severity", "subjects", "functional"};
        cJSON *row = cJSON_CreateObject();

        for (size_t i = 0; i < COUNT_OF(keys); i++)
            cJSON_AddItemToObject(row, keys[i], cJSON_Duplicate(json_get(entry, keys[i]), true));
        cJSON_AddItemToArray(brief, row);
    }
    *kept = brief;
    return campaign.interrupted ? problem_set(problem, -EINTR, "interrupted") : 0;
}

const cJSON *selftest_entry(const cJSON *report, const char *id)
{
    JSON_EACH (entry, report)
        if (same_text(json_text(entry, "id", ""), id))
            return entry;
    return NULL;
}

bool selftest_is_tripped(const cJSON *entry)
{
    return report_verdict(entry) == VERDICT_BREACHED || report_verdict(entry) == VERDICT_BROKEN;
}

/* Goes through what the twin trips and its base does not. */
static void find_effects(const struct selftest *selftest, struct twin *twin)
{
    struct arena *arena = selftest->model->arena;
    cJSON *effects = arena_own(arena, cJSON_CreateObject());
    cJSON *checks = cJSON_AddArrayToObject(effects, "checks");

    JSON_EACH (entry, twin->report) {
        const struct check *check = catalogue_find(&selftest->model->catalogue, report_id(entry));
        bool explained = json_lists(list_of(twin, "catches"), check->id);

        if (!selftest_is_tripped(entry) ||
            report_verdict(selftest_entry(twin->base_report, check->id)) > VERDICT_WAIVED)
            continue;
        JSON_EACH (glob, list_of(twin, "explains"))
            explained = explained || check_matches(check, glob->valuestring);
        if (!explained)
            strings_add(arena, &twin->unexplained, check->id);
        cJSON_AddItemToArray(checks, cJSON_Duplicate(entry, true));
    }

    struct causes causes = causes_of(arena, effects);
    for (const struct cause *cause = causes.items; cause < causes.items + causes.count; cause++)
        strings_add(arena, &twin->causes,
                    arena_format(arena, "%s (%s)", cause->id, cause_extent(arena, cause)));
}

/* The built-in broker under the twins' usual plan is run once, with all the checks in question. */
static int run_base(struct selftest *selftest, struct twin *twin, struct strings ids,
                    struct strings all, struct problem *problem)
{
    struct arena *arena = selftest->model->arena;
    const char *name = json_text(twin->spec, "base", TARGET_BUILT_IN);
    const char *plan = json_text(twin->target.document.root, "plan", TWIN_PLAN);
    struct target base = {0};

    if (same_text(name, TARGET_BUILT_IN) && same_text(plan, TWIN_PLAN))
        ids = all;

    const char *key = arena_format(arena, "%s\n%s\n%s\n%s", twin->target.folder, name, plan,
                                   strings_join(arena, ids, ","));
    twin->base_report = json_get(selftest->base_reports, key);
    if (twin->base_report)
        return 0;

    int result = target_load(arena, &selftest->model->installation, twin->target.folder, name,
                             &base, problem);
    if (result == 0)
        result = run_campaign(selftest, &base, &twin->target, ids, &twin->base_report, problem);
    if (result == 0)
        cJSON_AddItemToObject(selftest->base_reports, key,
                              cJSON_Duplicate(twin->base_report, true));
    return result;
}

static int run_twin(struct selftest *selftest, struct twin *twin, struct strings selected,
                    struct problem *problem)
{
    struct strings everything = {0};
    struct strings ids = selftest->cross ? everything : selected_catches(selftest, twin);
    struct campaign machine = *selftest->model;

    machine.target = twin->target;
    twin->excuse = campaign_unmet_need(&machine, list_of(twin, "needs"));
    if (twin->excuse)
        return 0;

    int result = run_base(selftest, twin, ids, selftest->cross ? everything : selected, problem);
    if (result == 0)
        result = run_campaign(selftest, &twin->target, &twin->target, ids, &twin->report, problem);
    if (result == 0)
        find_effects(selftest, twin);
    return result;
}

int selftest_run(struct selftest *selftest, struct problem *problem)
{
    struct arena *arena = selftest->model->arena;
    struct strings selected = {0};
    struct target broker = {0};

    for (size_t i = 0; i < selftest->model->count; i++)
        strings_add(arena, &selected, selftest->model->selected[i]->id);
    selftest->base_reports = arena_own(arena, cJSON_CreateObject());

    int result =
        target_load(arena, &selftest->model->installation, ".", TARGET_BUILT_IN, &broker, problem);
    if (result == 0)
        result =
            run_campaign(selftest, &broker, &broker, selected, &selftest->broker_report, problem);
    for (size_t i = 0; result == 0 && i < selftest->twin_count; i++) {
        console_progress(i, selftest->twin_count);
        result = run_twin(selftest, &selftest->twins[i], selected, problem);
    }
    console_progress(selftest->twin_count, selftest->twin_count);
    return result;
}
