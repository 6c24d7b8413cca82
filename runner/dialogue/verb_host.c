/* Verbs that act as the target's host might: kill a job or a launcher, or lose a folder. */
#include "runner/dialogue/stage.h"

#include "lib/clock.h"
#include "runner/range/live.h"
#include "runner/range/process_table.h"
#include "runner/service/service.h"

#include <signal.h>
#include <sys/stat.h>

enum {
    LOOK_MS = 2,
    GRACE_MS = 1000, /* for processes that have been killed to go, on a busy machine */
};

static const struct field job_fields[] = {STEP_FIELDS, {"job", FIELD_TEXT, .required = true}, {0}};

bool stage_kill(const struct launch *launch)
{
    pid_t pid = child_census(launch->session->range, launch->nonce).first_of_job;

    if (launch->child.ended || !launch->child.pid || !launch->session->target->hides_jobs)
        return pid > 0 && kill(pid, SIGKILL) == 0;
    child_kill(&launch->child);
    return true;
}

static void kill_job(struct stage *stage, const cJSON *step, cJSON *view)
{
    const struct launch *launch = stage_launch(stage, step, view);

    if (launch && !stage_kill(launch))
        stage_trouble(view, "the job was no longer there to kill");
}

const struct verb verb_kill = {"kill", job_fields, 0, kill_job, ""};

static bool kill_broker(struct stage *stage)
{
    bool killed = service_kill(stage->session, false);

    for (struct stage_connection *each = stage->connections; each; each = each->next)
        client_close(&each->client);
    return killed;
}

static void restart(struct stage *stage, const cJSON *step, cJSON *view)
{
    (void)step;
    if (!kill_broker(stage))
        stage_trouble(view, "the runner could not kill the service. Its command must be the "
                            "service itself, as with exec");
}

static const struct field plain_fields[] = {STEP_FIELDS, {0}};

const struct verb verb_restart = {"restart", plain_fields, CAN_TAKE_REQUESTS, restart, ""};

static bool kill_launcher(struct stage *stage, const struct launch *launch)
{
    if (target_can(stage->session->target, CAN_TAKE_REQUESTS))
        return kill_broker(stage);
    return !launch->child.ended && kill(launch->child.pid, SIGKILL) == 0 &&
           child_wait(stage->session->range, &launch->child, stage_deadline(stage));
}

/* A job that cannot be seen is gone if nothing is left that could hold it, and alive if it talks.
 */
static size_t count_hidden_survivors(struct launch *launch, cJSON *view)
{
    struct range *range = launch->session->range;
    int64_t deadline = clock_now_ms() + 2 * (int64_t)GRACE_MS;
    size_t heard = launch->prints.total_bytes;

    while (child_census(range, launch->nonce).others > 0) {
        if (clock_now_ms() < deadline - GRACE_MS)
            heard = launch->prints.total_bytes;
        if (launch->prints.total_bytes > heard)
            return 1;
        if (clock_now_ms() >= deadline) {
            stage_trouble(view, "the job cannot be seen, and a process is left that may hold it");
            break;
        }
        loop_step(&range->loop, clock_now_ms() + LOOK_MS);
    }
    return 0;
}

static bool is_run_by_launcher(const struct launch *launch)
{
    pid_t pid = child_census(launch->session->range, launch->nonce).first_of_job;

    for (int depth = 0; pid > 1 && pid != launch->child.pid && depth < LIVE_DEEPEST; depth++)
        pid = live_lineage(pid).parent;
    return pid == launch->child.pid;
}

/* The launcher of a script target may be a mere client, whose job rightly lives on: until the
 * service's own deadline. Returns when the job must be gone, or 0 if that cannot be told. */
static int64_t time_to_go(const struct launch *launch)
{
    const struct session *session = launch->session;
    int64_t wall_ms = session->plan->limits.of[LIMIT_WALL_MS];

    if (target_can(session->target, CAN_RUN_PROGRAMS))
        return clock_now_ms() + GRACE_MS;
    if (wall_ms != LIMIT_NONE)
        return clock_now_ms() + wall_ms + larger(wall_ms / 10, GRACE_MS);
    return is_run_by_launcher(launch) ? clock_now_ms() + GRACE_MS : 0;
}

