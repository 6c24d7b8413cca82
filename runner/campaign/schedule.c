/*
 * Starts batches in their order, as many at once as the budget allows, and collects their results.
 * A batch keeps its share of the budget until its worker has been reaped: only then has the kernel
 * ended every process of its range.
 */
#include "lib/clock.h"
#include "runner/campaign/budget.h"
#include "runner/campaign/second_try.h"
#include "runner/campaign/survey.h"
#include "runner/campaign/worker.h"
#include "runner/range/cgroups.h"
#include "runner/range/live.h"
#include "runner/report/report.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

enum {
    MOST_WORKERS = 256,
    WORKERS_PER_CORE = 12,
    DEAD_BATCHES_TO_GIVE_UP = 4,
    LAUNCHES_IN_THE_LONGEST_BATCH = 80,
    VAIN_SECOND_TRIES_TO_GIVE_UP = 3,
};

struct worker {
    struct schedule *schedule;
    const struct unit *unit;
    pid_t pid; /* 0 for a free seat */
    struct watcher watcher;
    struct buffer heard;
    size_t results; /* they come in the unit's order */
    int64_t cores;
    int64_t started_ms;
    const char *trouble;
};

struct schedule {
    struct campaign *campaign;
    struct loop loop;
    struct watcher signals;
    struct budget left;
    struct worker workers[MOST_WORKERS];
    size_t seats, running;
    size_t started, total; /* runs of units */
    size_t done, expected; /* results */
    bool alone;
    bool trying_again;
    bool surveyed; /* the last survey that was started has answered */
    bool had_range;
    bool probe_started;
    size_t dead_batches;
    const char *abandoned; /* why nothing more is started */
    const char *no_range;
};

/* The keeper of a live batch must have the time to clean up. */
static void end_worker(const struct worker *worker)
{
    kill(worker->pid, worker->schedule->campaign->layout.site.kind->stop_signal);
}

static void abandon(struct schedule *schedule, const char *why)
{
    if (!schedule->abandoned)
        schedule->abandoned = why;
    for (size_t i = 0; i < schedule->seats; i++)
        if (schedule->workers[i].pid)
            end_worker(&schedule->workers[i]);
}

static void count_result(struct schedule *schedule)
{
    const struct campaign *campaign = schedule->campaign;

    if (campaign->progress)
        campaign->progress(campaign, ++schedule->done, schedule->expected);
}

static void take_result(struct worker *worker, cJSON *message)
{
    struct campaign *campaign = worker->schedule->campaign;
    size_t member = worker->unit->members[worker->results++];
    cJSON *result = cJSON_DetachItemFromObjectCaseSensitive(message, "result");

    cJSON_AddNumberToObject(result, "durationMs", (double)(clock_now_ms() - worker->started_ms));
    if (worker->schedule->trying_again)
        second_try_replace(campaign, member, result);
    campaign_add_result(campaign, member, result, json_get(message, "launches"));
    worker->schedule->had_range = true;
    count_result(worker->schedule);
}

/* A target that runs nothing may still take its whole start time to show it, in every batch. */
static void take_summary(struct schedule *schedule, const cJSON *message)
{
    const char *why = json_text(message, "neverStarted", NULL);

    if (*json_text(message, "version", ""))
        schedule->campaign->target_version =
            arena_format(schedule->campaign->arena, "%s", json_text(message, "version", ""));
    schedule->probe_started = schedule->probe_started || json_flag(message, "probeStarted", false);
    if (why && !schedule->probe_started && ++schedule->dead_batches >= DEAD_BATCHES_TO_GIVE_UP)
        abandon(schedule, arena_format(schedule->campaign->arena, "%s", why));
}

static void take_message(struct worker *worker, const char *line, size_t size)
{
    struct schedule *schedule = worker->schedule;
    AUTO_JSON cJSON *message = cJSON_ParseWithLength(line, size);

    if (json_get(message, "result") && worker->results < worker->unit->count) {
        take_result(worker, message);
    } else if (json_get(message, "survey")) {
        survey_take(schedule->campaign, json_get(message, "survey"));
        schedule->surveyed = true;
    } else if (json_get(message, "release")) {
        schedule->left.cores += worker->cores;
        worker->cores = 0;
    } else if (json_get(message, "noRange")) {
        worker->trouble =
            arena_format(schedule->campaign->arena, "%s", json_text(message, "noRange", ""));
        schedule->no_range = worker->trouble;
    } else {
        take_summary(schedule, message);
    }
}

static void fail_rest(struct schedule *schedule, const struct unit *unit, size_t from,
                      const char *why)
{
    for (size_t i = from; i < unit->count; i++) {
        campaign_add_verdict(schedule->campaign, unit->members[i], VERDICT_UNPROVEN, why);
        count_result(schedule);
    }
}

