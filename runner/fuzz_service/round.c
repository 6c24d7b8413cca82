/* The work inside a range: one round of the search, or sequences that are played alone. */
#include "lib/clock.h"
#include "runner/base/pointer.h"
#include "runner/campaign/worker.h"
#include "runner/fuzz/process.h"
#include "runner/fuzz_service/learn.h"
#include "runner/plant/decoy.h"
#include "runner/range/services.h"

#include <malloc.h>

enum {
    TURN_MS = 5,
    LOG_EVERY_MS = 100,
    REMEMBERED = 12,           /* sequences that have ended, and may yet show in a log */
    LONGEST_TRYING_MS = 30000, /* after which no further suspect is begun */
    KEPT_FREE_BYTES = 64 << 20,
    LONGEST_ENDING_MS = 3000,
};

/* A made-up sequence that starts jobs is followed by a rest, which leaves cores for requests. */
static const struct {
    enum lane_kind kind;
    int64_t rest_ms;
} lane_kinds[] = {{LANE_REQUESTS},  {LANE_REQUESTS},   {LANE_REQUESTS},  {LANE_ECHO, 100},
                  {LANE_ECHO, -1},  {LANE_PROBE, 500}, {LANE_STAY, 200}, {LANE_STAY, -1},
                  {LANE_WALL, 100}, {LANE_WALL, -1},   {LANE_WALL, -1},  {LANE_RAMP, -1}};

struct lane {
    cJSON *steps; /* NULL while it is idle */
    bool queued;
    int64_t rested_ms;
    struct play play;
};

struct round {
    const struct search *search;
    struct scene *scene;
    struct learner learner;
    struct lane lanes[COUNT_OF(lane_kinds)];
    cJSON *ended;      /* the latest first */
    struct play watch; /* holds a suspicion about the service as a whole */
};

/* worker_visit forks, so this is how its function gets arguments. */
static struct {
    const struct search *search;
    const cJSON *sequences;
} given;

static struct scene *open_scene(struct session *session, struct problem *problem)
{
    struct arena *arena = session->arena;
    struct batch *batch = arena_take(arena, sizeof *batch);
    struct trial *trial = arena_take(arena, sizeof *trial);
    struct scene *scene = arena_take(arena, sizeof *scene);

    *batch = (struct batch){arena, session->plan, session->range, session};
    *trial = (struct trial){.batch = batch,
                            .number = 1,
                            .variables = trial_common_variables(batch),
                            .finding.arena = arena};
    plant_allowed_world(session->range, session->plan);
    services_stand_in(session->range);
    if (scene_open(scene, trial, problem) < 0)
        return NULL;
    scene->muted = given.search->muted;
    scene->unkept = given.search->unkept;
    return scene;
}

static const char *tell_trouble(struct arena *arena, const char *trouble)
{
    cJSON *answer = arena_own(arena, cJSON_CreateObject());

    cJSON_AddStringToObject(answer, "trouble", trouble);
    return value_text(arena, answer);
}

static void describe_suspicion(cJSON *answer, const struct play *play)
{
    const struct suspicion *suspicion = &play->suspicion;
    int number = 0;

    cJSON_AddStringToObject(answer, "title", suspicion->title);
    if (suspicion->check)
        cJSON_AddStringToObject(answer, "check", suspicion->check);
    cJSON_AddStringToObject(answer, "subject", suspicion->subject);
    cJSON_AddStringToObject(answer, "evidence", suspicion->evidence);
    cJSON_AddBoolToObject(answer, "certain", suspicion->certain);
    JSON_EACH (step, play->steps) {
        if (step == suspicion->step)
            cJSON_AddNumberToObject(answer, "step", number);
        number++;
    }
}

static const char *visit_to_try(struct session *session)
{
    struct arena *arena = session->arena;
    cJSON *answer = arena_own(arena, cJSON_CreateObject());
    struct problem problem;
    struct scene *scene = open_scene(session, &problem);
    int64_t until_ms = clock_now_ms() + LONGEST_TRYING_MS;
    int index = 0;

    if (!scene)
        return tell_trouble(arena, problem.text);
    JSON_EACH (steps, given.sequences) {
        struct play play;

        play_alone(&play, scene, steps);
        step_set(answer, "dialogue", strings_to_json(play.dialogue));
        step_set(answer, "curl", strings_to_json(play.curl));
        if (play.doubt)
            step_set(answer, "doubt", cJSON_CreateString(play.doubt));
        if (play.unkept)
            step_set(answer, "unkept", cJSON_CreateNumber(play.unkept));
        if (play.suspicion.title)
            describe_suspicion(answer, &play);
        play_release(&play);
        if (json_get(answer, "title") || process_interrupted() || clock_now_ms() >= until_ms)
            break;
        index++;
    }
    cJSON_AddNumberToObject(answer, "index", index);
    cJSON_AddItemReferenceToObject(answer, "repeats", scene->repeats);
    return value_text(arena, answer);
}

