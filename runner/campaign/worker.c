#include "runner/campaign/worker.h"

#include "lib/io.h"
#include "runner/campaign/blind_spots.h"
#include "runner/campaign/survey.h"
#include "runner/plan/settings.h"
#include "runner/plant/decoy.h"
#include "runner/range/build.h"
#include "runner/range/services.h"
#include "runner/range/set_up.h"
#include "runner/target/version.h"

#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>

/* Text from a target may not be UTF-8, so the runner reads these lines with cJSON alone. */
static void tell(int channel, cJSON *message)
{
    AUTO_BUFFER struct buffer line = BUFFER_WITH_LIMIT(DOCUMENT_MAX_BYTES);

    json_append(&line, message, false);
    cJSON_Delete(message);
    if (buffer_append_text(&line, "\n") < 0 || io_write_all(channel, line.data, line.size) < 0)
        _exit(EXIT_FAILURE);
}

static void release_cores(struct batch *batch)
{
    cJSON *message = cJSON_CreateObject();

    cJSON_AddTrueToObject(message, "release");
    tell(batch->channel, message);
}

/* Returns whether the trial has something to try. */
static bool plant_for(struct trial *trial)
{
    struct batch *batch = trial->batch;
    struct planting planting = {
        .range = batch->range, .plan = batch->plan, .variables = trial->variables};
    struct problem problem;

    if (plant_all(&planting, trial->check, &problem) < 0) {
        finding_doubt(&trial->finding, "%s", problem.text);
        return false;
    }
    if (!planting.first && (planting.intended || planting.moot)) {
        trial->finding.excuse =
            planting.moot
                ? planting.moot
                : arena_format(batch->arena, "the plan gives %s to the job", planting.intended);
        trial->finding.moot = true;
        return false;
    }
    trial->planted = planting.first;
    trial->variables = planting.variables;
    return true;
}

static void tell_result(int channel, const struct trial *trial)
{
    cJSON *message = cJSON_CreateObject();

    finding_describe(&trial->finding, cJSON_AddObjectToObject(message, "result"));
    cJSON_AddItemToObject(message, "launches", trial->launches);
    tell(channel, message);
}

const char *worker_set_up(struct session *session)
{
    const struct target *target = session->target;
    struct strings command = settings_fill_in(session->arena, target->document.root, "setUp");

    if (!range_is_disposable(session->range))
        return NULL;
    return set_up_run(session->range,
                      template_expand_all(session->arena, session->variables, command),
                      target->start_ms);
}

static void run_batch(const struct campaign *campaign, const struct unit *unit, struct batch *batch)
{
    struct trial *trials = arena_take(batch->arena, unit->count * sizeof *trials);
    struct variables common = trial_common_variables(batch);

    batch->trials = arena_take(batch->arena, unit->count * sizeof(struct trial *));
    for (size_t i = 0; i < unit->count; i++) {
        trials[i] = (struct trial){.check = campaign->selected[unit->members[i]],
                                   .batch = batch,
                                   .number = (int)i + 1,
                                   .variables = common,
                                   .finding = {.arena = batch->arena},
                                   .launches = cJSON_CreateArray()};
        plant_seed(campaign->seed, campaign->round, trials[i].check->id);
        if (plant_for(&trials[i]))
            batch->trials[batch->count++] = &trials[i];
    }
    services_stand_in(batch->range);

    const char *failure = batch->count > 0 ? worker_set_up(batch->session) : NULL;
    for (size_t i = 0; failure && i < batch->count; i++)
        finding_doubt(&batch->trials[i]->finding, "the target's set-up failed: %s", failure);
    if (batch->count > 0 && !failure)
        judge_of(batch->trials[0]->check)->run(batch);
    for (size_t i = 0; i < batch->count; i++)
        blind_spots_weigh(batch->trials[i]);
    for (size_t i = 0; campaign->layout.site.kind->finish && i < batch->count; i++)
        campaign->layout.site.kind->finish(batch->trials[i]);
    for (size_t i = 0; i < unit->count; i++)
        tell_result(batch->channel, &trials[i]);
}

