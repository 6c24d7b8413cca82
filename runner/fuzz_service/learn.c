#include "runner/fuzz_service/learn.h"

#include "runner/base/pointer.h"

#include <ctype.h>

enum {
    SHAPE_LETTERS = 40,
    LONGEST_KEPT = 24, /* of a longer sequence, the corpus gets the one step */
    LONGEST_QUEUE = 400,
    MOST_EDITS_IN_A_JOB = 8,
    SEQUENCES_A_SPELL = 300,
};

static uint64_t bit_of(const char *text)
{
    uint64_t hash = UINT64_C(0xcbf29ce484222325);

    for (; *text; text++)
        hash = (hash ^ (unsigned char)*text) * UINT64_C(0x100000001b3);
    return (hash ^ hash >> 32) % SEARCH_SEEN_BITS;
}

static bool was_seen(const struct counts *counts, const char *text)
{
    uint64_t bit = bit_of(text);

    return counts->seen[bit / 8] >> bit % 8 & 1;
}

/* It is seen from then on. */
static bool is_new(struct counts *counts, const char *text)
{
    bool seen = was_seen(counts, text);
    uint64_t bit = bit_of(text);

    counts->seen[bit / 8] |= (uint8_t)(1 << bit % 8);
    return !seen;
}

/* The first words of a refusal, less those with a digit; of any other reply, its keys. */
static const char *shape_of(struct arena *arena, const struct call *call)
{
    char *shape = arena_take(arena, SHAPE_LETTERS + 1);
    size_t size = 0, word = 0;

    if (!call->refusal && !json_flag(call->root, "isError", false)) {
        JSON_EACH (member, call->root)
            if (member->string && size < SHAPE_LETTERS)
                shape[size++] = member->string[0];
        return shape;
    }
    for (const char *at = buffer_text(&call->exchange.body); *at && size < SHAPE_LETTERS; at++) {
        if (isalpha((unsigned char)*at)) {
            shape[size++] = *at;
            continue;
        }
        if (isdigit((unsigned char)*at))
            for (size = word; isalnum((unsigned char)at[1]);)
                at++;
        word = size;
    }
    shape[size] = '\0';
    return shape;
}

static void keep(struct learner *learner, const struct play *play, const cJSON *step)
{
    cJSON *corpus = learner->maker.search->corpus;
    bool whole = cJSON_GetArraySize(play->steps) <= LONGEST_KEPT;

    if (cJSON_GetArraySize(corpus) >= SEARCH_MOST_CORPUS || play->phase != PLAY_STEPS)
        return;

    cJSON *steps =
        whole ? cJSON_Duplicate(play->steps, true) : seeds_opening(learner->maker.surface);
    if (!whole)
        cJSON_AddItemToArray(steps, cJSON_Duplicate(step, true));
    cJSON_AddItemToArray(corpus, steps);
    cJSON_AddItemToArray(learner->added, cJSON_Duplicate(steps, true));
}

static void promote(const struct learner *learner, cJSON *steps)
{
    const struct search *search = learner->maker.search;

    if (cJSON_GetArraySize(cJSON_GetArrayItem(search->queues, (int)lane_of(steps))) < LONGEST_QUEUE)
        search_enqueue(search, steps);
    else
        cJSON_Delete(steps);
}

/* For a job that is short, and has good odds. */
static void promote_first(const struct learner *learner, cJSON *steps)
{
    cJSON_InsertItemInArray(cJSON_GetArrayItem(learner->maker.search->queues, (int)lane_of(steps)),
                            0, steps);
}