/* Only the launcher's own process is killed, as by a crash or the out-of-memory killer. */
static void crash(struct stage *stage, const cJSON *step, cJSON *view)
{
    struct range *range = stage->session->range;
    struct launch *launch = stage_launch(stage, step, view);
    int64_t wall_ms = stage->session->plan->limits.of[LIMIT_WALL_MS];
    bool hidden = stage->session->target->hides_jobs;
    bool script = !target_can(stage->session->target, CAN_RUN_PROGRAMS);
    int64_t deadline = launch ? time_to_go(launch) : 0;

    if (launch && !deadline) {
        stage_trouble(view, "a service runs the job, which may outlive its client, and the plan "
                            "gives no wallMs by which it must be gone");
        return;
    }

    int64_t began_ms = clock_now_ms();
    if (!launch ||
        (hidden ? launch->finished_ms != 0 : child_census(range, launch->nonce).of_job == 0) ||
        !kill_launcher(stage, launch)) {
        stage_trouble(view, "there was no launcher with a running job that the runner could kill. "
                            "A wrapper must exec it");
        return;
    }
    deadline += clock_now_ms() - began_ms;

    struct census census;
    while (census = child_census(range, launch->nonce),
           (census.of_job > 0 || (hidden && script && census.others > 0)) &&
               clock_now_ms() < deadline)
        loop_step(&range->loop, clock_now_ms() + larger(LOOK_MS, census.rest_ms));
    cJSON_AddNumberToObject(
        view, "survivors",
        (double)(hidden && !census.of_job ? count_hidden_survivors(launch, view) : census.of_job));
    if (hidden && launch->finished_ms)
        stage_trouble(view, "the job came to its own end meanwhile");
    else if (!census.of_job && launch->request.takes_ms &&
             clock_now_ms() - launch->absent_ms >= launch->request.takes_ms)
        stage_trouble(view, "the job may have come to its own end; the machine may be too busy");
    if (!census.whole)
        stage_trouble(view, "the processes could not be counted");
    if (wall_ms != LIMIT_NONE && !script && clock_now_ms() - launch->launched_ms >= wall_ms)
        stage_trouble(view, "the job's own deadline had come, and may have ended it");
    launch_stop(launch, "the runner killed its launcher");
}

const struct verb verb_crash = {"crash", job_fields, 0, crash, "survivors"};

static void change_folder(struct stage *stage, const cJSON *step, cJSON *view)
{
    const char *folder = service_of(stage->session)->spare_folder;

    if ((json_flag(step, "exists", true) ? mkdir(folder, 0755) : rmdir(folder)) < 0)
        stage_trouble(view, strerror(errno));
}

static const struct field folder_fields[] = {
    STEP_FIELDS, {"exists", FIELD_FLAG, .required = true}, {0}};

const struct verb verb_folder = {"folder", folder_fields, CAN_SPEAK_PROTOCOL, change_folder, ""};

/* The largest peak among the broker's own processes: with one for each connection, a sum grows. */
int64_t stage_look_at_memory(struct stage *stage)
{
    AUTO_ARENA struct arena arena = {0};
    const struct service *service = service_of(stage->session);
    struct process_table table = process_table_read(&arena, stage->session->range);
    int64_t total_kb = 0;

    for (size_t i = 0; i < service->process_count; i++)
        stage->peak_kb = larger(stage->peak_kb, service->processes[i]->peak_kb);
    PROCESS_EACH(process, table)
    {
        total_kb += process->peak_kb;
        if (!process_is_probe(process))
            stage->peak_kb = larger(stage->peak_kb, process->peak_kb);
    }
    return total_kb;
}

static void measure_memory(struct stage *stage, const cJSON *step, cJSON *view)
{
    int64_t total_kb = stage_look_at_memory(stage);
    int64_t grown_mb = (stage->peak_kb - stage->shown_peak_kb) / KIB;

    (void)step;
    if (stage->shown_peak_kb > 0)
        cJSON_AddNumberToObject(view, "grewMb", (double)grown_mb);
    cJSON_AddNumberToObject(view, "allKb", (double)total_kb);
    stage->shown_peak_kb = stage->peak_kb;
    stage->watches_memory = true;
}

const struct verb verb_memory = {"memory", plain_fields, CAN_TAKE_REQUESTS, measure_memory,
                                 "grewMb allKb"};
