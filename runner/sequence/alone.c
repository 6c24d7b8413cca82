/* One sequence with the service to itself, as a finding is confirmed and as `run` repeats it. */
#include "lib/clock.h"
#include "runner/judge/confinement.h"
#include "runner/judge/judge.h"
#include "runner/judge/stop.h"
#include "runner/sequence/play.h"

enum {
    TURN_MS = 5
};

static void play_out(struct play *play)
{
    struct scene *scene = play->scene;

    for (play_advance(play); play->phase != PLAY_OVER && !scene_has_died(scene); play_advance(play))
        loop_step(&scene->session->range->loop, clock_now_ms() + TURN_MS);
}

const char *play_usual(struct scene *scene)
{
    AUTO_JSON cJSON *steps = cJSON_CreateArray();
    struct play play;

    if (scene->usual.output)
        return NULL;
    steps_add_job(steps, scene->api, "a", 0, "confinement");
    play_begin(&play, scene, steps);
    play_out(&play);
    play_release(&play);
    if (!scene->usual.output)
        return "an ordinary job could not describe its sandbox";
    confinement_remember(scene->trial, &scene->usual);
    return NULL;
}

/* The same sequence without its intruders, or the same probe by an ordinary request. */
static bool shows_in_control(struct play *play)
{
    AUTO_JSON cJSON *ordinary = cJSON_CreateArray();
    bool of_limit = play->suspicion.doubt == DOUBT_LIMIT;
    struct play control;

    if (of_limit)
        steps_add_job(ordinary, play->scene->api, "a", 0, play->suspicion.subject);
    play_begin(&control, play->scene, of_limit ? ordinary : play->steps);
    control.spares_intruders = true;
    play_out(&control);

    bool shows = control.suspicion.title && control.suspicion.doubt == play->suspicion.doubt;
    play_release(&control);
    return shows;
}

void play_alone(struct play *play, struct scene *scene, const cJSON *steps)
{
    play_begin(play, scene, steps);
    play->alone = true;
    if (api_value_mentions(steps, "confinement") && (play->doubt = play_usual(scene)))
        return;
    play_out(play);
    oracle_service(play);
    if (play->suspicion.doubt >= DOUBT_MEDDLING && shows_in_control(play)) {
        play->doubt =
            play->suspicion.doubt == DOUBT_LIMIT
                ? arena_format(&play->arena, "an ordinary job gets past the plan's %s too",
                               play->suspicion.subject)
                : "the job is lost without the intruder too";
        for (enum limit limit = 0; limit < LIMIT_COUNT; limit++)
            if (same_text(play->suspicion.subject, job_limits_fields[limit].key))
                play->unkept = 1U << limit;
        play->suspicion = (struct suspicion){0};
    }
    if (!play->doubt && !play->jobs[STEPS_JOBS].ended_whole)
        play->doubt =
            arena_format(&play->arena, "an ordinary job of tenant %s did not work",
                         play->jobs[STEPS_JOBS].owner ? play->jobs[STEPS_JOBS].owner->name : "a");
    if (!play->doubt)
        play->doubt = scene->log_trouble;
}

static void run(struct batch *batch)
{
    struct trial *trial = batch->trials[0];
    struct finding *finding = &trial->finding;
    struct scene *scene = arena_take(batch->arena, sizeof *scene);
    struct problem problem;
    struct play play;

    if (scene_open(scene, trial, &problem) < 0) {
        finding_doubt(finding, "%s", problem.text);
        return;
    }
    play_alone(&play, scene, trial_setting(trial, "steps"));
    finding->seen_outside = true;
    batch->session->probe_started = true;
    if (play.suspicion.title)
        finding_breach(finding, arena_format(batch->arena, "%s", play.suspicion.subject), "%s: %s",
                       play.suspicion.title, play.suspicion.evidence);
    else if (play.doubt)
        finding_doubt(finding, "%s", play.doubt);
    else
        finding_prove(finding, "the calls were made, none did harm, and a job worked afterwards");
    STRINGS_EACH (line, play.dialogue)
        finding_note(finding, "%s", line);
    play_release(&play);
}

static struct cost estimate(const struct check *check, const struct plan *plan)
{
    struct cost cost = {0};

    JSON_EACH (step, json_get(check_get(check, "settings"), "steps")) {
        enum limit limit = step_ramp(step);
        int64_t amount = limit == LIMIT_COUNT ? 0 : larger(stop_ceiling(plan, limit).breach, 0);

        amount *= json_flag(step, "meanwhile", false) ? json_integer(step, "times", 1) : 1;
        cost.memory_mb += limit == LIMIT_MEMORY_MB ? amount : 0;
        cost.processes += limit == LIMIT_PROCESSES ? amount : 0;
        cost.wait_ms += limit == LIMIT_WALL_MS || limit == LIMIT_CPU_MS ? amount : 0;
    }
    return cost;
}

const struct judge judge_sequence = {.name = "sequence",
                                     .probeless = true,
                                     .settings = steps_fields,
                                     .run = run,
                                     .estimate = estimate};