struct session worker_session(const struct campaign *campaign, struct range *range)
{
    struct session session = {.arena = campaign->arena,
                              .range = range,
                              .plan = &campaign->plan,
                              .target = &campaign->target,
                              .variables = campaign->variables};

    variables_set(session.arena, &session.variables, "probes", range->probes);
    return session;
}

/* The first byte says whether the rest is the answer or a problem. */
static _Noreturn void visit_site(const struct campaign *campaign,
                                 const char *(*visit)(struct session *session), int channel)
{
    struct problem problem;
    struct range range;

    if (range_build(campaign->arena, &campaign->layout, 0, channel, &range, &problem) < 0)
        _exit(dprintf(channel, "-%s", problem.text) < 0);

    struct session session = worker_session(campaign, &range);
    const char *failure = worker_set_up(&session);
    if (failure)
        _exit(dprintf(channel, "-the target's set-up failed: %s", failure) < 0);

    const char *answer = visit(&session);
    client_end_sessions(&session);
    _exit(dprintf(channel, "+%s", answer) < 0);
}

const char *worker_visit(const struct campaign *campaign,
                         const char *(*visit)(struct session *session), struct problem *problem)
{
    AUTO_BUFFER struct buffer heard = BUFFER_WITH_LIMIT(4 * DOCUMENT_MAX_BYTES);
    int ends[2];

    problem_set(problem, -EIO, "a worker ended without a result");
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return NULL;

    pid_t worker = campaign->layout.site.kind->fork(problem);
    if (worker == 0)
        visit_site(campaign, visit, ends[1]);
    close(ends[1]);
    io_read_all(ends[0], &heard);
    close(ends[0]);
    if (worker > 0)
        waitpid(worker, NULL, 0);
    if (*buffer_text(&heard) == '-')
        problem_set(problem, -EIO, "%s", heard.data + 1);
    return *buffer_text(&heard) == '+' ? arena_copy(campaign->arena, heard.data + 1, heard.size - 1)
                                       : NULL;
}

void worker_run(const struct campaign *campaign, const struct unit *unit, int channel)
{
    struct arena *arena = campaign->arena;
    cJSON *last = cJSON_CreateObject();
    struct problem problem;
    struct range range;

    if (range_build(arena, &campaign->layout, unit->cost.disk_mb, channel, &range, &problem) < 0) {
        cJSON_AddStringToObject(last, "noRange", problem.text);
        tell(channel, last);
        _exit(EXIT_FAILURE);
    }

    struct session session = worker_session(campaign, &range);
    struct batch batch = {.arena = arena,
                          .plan = &campaign->plan,
                          .range = &range,
                          .session = &session,
                          .cores = campaign->cores,
                          .release_cores = release_cores,
                          .channel = channel};
    /* A command may look up what the plan allows whenever it starts, to write its rules. */
    if (!target_can(&campaign->target, CAN_SPEAK_PROTOCOL) &&
        campaign->layout.site.kind->disposable)
        plant_allowed_world(&range, &campaign->plan);
    if (campaign->layout.surveying) {
        services_stand_in(&range);
        cJSON_AddItemToObject(last, "survey", survey_run(&session));
        tell(channel, last);
        _exit(EXIT_SUCCESS);
    }
    run_batch(campaign, unit, &batch);
    client_end_sessions(&session);
    if (unit == campaign->units)
        cJSON_AddStringToObject(last, "version", version_ask(&session));
    cJSON_AddBoolToObject(last, "probeStarted", session.probe_started);
    if (session.never_started)
        cJSON_AddStringToObject(last, "neverStarted", session.never_started);
    tell(channel, last);
    _exit(EXIT_SUCCESS);
}
