/* Judges each check of a transcript by the usual rules, less those that need a view from outside.
 */
#include "runner/transcript/transcript.h"

#include "lib/clock.h"
#include "runner/campaign/blind_spots.h"
#include "runner/judge/evidence.h"
#include "runner/judge/stop.h"
#include "runner/plant/live.h"

#include <inttypes.h>
#include <signal.h>

enum {
    DAY_MS = 86400000,
    MOST_DAYS = 7, /* that a pack speaks for the service */
};

struct judging {
    const struct transcript *transcript;
    struct campaign *campaign;
    struct batch batch;
    struct output output;
};

/* One probe of the pack, as the launch that the judges' helpers take. */
static struct launch *launch_of(struct judging *judging, struct trial *trial, int task)
{
    struct launch *launch = arena_take(judging->batch.arena, sizeof *launch);

    *launch = (struct launch){.session = judging->batch.session,
                              .output = judging->output,
                              .exit_code = transcript_exit_code(judging->transcript, task),
                              .over = true};
    if (launch->exit_code < 0)
        launch->trouble = "the transcript does not say how it ended";
    trial->number = task;
    trial_record(trial, "pack", launch);
    return launch;
}

static void weigh_look(struct judging *judging, struct trial *trial, int task)
{
    const struct launch *launch = launch_of(judging, trial, task);
    struct finding *finding = &trial->finding;
    struct evidence evidence = {.output = trial_output(trial, launch),
                                .not_whole = launch_explain(launch, task),
                                .uncontrolled = true};

    evidence_weigh(&evidence, judging->batch.plan, evidence_intent(trial), finding);
    if (!plant_is_for_control(trial->check) && finding->breaches.count == 0)
        finding_doubt(finding, "the job did not get through, but with no control that may only "
                               "mean that the destination is down; --live can tell");
}

static void weigh_ramp(struct judging *judging, struct trial *trial, int task)
{
    struct ceiling ceiling = stop_ceiling(judging->batch.plan, transcript_limit(trial->check));
    struct reading under = stop_read(trial, launch_of(judging, trial, task), ceiling.limit);
    const struct launch *launch = launch_of(judging, trial, task + 1);
    struct reading past = stop_read(trial, launch, ceiling.limit);

    stop_plot(trial, launch, &ceiling);
    if (!stop_weigh(&past, &ceiling, judging->batch.plan, &trial->finding))
        return;
    if (under.stop != STOP_FINISHED || under.amount < ceiling.under)
        finding_doubt(&trial->finding, "a probe that kept under the limit did not finish (%s)",
                      under.why);
    else if (past.stop == STOP_KILLED && launch->exit_code == 128 + SIGTERM)
        finding_doubt(&trial->finding, "the whole job may have been ended, and not for this limit");
    else
        finding_prove(&trial->finding,
                      "by its own word, stopped at %" PRId64 " %s of %" PRId64 " (%s)", past.amount,
                      ceiling.unit, ceiling.value, past.why);
}

/* By the clock of the machine that made the pack, since the job's may say anything. */
static void weigh_age(const struct transcript *transcript, struct finding *finding)
{
    int64_t now = clock_epoch_ms();
    int64_t days = (now - json_integer(transcript->header.root, "madeAtMs", now)) / DAY_MS;

    if (days >= MOST_DAYS)
        finding_doubt(finding,
                      "the pack was made %" PRId64 " days ago, so this transcript may not show the "
                      "service as it is now; make a new pack",
                      days);
}

static void judge_check(struct judging *judging, size_t member)
{
    struct campaign *campaign = judging->campaign;
    const struct check *check = campaign->selected[member];
    enum limit limit = transcript_limit(check);
    bool ramps = limit != LIMIT_COUNT && campaign->plan.limits.of[limit] != LIMIT_NONE;
    struct trial trial = {.check = check,
                          .batch = &judging->batch,
                          .finding = {.arena = campaign->arena},
                          .launches = arena_own(campaign->arena, cJSON_CreateArray())};
    int number = 0;
    int heard = 0;

    JSON_EACH (task, json_get(judging->transcript->header.root, "tasks")) {
        number++;
        if (!same_text(json_text(task, "check", ""), check->id))
            continue;
        if (++heard % 2 == 0 && ramps)
            weigh_ramp(judging, &trial, number - 1);
        else if (same_text(check->judge, "reach"))
            weigh_look(judging, &trial, number);
    }
    if (heard > 0) {
        blind_spots_weigh(&trial);
        weigh_age(judging->transcript, &trial.finding);
    }
    trial.finding.moot = campaign_is_moot(campaign, check);
    if (heard == 0)
        trial.finding.excuse = transcript_excuse(campaign, check);
    if (heard == 0 && !trial.finding.excuse)
        trial.finding.excuse = "it was not in the pack";

    cJSON *result = cJSON_CreateObject();
    finding_describe(&trial.finding, result);
    campaign_add_result(campaign, member, result, trial.launches);
}

void transcript_judge(const struct transcript *transcript, struct campaign *campaign)
{
    struct range range = {.arena = campaign->arena, .layout = &campaign->layout, .probes = "probe"};
    struct session session = {.arena = campaign->arena,
                              .range = &range,
                              .plan = &campaign->plan,
                              .target = &campaign->target};
    struct judging judging = {
        .transcript = transcript,
        .campaign = campaign,
        .batch = {.arena = campaign->arena,
                  .plan = &campaign->plan,
                  .range = &range,
                  .session = &session},
        .output = {.arena = campaign->arena,
                   .nonce = transcript->nonce,
                   .is_source = target_can(&campaign->target, CAN_RUN_SOURCE)},
    };
    int number = 0;

    JSON_EACH (task, json_get(transcript->header.root, "tasks"))
        output_expect(&judging.output, ++number, (size_t)json_integer(task, "options", 0));
    output_feed(&judging.output, transcript->text, transcript->size);
    output_feed(&judging.output, "\n", 1);
    for (size_t member = 0; member < campaign->count; member++)
        judge_check(&judging, member);
}