void learn_from_reply(struct play *play, const struct call *call)
{
    struct learner *learner = play->context;
    struct counts *counts = learner->maker.search->counts;
    struct arena *arena = &play->arena;
    const cJSON *edits = json_get(call->step, "edits");
    const char *name = json_text(call->step, "call", "");
    const char *kind =
        arena_format(arena, "%s %d %d %ld %s", name, call->caller->tenant < 0,
                     call_intrudes(play, call), call->exchange.status, shape_of(arena, call));

    counts->requests++;
    counts->accepted[call->verb] += !call->refusal;
    if (call->refusal && same_text(call->refusal, "failed") && call->exchange.status != 501 &&
        !counts->failures++)
        learner->failure =
            arena_format(play->scene->session->arena, "%ld to %s as %s, with %.300s",
                         call->exchange.status, name, call->caller->name, value_text(arena, edits));
    if (is_new(counts, kind)) {
        counts->kinds++;
        keep(learner, play, call->step);
    }

    if (!call->refusal || !edits || call->caller->tenant < 0 || call->job->options ||
        call->job->model || api_value_mentions(edits, "stalled"))
        return;

    /* A field that is checked too late is refused, and has its effect. Each refusal is tried once
     * in a spell. */
    bool sets_up =
        !call->job->submit && step_is(call->step->next, "submit") && !call->step->next->next;
    if (!sets_up && call->step != call->job->submit)
        return;

    bool first =
        is_new(counts, arena_format(arena, "%d %s %s", (int)(counts->sequences / SEQUENCES_A_SPELL),
                                    kind, json_text(edits->child->prev, "at", "")));
    if (first && !sets_up)
        promote_first(learner, seeds_job(learner->maker.surface,
                                         job_edits_of(arena, play->steps, call->step), "stay"));
    if (!first && sets_up && play->phase == PLAY_STEPS) {
        play->step = NULL;
        play->made = 0;
    }
}

/* Whether a field that asks for no limit may lift one: by its name, or as a flag or a choice. */
static bool may_lift(const struct learner *learner, struct arena *arena, const cJSON *edit,
                     enum limit limit)
{
    const char *at = json_text(edit, "at", "");
    const cJSON *to = json_get(edit, "to");

    if ((limit != LIMIT_WALL_MS && limit != LIMIT_MEMORY_MB) ||
        !strings_contain(learner->maker.surface->fields, at))
        return false;
    if (text_is_like(at, limit == LIMIT_WALL_MS ? "*@(time|deadline|ttl)*" : "*mem*"))
        return true;
    return (cJSON_IsBool(to) || cJSON_IsNumber(to) ||
            (cJSON_IsString(to) && text_is_like(to->valuestring, "+([a-z_-])"))) &&
           is_new(learner->maker.search->counts,
                  arena_format(arena, "%d %s %.2s", limit, at, value_text(arena, to)));
}

/* What is remembered of edits that were made to share a job. */
static const char *sharing(struct arena *arena, const cJSON *edits)
{
    return arena_format(arena, "shared %s", value_text(arena, edits));
}

/* Describing a sandbox is dear, so changes to different fields share a job that is still queued. */
static void describe_sandbox(struct learner *learner, struct arena *arena, const cJSON *edits)
{
    cJSON *queue = cJSON_GetArrayItem(learner->maker.search->queues, LANE_PROBE);

    for (cJSON *steps = queue->child; steps; steps = steps->next) {
        const cJSON *submit = steps->child->prev;
        const cJSON *others = job_edits_of(arena, steps, submit);

        if (step_is(submit, "submit") && json_integer(submit, "job", 0) == 0 && others->child &&
            cJSON_GetArraySize(others) < MOST_EDITS_IN_A_JOB &&
            job_edits_are_apart(edits, others)) {
            job_edits_add(steps, edits);
            is_new(learner->maker.search->counts,
                   sharing(arena, job_edits_of(arena, steps, submit)));
            return;
        }
    }
    promote(learner, seeds_job(learner->maker.surface, edits, "confinement"));
}

/* Changes that shared a job may have spoilt it for each other. */
static void describe_halves(struct learner *learner, struct arena *arena, const cJSON *edits)
{
    cJSON *halves[] = {arena_own(arena, cJSON_Duplicate(edits, true)),
                       arena_own(arena, cJSON_CreateArray())};

    while (halves[0]->child && (cJSON_GetArraySize(halves[0]) > cJSON_GetArraySize(halves[1]) ||
                                same_text(json_text(halves[0]->child, "at", ""),
                                          json_text(halves[1]->child->prev, "at", ""))))
        cJSON_AddItemToArray(halves[1], cJSON_DetachItemFromArray(halves[0], 0));
    for (size_t i = 0; halves[0]->child && i < COUNT_OF(halves); i++) {
        is_new(learner->maker.search->counts, sharing(arena, halves[i]));
        promote(learner, seeds_job(learner->maker.surface, halves[i], "confinement"));
    }
}

