/* New sequences, from chance and from those that have shown something new. */
#include "runner/fuzz_service/search.h"

enum {
    BURST_STEPS = 2000,
    COSTLY_ONE_IN = 10,
    MOST_STEPS = 14,
    MOST_EDITS = 8,
};

uint64_t search_random(const struct search *search, uint64_t below)
{
    uint64_t mixed = search->counts->random += UINT64_C(0x9e3779b97f4a7c15);

    mixed = (mixed ^ mixed >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    mixed = (mixed ^ mixed >> 27) * UINT64_C(0x94d049bb133111eb);
    return below ? (mixed ^ mixed >> 31) % below : 0;
}

static bool one_in(const struct maker *maker, uint64_t count)
{
    return search_random(maker->search, count) == 0;
}

static cJSON *any_of(const struct maker *maker, const cJSON *list)
{
    return cJSON_GetArrayItem(
        list, (int)search_random(maker->search, (uint64_t)cJSON_GetArraySize(list)));
}

/* "" is the job's own tenant. */
static const char *any_caller(const struct maker *maker)
{
    struct strings intruders = maker->surface->intruders;

    if (intruders.count == 0 || one_in(maker, 4))
        return "";
    return intruders.items[search_random(
        maker->search, one_in(maker, 2) && intruders.count > 1 ? 2 : intruders.count)];
}

/* A number of another size, with the same spelling around it. */
static void vary_number(const struct maker *maker, cJSON *step)
{
    cJSON *edits = cJSON_GetObjectItemCaseSensitive(step, "edits");
    cJSON *to = edits ? cJSON_GetObjectItemCaseSensitive(edits->child->prev, "to") : NULL;
    double power = (double)(UINT64_C(1) << search_random(maker->search, 40));

    if (to && cJSON_IsNumber(to) && one_in(maker, 2))
        cJSON_SetNumberHelper(to, one_in(maker, 2)
                                      ? to->valuedouble + power
                                      : power - (double)search_random(maker->search, 3));
}

static void change(const struct maker *maker, cJSON *step, const struct surface_call *call)
{
    if (cJSON_GetArraySize(json_get(step, "edits")) >= MOST_EDITS)
        return;
    step_add_edits(step, any_of(maker, call->changes->child && !one_in(maker, 3)
                                           ? call->changes
                                           : maker->surface->common));
    vary_number(maker, step);
}

static const struct surface_call *any_call(const struct maker *maker)
{
    return &maker->surface->calls[search_random(maker->search, maker->surface->call_count)];
}

static const struct surface_call *call_of(const struct maker *maker, const cJSON *step)
{
    for (size_t i = 0; i < maker->surface->call_count; i++)
        if (step_is(step, maker->surface->calls[i].name))
            return &maker->surface->calls[i];
    return NULL;
}

/* The edits of some step of the corpus that makes the same call. */
static void inherit(const struct maker *maker, cJSON *step)
{
    for (int tries = 0; tries < 4; tries++) {
        JSON_EACH (other, any_of(maker, maker->search->corpus)) {
            if (step_is(other, json_text(step, "call", "")) && json_get(other, "edits") &&
                !step_has_edit(other, "stalled") && !step_has_edit(other, "padded") &&
                cJSON_GetArraySize(json_get(other, "edits")) < MOST_EDITS) {
                step_add_edits(step, json_get(other, "edits"));
                return;
            }
        }
    }
}

/* A body or an odd method takes a new connection. The seeds have tried each of them. */
static bool is_costly(const struct maker *maker, const cJSON *step)
{
    bool costly = step_is(step, "submit");

    JSON_EACH (edit, json_get(step, "edits"))
        costly = costly || text_is_like(json_text(edit, "at", ""), "@(body|method|/*)");
    return costly && !maker->surface->scene->api->tool;
}

static cJSON *make_requests(const struct maker *maker)
{
    cJSON *steps = seeds_opening(maker->surface);

    for (int i = 0; i < BURST_STEPS; i++) {
        const struct surface_call *call = any_call(maker);
        cJSON *step = seeds_add_call(maker->surface, steps, call, any_caller(maker));
        if (step && one_in(maker, 8))
            inherit(maker, step);
        for (uint64_t more = search_random(maker->search, 3); step && more > 0; more--)
            change(maker, step, call);
        if (step && is_costly(maker, step) && !one_in(maker, COSTLY_ONE_IN))
            cJSON_Delete(cJSON_DetachItemViaPointer(steps, step));
    }
    return steps;
}

static cJSON *make_echo(const struct maker *maker)
{
    cJSON *steps = seeds_job(maker->surface, NULL, "echo");
    cJSON *submit = steps->child->prev;

    if (one_in(maker, 2))
        job_edits_add(steps, any_of(maker, maker->search->accepted));
    else if (one_in(maker, 2))
        inherit(maker, submit);
    do {
        job_edits_add(steps, any_of(maker, one_in(maker, 3) ? maker->surface->common
                                                            : maker->surface->job_changes));
        vary_number(maker, submit);
    } while (one_in(maker, 3));
    return steps;
}

/* Fields that are harmless one by one may not be together. */
static cJSON *make_probe(const struct maker *maker)
{
    cJSON *steps =
        maker->search->accepted->child ? seeds_job(maker->surface, NULL, "confinement") : NULL;

    for (uint64_t more = 2 + search_random(maker->search, 4); steps && more > 0; more--)
        job_edits_add(steps, any_of(maker, maker->search->accepted));
    return steps;
}

static cJSON *make_step(const struct maker *maker, cJSON *steps)
{
    const struct surface *surface = maker->surface;
    const struct surface_call *call = any_call(maker);
    const char *as = any_caller(maker);
    cJSON *step = NULL;

    if (one_in(maker, 4))
        return steps_add(steps, "wait", "a", 0);
    if (one_in(maker, 6)) {
        step = steps_add(steps, "pause", "a", 0);
        cJSON_AddNumberToObject(
            step, "ms",
            (double)search_random(maker->search, 2 * (uint64_t)surface->scene->stay_ms));
        return step;
    }
    if (call->verb == API_SUBMIT && same_text(as, "b")) {
        step = steps_add(steps, "submit", as, 1);
        cJSON_AddNumberToObject(step, "like", 0);
    } else if (*as && one_in(maker, 2)) {
        step = seeds_add_call(surface, steps, call, as);
    } else if (call->verb != API_BEFORE && (call->key || call->verb < API_VERBS)) {
        step = seeds_add_step(steps, call, "a", 0);
    }
    if (step && call->verb != API_SUBMIT && one_in(maker, 3))
        change(maker, step, call);
    if (step && one_in(maker, 4)) {
        cJSON_AddTrueToObject(step, "meanwhile");
        cJSON_AddNumberToObject(step, "times", (double)(1 + search_random(maker->search, 3)));
    }
    return step;
}

/* One job's life, and what others do to it. */
static cJSON *make_story(const struct maker *maker, const char *probe)
{
    cJSON *steps = seeds_job(maker->surface, NULL, probe);

    if (one_in(maker, 3))
        job_edits_add(steps, any_of(maker, maker->search->accepted));
    if (!maker->surface->scene->api->calls[API_POLL].method && one_in(maker, 2))
        cJSON_AddTrueToObject(steps->child->prev, "meanwhile");
    for (uint64_t more = 1 + search_random(maker->search, 6); more > 0; more--)
        make_step(maker, steps);
    return steps;
}

/* A story of the corpus, with a step more, one less, or a change to one. */
static cJSON *retell(const struct maker *maker)
{
    const cJSON *told = any_of(maker, maker->search->corpus);

    if (!told || lane_of(told) != LANE_STAY || cJSON_GetArraySize(told) > MOST_STEPS ||
        api_value_mentions(told, "stalled"))
        return NULL;

    cJSON *steps = cJSON_Duplicate(told, true);
    int at = 1 + (int)search_random(maker->search, (uint64_t)cJSON_GetArraySize(steps));
    cJSON *step = cJSON_GetArrayItem(steps, at);
    if (step && one_in(maker, 4))
        cJSON_DeleteItemFromArray(steps, at);
    else if (step && call_of(maker, step) && !step_is(step, "submit") && one_in(maker, 3))
        change(maker, step, call_of(maker, step));
    else if ((step = make_step(maker, steps)))
        cJSON_InsertItemInArray(steps, at, cJSON_DetachItemViaPointer(steps, step));
    return steps;
}

cJSON *mutate_next(const struct maker *maker, enum lane_kind kind)
{
    static const char *const probes[] = {"stay", "stay", "fail", "loud", "confinement"};
    cJSON *steps = NULL;

    if (kind == LANE_REQUESTS)
        return make_requests(maker);
    if (kind == LANE_ECHO)
        return make_echo(maker);
    if (kind == LANE_PROBE)
        return make_probe(maker);
    if (kind == LANE_STAY)
        return (steps = retell(maker))
                   ? steps
                   : make_story(maker, probes[search_random(maker->search, COUNT_OF(probes))]);
    return kind == LANE_WALL && scene_can_ramp(maker->surface->scene, LIMIT_WALL_MS)
               ? make_story(maker, "wallMs")
               : NULL;
}