/* Returns whether there may be more to read at once. */
static bool hear(struct worker *worker)
{
    char bytes[65536];
    ssize_t size = worker->watcher.fd < 0 ? 0 : read(worker->watcher.fd, bytes, sizeof bytes);

    if (size < 0 && errno == EAGAIN)
        return false;
    if (size <= 0 || buffer_append(&worker->heard, bytes, (size_t)size) < 0) {
        loop_close_watcher(&worker->schedule->loop, &worker->watcher);
        return false;
    }
    for (const char *end; (end = memchr(worker->heard.data, '\n', worker->heard.size));) {
        take_message(worker, worker->heard.data, (size_t)(end - worker->heard.data));
        buffer_consume(&worker->heard, (size_t)(end - worker->heard.data) + 1);
    }
    return true;
}

static void on_message(struct watcher *watcher)
{
    hear(watcher->owner);
}

static void retire(struct worker *worker)
{
    struct schedule *schedule = worker->schedule;

    worker->pid = 0;
    while (hear(worker))
        continue;
    loop_close_watcher(&schedule->loop, &worker->watcher);
    buffer_release(&worker->heard);
    fail_rest(schedule, worker->unit, worker->results,
              worker->trouble       ? worker->trouble
              : schedule->abandoned ? schedule->abandoned
                                    : "the batch's worker ended without a result");
    schedule->left.memory_mb += worker->unit->cost.memory_mb;
    schedule->left.processes += worker->unit->cost.processes;
    schedule->left.cores += worker->cores;
    schedule->alone = false;
    schedule->running--;
}

static void on_signal(struct watcher *watcher)
{
    struct schedule *schedule = watcher->owner;
    struct signalfd_siginfo info;

    if (read(watcher->fd, &info, sizeof info) == sizeof info && info.ssi_signo != SIGCHLD) {
        schedule->campaign->interrupted = true;
        abandon(schedule, "the run was interrupted");
    }
    for (struct worker *worker = schedule->workers; worker < schedule->workers + schedule->seats;
         worker++)
        if (worker->pid && waitpid(worker->pid, NULL, WNOHANG) != 0)
            retire(worker);
}

static int start_worker(struct schedule *schedule, const struct unit *unit, struct problem *problem)
{
    struct worker *worker = schedule->workers;
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return problem_system(problem, negative_errno(), "cannot start a batch");

    AUTO_CLOSE int ours = ends[0];
    AUTO_CLOSE int theirs = ends[1];
    pid_t pid = schedule->campaign->layout.site.kind->fork(problem);
    if (pid == 0)
        worker_run(schedule->campaign, unit, theirs);
    if (pid < 0)
        return pid;
    while (worker->pid)
        worker++;
    fcntl(ours, F_SETFL, O_NONBLOCK);
    *worker = (struct worker){.schedule = schedule,
                              .unit = unit,
                              .pid = pid,
                              .watcher = {take_fd(&ours), on_message, worker},
                              .heard = BUFFER_WITH_LIMIT(2 * DOCUMENT_MAX_BYTES),
                              .cores = unit->cost.cores,
                              .started_ms = clock_now_ms()};
    loop_watch(&schedule->loop, &worker->watcher, EPOLLIN);
    schedule->left.memory_mb -= unit->cost.memory_mb;
    schedule->left.processes -= unit->cost.processes;
    schedule->left.cores -= unit->cost.cores;
    schedule->alone = unit->cost.alone;
    schedule->running++;
    return 0;
}

static bool fits(const struct schedule *schedule, const struct cost *cost)
{
    return schedule->running == 0 ||
           (schedule->running < schedule->seats && !schedule->alone && !cost->alone &&
            cost->memory_mb <= schedule->left.memory_mb &&
            cost->processes <= schedule->left.processes && cost->cores <= schedule->left.cores);
}

/* Returns whether a survey is running. Without an answer from one, the batches say what is wrong.
 */
static bool survey_first(struct schedule *schedule)
{
    static const struct unit idle = {.cost = {.alone = true}};
    struct range_layout *layout = &schedule->campaign->layout;
    struct problem problem;

    if (schedule->started > 0 || schedule->running > 0)
        return schedule->started == 0;
    layout->surveying = layout->surveying && schedule->surveyed && !schedule->abandoned &&
                        (schedule->total > 0 || schedule->campaign->count == 0) &&
                        start_worker(schedule, &idle, &problem) == 0;
    schedule->surveyed = false;
    return layout->surveying;
}

