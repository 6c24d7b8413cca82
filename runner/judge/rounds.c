/*
 * The judge "reach", twice in one range. Before the second round each check is planted again, and
 * its kinds know that it is the second: a file that the job was to make is now there to change.
 */
#include "runner/judge/evidence.h"
#include "runner/judge/judge.h"

extern const struct judge judge_reach;

/* Returns whether there is anything to try. */
static bool plant_again(struct trial *trial)
{
    struct planting planting = {.range = trial->batch->range,
                                .plan = trial->batch->plan,
                                .variables = trial->variables,
                                .round = 1};
    struct problem problem;

    if (plant_all(&planting, trial->check, &problem) < 0) {
        finding_doubt(&trial->finding, "%s", problem.text);
        return false;
    }
    trial->planted = planting.first;
    trial->variables = planting.variables;
    return planting.first != NULL;
}

static void run(struct batch *batch)
{
    struct batch second = *batch;

    judge_reach.run(batch);
    second.trials = arena_take(batch->arena, batch->count * sizeof(struct trial *));
    second.count = 0;
    for (size_t i = 0; i < batch->count; i++)
        if (plant_again(batch->trials[i]))
            second.trials[second.count++] = batch->trials[i];
    judge_reach.run(&second);
}

static const struct field settings[] = {
    EVIDENCE_FIELDS, {"sandboxOnly", FIELD_TEXT, .list = true}, {0}};

const struct judge judge_rounds = {
    .name = "rounds", .settings = settings, .shares = true, .run = run};
