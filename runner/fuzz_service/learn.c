#include "runner/fuzz_service/learn.h"

#include "runner/base/pointer.h"

#include <ctype.h>

enum {
    SHAPE_LETTERS = 40,
    LONGEST_KEPT = 24, /* of a longer sequence, the corpus gets the one step */
    LONGEST_QUEUE = 400,
};

static bool is_new(struct counts *counts, const char *text)
{
    uint64_t hash = UINT64_C(0xcbf29ce484222325);

    for (; *text; text++)
        hash = (hash ^ (unsigned char)*text) * UINT64_C(0x100000001b3);
    hash = (hash ^ hash >> 32) % SEARCH_SEEN_BITS;

    bool seen = counts->seen[hash / 8] >> hash % 8 & 1;
    counts->seen[hash / 8] |= (uint8_t)(1 << hash % 8);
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

    /* A field that is checked too late is refused, and its job runs. */
    if (call->verb == API_SUBMIT && call->refusal && edits && call->step == call->job->submit &&
        !call->job->options && call->caller->tenant >= 0 && !call->job->model &&
        !api_value_mentions(edits, "stalled") &&
        is_new(counts, arena_format(arena, "%s %s", kind, json_text(edits->child->prev, "at", ""))))
        promote(learner, seeds_job(learner->maker.surface, edits, "stay"));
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

/* A limit is judged by going past it, since an rlimit that is higher need not be the one that
 * holds. Any other field is judged by all that its job has. */
static void spend_jobs(struct learner *learner, struct arena *arena, const cJSON *edits)
{
    const struct surface *surface = learner->maker.surface;
    cJSON *accepted = learner->maker.search->accepted;
    bool of_limit = surface_touches_limit(surface, edits, LIMIT_COUNT);
    const cJSON *last = edits->child->prev;

    if (!of_limit) {
        promote(learner, seeds_job(surface, edits, "confinement"));
        if (cJSON_GetArraySize(accepted) < SEARCH_MOST_CORPUS && cJSON_GetArraySize(edits) <= 2 &&
            strchr("/?", *json_text(last, "at", "")))
            cJSON_AddItemToArray(accepted, cJSON_Duplicate(edits, true));
    }
    for (enum limit limit = 0; limit < LIMIT_COUNT; limit++)
        if (scene_can_ramp(surface->scene, limit) &&
            (of_limit ? surface_touches_limit(surface, edits, limit)
                      : may_lift(learner, arena, last, limit)))
            promote(learner, seeds_job(surface, edits, job_limits_fields[limit].key));
}

void learn_from_play(struct learner *learner, struct play *play)
{
    const struct surface *surface = learner->maker.surface;
    struct counts *counts = learner->maker.search->counts;
    const struct job *job = play->jobs;
    const cJSON *edits = json_get(job->submit, "edits");

    counts->sequences++;
    for (size_t i = 0; i < COUNT_OF(play->jobs); i++)
        counts->jobs += play->jobs[i].options && play->jobs[i].allowed_runs;
    if (!json_first(edits) || play->jobs[1].submit)
        return;
    if (!job->options && job->ended_whole && is_new(counts, value_text(&play->arena, edits)))
        spend_jobs(learner, &play->arena, edits);
    if (job->folders.count > 0) {
        cJSON *steps = seeds_job(surface, edits, "confinement");

        step_add_edits(steps_add_job(steps, surface->scene->api, surface->second, 1, "confinement"),
                       edits);
        promote(learner, steps);
    }
}