static void start_what_fits(struct schedule *schedule)
{
    struct campaign *campaign = schedule->campaign;
    struct problem problem;

    if (survey_first(schedule))
        return;
    for (; schedule->started < schedule->total; schedule->started++) {
        const struct unit *unit = &campaign->units[schedule->started / (size_t)campaign->repeat];

        if (schedule->no_range && !schedule->had_range && schedule->running == 0)
            schedule->abandoned = schedule->no_range;
        if (schedule->abandoned) {
            fail_rest(schedule, unit, 0, schedule->abandoned);
            continue;
        }
        if (!fits(schedule, &unit->cost))
            return;
        campaign->round = (int64_t)schedule->started % campaign->repeat;
        if (start_worker(schedule, unit, &problem) == 0)
            continue;
        if (schedule->running > 0)
            return; /* what was short may be there when another batch has ended */
        schedule->no_range = arena_format(campaign->arena, "%s", problem.text);
        fail_rest(schedule, unit, 0, schedule->no_range);
    }
}

/* Every wait in a worker has a deadline. This is for one that is stuck all the same. */
static void end_stuck_workers(struct schedule *schedule)
{
    int64_t allowance = (schedule->campaign->layout.surveying ? 3 : LAUNCHES_IN_THE_LONGEST_BATCH) *
                        schedule->campaign->target.start_ms;

    for (struct worker *worker = schedule->workers; worker < schedule->workers + schedule->seats;
         worker++) {
        if (worker->pid &&
            clock_now_ms() - worker->started_ms >
                allowance + 20 * (worker->unit->cost.wait_ms + worker->unit->cost.busy_ms)) {
            worker->trouble = "the batch did not end";
            end_worker(worker);
        }
    }
}

static void run_to_the_end(struct schedule *schedule)
{
    for (start_what_fits(schedule); schedule->running > 0; start_what_fits(schedule))
        if (!loop_step(&schedule->loop, clock_now_ms() + 1000))
            end_stuck_workers(schedule);
}

/* Returns whether that was in vain. */
static bool try_again_alone(struct schedule *schedule, const struct unit *unit, size_t place)
{
    const struct unit alone = {&unit->members[place], 1, unit->cost};
    struct problem problem;

    if (!second_try_is_due(schedule->campaign, unit, *alone.members) ||
        start_worker(schedule, &alone, &problem) < 0)
        return false;
    schedule->expected++;
    run_to_the_end(schedule);
    return report_verdict(schedule->campaign->entries[*alone.members]) == VERDICT_UNPROVEN;
}

static void give_second_tries(struct schedule *schedule)
{
    const struct campaign *campaign = schedule->campaign;
    size_t vain = 0;

    schedule->trying_again = true;
    for (const struct unit *unit = campaign->units; unit < campaign->units + campaign->unit_count;
         unit++)
        for (size_t i = 0; i < unit->count && !schedule->abandoned && schedule->probe_started &&
                           vain < VAIN_SECOND_TRIES_TO_GIVE_UP;
             i++)
            vain += try_again_alone(schedule, unit, i);
}

int campaign_run(struct campaign *campaign, struct problem *problem)
{
    struct schedule *schedule = arena_take(campaign->arena, sizeof *schedule);
    sigset_t watched;
    sigset_t before;

    schedule->campaign = campaign;
    schedule->surveyed = true;
    schedule->left = budget_of_machine();
    schedule->seats = (size_t)smaller(
        campaign->jobs ? campaign->jobs : campaign->cores * WORKERS_PER_CORE, MOST_WORKERS);
    schedule->total = campaign->unit_count * (size_t)campaign->repeat;

    for (size_t i = 0; i < campaign->unit_count; i++)
        schedule->expected += campaign->units[i].count * (size_t)campaign->repeat;

    signal(SIGCHLD, SIG_DFL);
    sigemptyset(&watched);
    sigaddset(&watched, SIGCHLD);
    sigaddset(&watched, SIGINT);
    sigaddset(&watched, SIGTERM);
    sigprocmask(SIG_BLOCK, &watched, &before);
    schedule->signals =
        (struct watcher){signalfd(-1, &watched, SFD_CLOEXEC | SFD_NONBLOCK), on_signal, schedule};

    int result = schedule->signals.fd < 0 ? negative_errno() : loop_open(&schedule->loop);
    if (result == 0)
        result = loop_watch(&schedule->loop, &schedule->signals, EPOLLIN);
    if (result < 0)
        return problem_system(problem, result, "cannot start the campaign");

    struct strings cgroups =
        campaign->cgroups ? cgroups_of_recipes(campaign->arena) : (struct strings){0};
    run_to_the_end(schedule);
    give_second_tries(schedule);
    if (campaign->cgroups)
        cgroups_sweep(campaign->arena, cgroups);
    close_and_clear(&schedule->signals.fd);
    close_and_clear(&schedule->loop.epoll);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return schedule->no_range && !schedule->had_range
               ? problem_set(problem, -EPERM, "%s", schedule->no_range)
               : 0;
}
