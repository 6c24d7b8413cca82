/* The sequences that every campaign starts with: each change once. */
#include "runner/fuzz_service/search.h"

enum {
    BURST_STEPS = 160,
    STEPS_IN_A_STAY = 24,
    MANY_TIMES = 200,
    STALLED_CLIENTS = 24,
};

enum lane_kind lane_of(const cJSON *steps)
{
    enum lane_kind kind =
        cJSON_GetArraySize(steps) > 2 * STEPS_IN_A_STAY ? LANE_REQUESTS : LANE_ECHO;

    JSON_EACH (step, steps) {
        const char *probe = json_text(step, "probe", "echo");
        enum lane_kind own = step_ramp(step) == LIMIT_WALL_MS  ? LANE_WALL
                             : step_ramp(step) != LIMIT_COUNT  ? LANE_RAMP
                             : step_has_edit(step, "stalled")  ? LANE_STAY
                             : same_text(probe, "confinement") ? LANE_PROBE
                             : !same_text(probe, "echo")       ? LANE_STAY
                                                               : LANE_REQUESTS;

        kind = own > kind ? own : kind;
    }
    return kind;
}

void search_enqueue(const struct search *search, cJSON *steps)
{
    if (lane_of(steps) == LANE_RAMP && !search->can_ramp)
        cJSON_Delete(steps);
    else
        cJSON_AddItemToArray(cJSON_GetArrayItem(search->queues, (int)lane_of(steps)), steps);
}

cJSON *seeds_opening(const struct surface *surface)
{
    cJSON *steps = cJSON_CreateArray();

    if (surface->scene->api->tool)
        return steps;
    steps_add_job(steps, surface->scene->api, "a", 0, "echo");
    steps_add_job(steps, surface->scene->api, surface->second, 1, "echo");
    steps_add(steps, "wait", "a", 0);
    steps_add(steps, "wait", surface->second, 1);
    return steps;
}

cJSON *seeds_add_step(cJSON *steps, const struct surface_call *call, const char *as, int job)
{
    cJSON *step = steps_add(steps, call->name, as, job);

    step_add_edits(step, call->required);
    if (call->public && call->verb == API_VERBS)
        cJSON_AddTrueToObject(step, "public");
    return step;
}

/*
 * Intruders go for job 0, and job 1 is for its own tenant to spoil, who is called "" here. A
 * tenant's submit would start a job, which is the work of other lanes.
 */
cJSON *seeds_add_call(const struct surface *surface, cJSON *steps, const struct surface_call *call,
                      const char *as)
{
    const struct api *api = surface->scene->api;
    bool stranger = strlen(as) > 1;
    bool in_session = call->verb == API_SUBMIT && api->calls[API_BEFORE].method && *as;
    cJSON *step = NULL;

    if (api->tool && !stranger) {
        step = steps_add(steps, call->name, "a", 2);
        step_add_edits(step, surface->no_source);
    } else if (call->verb <= API_SUBMIT && !call->public && (stranger || in_session)) {
        step = steps_add(steps, call->name, as, !stranger ? 4 : in_session ? 3 : 2);
        if (in_session)
            cJSON_AddNumberToObject(step, "like", 0);
    } else if (call->verb > API_SUBMIT && (call->reads || (*as ? !call->public : !!call->key))) {
        step = seeds_add_step(steps, call, *as ? as : surface->second, !*as);
    }
    return step;
}

cJSON *seeds_job(const struct surface *surface, const cJSON *edits, const char *probe)
{
    cJSON *steps = cJSON_CreateArray();

    steps_add_job(steps, surface->scene->api, "a", 0, probe);
    job_edits_add(steps, edits);
    return steps;
}

/* Fills sequences with calls, each up to a length, after the same opening. */
struct filling {
    const struct maker *maker;
    cJSON *opening, *steps;
    int most;
};

static void flush(struct filling *filling)
{
    if (cJSON_GetArraySize(filling->steps) > cJSON_GetArraySize(filling->opening))
        search_enqueue(filling->maker->search, filling->steps);
    else
        cJSON_Delete(filling->steps);
    filling->steps = NULL;
}

static cJSON *fill(struct filling *filling, const struct surface_call *call, const char *as,
                   const cJSON *change)
{
    if (cJSON_GetArraySize(filling->steps) >= filling->most)
        flush(filling);
    if (!filling->steps)
        filling->steps = cJSON_Duplicate(filling->opening, true);

    cJSON *step = seeds_add_call(filling->maker->surface, filling->steps, call, as);
    if (step)
        step_add_edits(step, change);
    /* Whoever guesses starts from a job of their own. */
    if (step && *as && call->verb > API_SUBMIT && step_has_edit(step, "near"))
        step_set(step, "job", cJSON_CreateNumber(1));
    return step;
}