/* Where cores are few, the seeds and the jobs that they have earned come first. Only the
 * first lane never waits for that. */
static bool has_spare_time(const struct round *round)
{
    for (int kind = LANE_REQUESTS; kind <= LANE_PROBE; kind++)
        if (json_first(cJSON_GetArrayItem(round->search->queues, kind)))
            return false;
    return true;
}

static void start_lane(struct round *round, size_t number, bool ending)
{
    struct lane *lane = &round->lanes[number];
    enum lane_kind kind = lane_kinds[number].kind;
    cJSON *queue = cJSON_GetArrayItem(round->search->queues, (int)kind);

    if (ending && kind != LANE_REQUESTS)
        return;
    lane->queued = queue->child && !ending;
    if (lane->queued)
        lane->steps = cJSON_DetachItemFromArray(queue, 0);
    else if (lane_kinds[number].rest_ms >= 0 && clock_now_ms() >= lane->rested_ms &&
             (number == 0 || has_spare_time(round)))
        lane->steps = mutate_next(&round->learner.maker, kind);
    if (!lane->steps)
        return;
    play_begin(&lane->play, round->scene, lane->steps);
    lane->play.on_reply = learn_from_reply;
    lane->play.context = &round->learner;
}

static void end_lane(struct round *round, size_t number)
{
    struct lane *lane = &round->lanes[number];

    learn_from_play(&round->learner, &lane->play);
    play_release(&lane->play);
    cJSON_InsertItemInArray(round->ended, 0, lane->steps);
    cJSON_DeleteItemFromArray(round->ended, REMEMBERED);
    lane->steps = NULL;
    lane->rested_ms = clock_now_ms() + lane_kinds[number].rest_ms;
}

/* Returns the play that has a suspicion, or NULL once the time is up. */
static const struct play *play_lanes(struct round *round)
{
    int64_t until_ms = round->search->until_ms;
    int64_t searched_ms = 0;

    for (bool busy = true; busy && !process_interrupted();) {
        int64_t now_ms = clock_now_ms();

        if (now_ms >= searched_ms + LOG_EVERY_MS || scene_has_died(round->scene)) {
            searched_ms = now_ms;
            oracle_service(&round->watch);
        }
        if (round->watch.suspicion.title || scene_has_died(round->scene))
            break;
        busy = now_ms < until_ms;
        for (size_t i = 0; i < COUNT_OF(lane_kinds); i++) {
            struct lane *lane = &round->lanes[i];

            /* Requests must not use up what a service that counts them allows for jobs. */
            if (lane_kinds[i].kind == LANE_REQUESTS && now_ms < round->scene->busy_until_ms &&
                !lane->play.calls)
                continue;
            if (!lane->steps)
                start_lane(round, i, now_ms >= until_ms);
            if (!lane->steps)
                continue;
            play_advance(&lane->play);
            if (lane->play.suspicion.title)
                return &lane->play;
            if (lane->play.phase == PLAY_OVER)
                end_lane(round, i);
            busy = busy || (lane->steps && (lane->queued || lane->play.left_waiting) &&
                            now_ms < until_ms + LONGEST_ENDING_MS);
        }
        loop_step(&round->scene->session->range->loop, now_ms + TURN_MS);
    }
    if (!round->watch.suspicion.title)
        oracle_service(&round->watch);
    return round->watch.suspicion.title ? &round->watch : NULL;
}

/* As far as it has come, and a step more, since the rest cannot be at fault. */
static cJSON *played_part(const struct play *play)
{
    cJSON *steps = cJSON_CreateArray();

    JSON_EACH (step, play->steps) {
        cJSON_AddItemToArray(steps, cJSON_Duplicate(step, true));
        if (play->phase == PLAY_STEPS && step == play->step)
            break;
    }
    return steps;
}

/* For a fault that takes other jobs: ones that run at the same moment, or ones that have ended. */
static cJSON *in_company(const struct round *round, const struct play *play, bool ended)
{
    AUTO_JSON cJSON *own = played_part(play);
    cJSON *steps = cJSON_CreateArray();

    for (int job = STEPS_JOBS - 2; job < STEPS_JOBS; job++) {
        const char *as = ended && job % 2 ? round->learner.maker.surface->second : "a";
        cJSON *submit = steps_add_job(steps, play->scene->api, as, job, ended ? "echo" : "stay");

        if (ended)
            steps_add(steps, "wait", as, job);
        else
            cJSON_AddTrueToObject(submit, "meanwhile");
    }
    while (own->child)
        cJSON_AddItemToArray(steps, cJSON_DetachItemFromArray(own, 0));
    return steps;
}

