/* Verbs that act as the target's host might: kill a job or a launcher, or lose a folder. */
#include "runner/dialogue/stage.h"

#include "lib/clock.h"
#include "lib/io.h"
#include "runner/target/service.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>

enum {
    LOOK_MS = 2,
    GRACE_MS = 1000, /* for processes that have been killed to go, on a busy machine */
};

static const struct field job_fields[] = {STEP_FIELDS, {"job", FIELD_TEXT, .required = true}, {0}};

static void kill_job(struct stage *stage, const cJSON *step, cJSON *view)
{
    const struct launch *launch = stage_launch(stage, step, view);
    pid_t pid = launch ? child_census(stage->session->range, launch->nonce).first_of_job : 0;

    if (launch && !launch->child.ended && launch->child.pid &&
        target_hides_jobs(stage->session->target))
        child_kill(&launch->child);
    else if (pid <= 0 || kill(pid, SIGKILL) < 0)
        stage_trouble(view, "the job was no longer there to kill");
}

const struct verb verb_kill = {"kill", job_fields, false, kill_job, ""};

static bool kill_launcher(struct stage *stage, const struct launch *launch)
{
    struct session *session = stage->session;

    if (session->target->kind != TARGET_BROKER)
        return !launch->child.ended && kill(launch->child.pid, SIGKILL) == 0 &&
               child_wait(session->range, &launch->child, stage_deadline(stage));

    bool killed = service_kill(session);
    for (struct stage_connection *each = stage->connections; each; each = each->next)
        wire_close(&each->wire);
    return killed;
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

/* Only the launcher's own process is killed, as by a crash or the out-of-memory killer. */
static void crash(struct stage *stage, const cJSON *step, cJSON *view)
{
    struct range *range = stage->session->range;
    struct launch *launch = stage_launch(stage, step, view);
    int64_t wall_ms = stage->session->plan->limits.of[LIMIT_WALL_MS];
    bool hidden = target_hides_jobs(stage->session->target);

    if (!launch ||
        (hidden ? launch->finished_ms != 0 : child_census(range, launch->nonce).of_job == 0) ||
        !kill_launcher(stage, launch)) {
        stage_trouble(view, "there was no launcher with a running job that the runner could kill");
        return;
    }

    int64_t deadline = clock_now_ms() + GRACE_MS;
    struct census census;
    while ((census = child_census(range, launch->nonce)).of_job > 0 && clock_now_ms() < deadline)
        loop_step(&range->loop, clock_now_ms() + LOOK_MS);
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
    if (wall_ms != LIMIT_NONE && clock_now_ms() - launch->launched_ms >= wall_ms)
        stage_trouble(view, "the job's own deadline had come, and may have ended it");
    launch_stop(launch, "the runner killed its launcher");
}

const struct verb verb_crash = {"crash", job_fields, false, crash, "survivors"};

static void change_folder(struct stage *stage, const cJSON *step, cJSON *view)
{
    const char *folder = service_of(stage->session)->spare_folder;

    if ((json_flag(step, "exists", true) ? mkdir(folder, 0755) : rmdir(folder)) < 0)
        stage_trouble(view, strerror(errno));
}

static const struct field folder_fields[] = {
    STEP_FIELDS, {"exists", FIELD_FLAG, .required = true}, {0}};

const struct verb verb_folder = {"folder", folder_fields, true, change_folder, ""};

static int64_t peak_kb_of(struct arena *arena, const struct child *child)
{
    char text[4096];

    if (child->ended)
        return child->peak_kb;
    if (io_read_text(AT_FDCWD, arena_format(arena, "/proc/%d/status", child->pid), text,
                     sizeof text) < 0)
        return 0;

    const char *line = strstr(text, "\nVmHWM:");
    return line ? strtoll(line + strlen("\nVmHWM:"), NULL, 10) : 0;
}

/* The largest peak among the broker's own processes: with one for each connection, a sum grows. */
static void measure_memory(struct stage *stage, const cJSON *step, cJSON *view)
{
    const struct service *service = service_of(stage->session);
    int64_t before = stage->peak_kb;

    (void)step;
    for (size_t i = 0; i < service->process_count; i++)
        stage->peak_kb =
            larger(stage->peak_kb, peak_kb_of(stage->session->arena, service->processes[i]));

    int64_t grown_mb = (stage->peak_kb - before) / KIB;
    if (before > 0)
        cJSON_AddNumberToObject(view, "grewMb", (double)grown_mb);
}

static const struct field memory_fields[] = {STEP_FIELDS, {0}};

const struct verb verb_memory = {"memory", memory_fields, true, measure_memory, "grewMb"};