static void fill_changes(struct filling *filling, const struct surface_call *call,
                         const cJSON *changes, bool by_owner)
{
    JSON_EACH (change, changes) {
        if (by_owner)
            fill(filling, call, "", change);
        STRINGS_EACH (as, filling->maker->surface->intruders)
            if (same_text(as, "b") || same_text(as, "no-token"))
                fill(filling, call, as, change);
    }
}

static void enqueue_requests(const struct maker *maker)
{
    const struct surface *surface = maker->surface;
    const struct surface_call *end = surface->calls + surface->call_count;
    AUTO_JSON cJSON *opening = seeds_opening(surface);
    struct filling filling = {maker, opening, .most = BURST_STEPS};

    for (const struct surface_call *call = surface->calls; call < end; call++)
        STRINGS_EACH (as, surface->intruders)
            fill(&filling, call, as, NULL);
    for (const struct surface_call *call = surface->calls; call < end; call++)
        if (call->verb != API_SUBMIT)
            fill_changes(&filling, call, call->changes, true);
    for (const struct surface_call *call = surface->calls; call < end; call++)
        fill_changes(&filling, call, surface->common, true);

    /* A service may take another path once a caller has asked, or failed, often enough. */
    for (const struct surface_call *call = surface->calls; call < end; call++) {
        for (int stranger = 0; stranger <= (surface->intruders.count > 1); stranger++) {
            flush(&filling);

            cJSON *step = fill(&filling, call, stranger ? "letter-more" : "", NULL);
            if (step)
                cJSON_AddNumberToObject(step, "times", MANY_TIMES);
        }
    }
    flush(&filling);
}

static void enqueue_meddling(const struct maker *maker)
{
    const struct surface *surface = maker->surface;
    const struct api *api = surface->scene->api;
    AUTO_JSON cJSON *opening = seeds_job(surface, NULL, "stay");
    struct filling filling = {maker, opening, .most = STEPS_IN_A_STAY};

    if (!api->calls[API_POLL].method) {
        cJSON_AddTrueToObject(opening->child->prev, "meanwhile");
        cJSON_AddNumberToObject(steps_add(opening, "pause", "a", 0), "ms", 50);
    }
    for (int changed = 0; changed <= 1; changed++) {
        for (size_t i = 0; i < surface->call_count; i++) {
            const struct surface_call *call = &surface->calls[i];

            if (call->reads || call->verb <= API_SUBMIT)
                continue;
            STRINGS_EACH (as, surface->intruders)
                if (!changed)
                    fill(&filling, call, as, NULL);
            fill_changes(&filling, call, changed ? surface->common : NULL, false);
        }
    }
    flush(&filling);
}

static void enqueue_heavy(const struct maker *maker, const char *as, const char *how, int times)
{
    cJSON *steps = cJSON_CreateArray();
    cJSON *submit = steps_add_job(steps, maker->surface->scene->api, as, 0, "echo");
    cJSON *edit = cJSON_CreateObject();

    cJSON_AddStringToObject(edit, "at", "body");
    cJSON_AddStringToObject(edit, "how", how);
    cJSON_AddItemToArray(cJSON_AddArrayToObject(submit, "edits"), edit);
    cJSON_AddNumberToObject(submit, "times", times);
    cJSON_AddNumberToObject(steps_add(steps, "pause", "a", 0), "ms", 150);
    search_enqueue(maker->search, steps);
}

static bool is_encoding(const cJSON *change)
{
    return text_is_like(json_text(change->child, "at", ""), "@(body|:Content-*)");
}

/* Other encodings come first: they are few, and mostly refused, which takes no job. */
static void enqueue_submits(const struct maker *maker)
{
    const struct surface *surface = maker->surface;

    JSON_EACH (change, surface->common)
        if (is_encoding(change))
            search_enqueue(maker->search, seeds_job(surface, change, "echo"));
    JSON_EACH (change, surface->job_changes)
        search_enqueue(maker->search, seeds_job(surface, change, "echo"));
    JSON_EACH (change, surface->common)
        if (!is_encoding(change))
            search_enqueue(maker->search, seeds_job(surface, change, "echo"));
}

void seeds_enqueue(const struct maker *maker)
{
    const struct surface *surface = maker->surface;

    stories_enqueue(maker);
    if (surface->scene->api->url) {
        enqueue_heavy(maker, "a", "stalled", STALLED_CLIENTS);
        enqueue_heavy(maker, "a", "padded", 1);
    }
    enqueue_requests(maker);
    enqueue_meddling(maker);
    enqueue_submits(maker);
}