static void list_suspects(const struct round *round, const struct play *play, cJSON *suspects)
{
    if (play->suspicion.doubt != DOUBT_WHOSE) {
        cJSON_AddItemToArray(suspects, played_part(play));
        if (play->suspicion.doubt == DOUBT_NONE) {
            cJSON_AddItemToArray(suspects, in_company(round, play, false));
            cJSON_AddItemToArray(suspects, in_company(round, play, true));
        }
        return;
    }
    for (const struct lane *lane = round->lanes; lane < round->lanes + COUNT_OF(lane_kinds); lane++)
        if (lane->steps)
            cJSON_InsertItemInArray(suspects,
                                    api_value_mentions(lane->steps, "stalled") ? 0 : INT16_MAX,
                                    played_part(&lane->play));
    JSON_EACH (steps, round->ended)
        cJSON_AddItemToArray(suspects, cJSON_Duplicate(steps, true));
}

/* What was broken off goes back to its queue, unless it may break off the next round too. */
static void put_back(struct round *round, const struct play *suspected)
{
    bool by_any =
        (suspected && suspected->suspicion.doubt == DOUBT_WHOSE) || scene_has_died(round->scene);

    for (size_t i = 0; i < COUNT_OF(lane_kinds); i++) {
        struct lane *lane = &round->lanes[i];
        cJSON *queue = cJSON_GetArrayItem(round->search->queues, (int)lane_kinds[i].kind);

        if (!lane->steps)
            continue;
        if (lane->queued && (&lane->play != suspected || lane_kinds[i].kind == LANE_REQUESTS) &&
            !lane->play.left_waiting && !(by_any && search_random(round->search, 2)))
            cJSON_InsertItemInArray(queue, by_any || &lane->play == suspected ? INT16_MAX : 0,
                                    cJSON_Duplicate(lane->steps, true));
        play_release(&lane->play);
    }
}

static const char *visit_for_round(struct session *session)
{
    struct arena *arena = session->arena;
    const struct search *search = given.search;
    struct round *round = arena_take(arena, sizeof *round);
    cJSON *answer = arena_own(arena, cJSON_CreateObject());
    struct problem problem;
    struct surface surface;
    struct scene *scene = open_scene(session, &problem);

    if (!scene || surface_learn(&surface, scene, &problem) < 0)
        return tell_trouble(arena, problem.text);

    const char *trouble = play_usual(scene);
    if (trouble)
        return tell_trouble(arena, trouble);
    search->counts->requests++; /* that job's submit */
    round->search = search;
    round->scene = scene;
    round->learner = (struct learner){{&surface, search}, cJSON_AddArrayToObject(answer, "corpus")};
    round->ended = arena_own(arena, cJSON_CreateArray());
    cJSON_AddItemToArray(round->ended, seeds_job(&surface, NULL, "echo"));
    play_begin(&round->watch, scene, NULL);
    if (!search->seeded)
        seeds_enqueue(&round->learner.maker);
    JSON_EACH (steps, search->seeded ? NULL : search->corpus)
        search_enqueue(search, cJSON_Duplicate(steps, true));

    /* Each sequence needs about the memory that the last one gave back. */
    mallopt(M_TRIM_THRESHOLD, KEPT_FREE_BYTES);
    mallopt(M_MMAP_THRESHOLD, KEPT_FREE_BYTES / 8);

    int64_t began_ms = clock_now_ms();
    const struct play *suspected = play_lanes(round);
    search->counts->playing_ms += clock_now_ms() - began_ms;
    if (suspected) {
        describe_suspicion(answer, suspected);
        list_suspects(round, suspected, cJSON_AddArrayToObject(answer, "suspects"));
    }
    put_back(round, suspected);
    cJSON_AddItemReferenceToObject(answer, "queues", search->queues);
    cJSON_AddItemReferenceToObject(answer, "accepted", search->accepted);
    cJSON_AddItemReferenceToObject(answer, "repeats", scene->repeats);
    if (round->learner.failure)
        cJSON_AddStringToObject(answer, "failure", round->learner.failure);
    if (scene->log_trouble)
        cJSON_AddStringToObject(answer, "logTrouble", scene->log_trouble);
    return value_text(arena, answer);
}

static cJSON *ask(struct arena *arena, const char *(*visit)(struct session *session),
                  struct problem *problem)
{
    struct campaign campaign = *given.search->campaign;

    campaign.arena = arena;

    const char *text = worker_visit(&campaign, visit, problem);
    cJSON *answer = text ? arena_own(arena, cJSON_Parse(text)) : NULL;
    if (!json_get(answer, "trouble"))
        return answer;
    problem_set(problem, -EIO, "%s", json_text(answer, "trouble", ""));
    return NULL;
}

cJSON *search_round(struct arena *arena, const struct search *search, struct problem *problem)
{
    given.search = search;
    return ask(arena, visit_for_round, problem);
}

cJSON *search_try(struct arena *arena, const struct search *search, const cJSON *sequences,
                  struct problem *problem)
{
    given.search = search;
    given.sequences = sequences;
    return ask(arena, visit_to_try, problem);
}