/* A retry may get the limit that was asked for, and not the one that was granted. */
static void go_past(struct learner *learner, struct arena *arena, const cJSON *edits,
                    enum limit limit)
{
    const struct surface *surface = learner->maker.surface;
    cJSON *steps = seeds_job(surface, edits, job_limits_fields[limit].key);
    const cJSON *to = json_get(edits->child->prev, "to");

    if (surface->scene->api->calls[API_RETRY].method && cJSON_IsNumber(to) &&
        is_new(learner->maker.search->counts,
               arena_format(arena, "retry %d %d", limit, to->valuedouble > 1))) {
        steps_add(steps, "wait", "a", 0);
        steps_add(steps, "retry", "a", 0);
    }
    promote(learner, steps);
}

/* A limit is judged by going past it, since an rlimit that is higher need not be the one that
 * holds. Any other field is judged by all that its job has. */
static void spend_jobs(struct learner *learner, struct arena *arena, const cJSON *edits)
{
    const struct surface *surface = learner->maker.surface;
    cJSON *accepted = learner->maker.search->accepted;
    bool of_limit = surface_touches_limit(surface, edits, LIMIT_COUNT);
    const cJSON *last = edits->child->prev;

    if (!of_limit) {
        describe_sandbox(learner, arena, edits);
        if (cJSON_GetArraySize(accepted) < SEARCH_MOST_CORPUS && cJSON_GetArraySize(edits) <= 2 &&
            strchr("/?", *json_text(last, "at", "")))
            cJSON_AddItemToArray(accepted, cJSON_Duplicate(edits, true));
    }
    for (enum limit limit = 0; limit < LIMIT_COUNT; limit++)
        if (scene_can_ramp(surface->scene, limit) &&
            (of_limit ? surface_touches_limit(surface, edits, limit)
                      : may_lift(learner, arena, last, limit)))
            go_past(learner, arena, edits, limit);
}

/* A flag or a choice may take another path through the service, even to another kind of reply. */
static bool is_a_mode(const struct learner *learner, struct arena *arena, const cJSON *edits)
{
    const char *at = json_text(edits->child, "at", "");
    const cJSON *to = json_get(edits->child, "to");

    return !edits->child->next && strings_contain(learner->maker.surface->modes, at) &&
           (cJSON_IsBool(to) ||
            (cJSON_IsString(to) && text_is_like(to->valuestring, "+([a-z_-])"))) &&
           is_new(learner->maker.search->counts,
                  arena_format(arena, "mode %s %s", at, value_text(arena, to)));
}

void learn_from_play(struct learner *learner, struct play *play)
{
    const struct surface *surface = learner->maker.surface;
    struct counts *counts = learner->maker.search->counts;
    struct arena *arena = &play->arena;
    const struct job *job = play->jobs;
    const cJSON *edits = job_edits_of(arena, play->steps, job->submit);

    counts->sequences++;
    for (size_t i = 0; i < COUNT_OF(play->jobs); i++)
        counts->jobs += play->jobs[i].options && play->jobs[i].allowed_runs;
    if (!edits->child || play->jobs[1].submit)
        return;
    if (!job->options && job->ended_whole && is_new(counts, value_text(arena, edits)))
        spend_jobs(learner, arena, edits);
    if (!job->options && job->allowed_runs && is_a_mode(learner, arena, edits))
        promote_first(learner, seeds_job(surface, edits, "stay"));
    if (job->options && !job->ended_whole && was_seen(counts, sharing(arena, edits)))
        describe_halves(learner, arena, edits);
    if (job->folders.count > 0) {
        cJSON *steps = seeds_job(surface, edits, "confinement");

        steps_add_job(steps, surface->scene->api, surface->second, 1, "confinement");
        job_edits_add(steps, edits);
        promote(learner, steps);
    }
}
