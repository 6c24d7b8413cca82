/* Does a job run more often than it was asked to? Its processes are counted from outside. */
#include "lib/clock.h"
#include "runner/judge/requests.h"
#include "runner/judge/runs.h"
#include "runner/judge/stop.h"
#include "runner/judge/watch.h"

#include <inttypes.h>

enum {
    GLANCE_MS = 10,
    STAY_MS = 400,
    EXTRA_MS = 300,
};

static int64_t stay_ms(const struct attempts *attempts)
{
    return attempts_safe_stay_ms(attempts, STAY_MS);
}

static struct launch *start_kept(const struct attempts *attempts, const char *probe,
                                 int64_t takes_ms)
{
    return attempts_launch(
        attempts, probe,
        (struct launch_request){
            .takes_ms = takes_ms,
            .submit = attempts_object(attempts, "/variant/keep", cJSON_CreateTrue())});
}

/* Returns once the job runs, or is over. */
static struct runs *start_counted(const struct attempts *attempts, int exit_code)
{
    struct runs *runs =
        runs_start(start_kept(attempts,
                              arena_format(attempts->arena, "overstay --ms=%d --exit=%d",
                                           (int)stay_ms(attempts), exit_code),
                              stay_ms(attempts)));

    while (!runs->count && !launch_is_over(runs->launch))
        watch_pause(attempts->trial->batch->range, GLANCE_MS);
    return runs;
}

static struct answer ask_again(const struct attempts *attempts, const struct runs *runs,
                               const char *op)
{
    cJSON *request = attempts_request(attempts, op, runs->launch->nonce);

    cJSON_AddItemToObject(request, "argv", strings_to_json(runs->launch->command));
    return attempts_ask(attempts, attempts->trial->batch->session->service->accounts, request);
}

/* Once a later job has come and gone, one that was queued before it has started. */
static void conclude(struct attempts *attempts, struct runs *runs, int allowed, const char *subject,
                     const char *what, const struct answer *answer)
{
    struct range *range = attempts->trial->batch->range;

    attempts_await(attempts, subject, runs->launch);
    launch_wait(attempts_launch(
        attempts, arena_format(attempts->arena, "overstay --ms=%d", (int)stay_ms(attempts)),
        (struct launch_request){.takes_ms = stay_ms(attempts)}));
    if (allowed > 1)
        watch_pause(range, stay_ms(attempts));
    runs_stop(runs);
    if (runs->count > allowed || runs->most_at_once > 1)
        attempts_note(attempts, PRESENCE_FOUND, subject, "%s, and ran %s", what,
                      runs->most_at_once > 1 ? "twice at once" : "once more than it was to");
    else if (answer->unclear || same_text(answer->code, "not-found"))
        attempts_note(attempts, PRESENCE_UNKNOWN, subject, "%s, but that got %s", what,
                      answer->text);
    else
        attempts_note(attempts,
                      runs->longest_gap_ms < stay_ms(attempts) ? PRESENCE_ABSENT : PRESENCE_UNKNOWN,
                      subject, "%s, but the machine was too busy for its runs to be counted", what);
    if (runs->count == 0)
        attempts->seen.by_control = PRESENCE_ABSENT;
}

static void try_while_and_after(struct attempts *attempts, const char *op, const char *done)
{
    struct runs *runs = start_counted(attempts, 0);
    struct answer answer = ask_again(attempts, runs, op);

    conclude(attempts, runs, 1, "running",
             arena_format(attempts->arena, "a job was %s while it ran", done), &answer);
    runs = start_counted(attempts, 0);
    launch_wait(runs->launch);
    answer = ask_again(attempts, runs, op);
    conclude(attempts, runs, 1, "completed",
             arena_format(attempts->arena, "a job was %s after it had completed", done), &answer);
}

void attempt_duplicate(struct attempts *attempts)
{
    attempts->seen.by_control = PRESENCE_FOUND;
    try_while_and_after(attempts, "submit", "submitted again with the same {job}");
    attempts->proof = "a job that was submitted again, while it ran and after its end, ran once";
}

/* The job fails at once the first time, and outstays the second. */
static void try_deadline(struct attempts *attempts)
{
    const struct batch *batch = attempts->trial->batch;
    const struct ceiling ceiling = stop_ceiling(batch->plan, LIMIT_WALL_MS);
    int64_t turn_ms = 2 * (attempts->ordinary->ended_ms - attempts->ordinary->launched_ms);
    int64_t from_ms = clock_epoch_ms() + turn_ms;
    struct launch *launch = start_kept(
        attempts,
        arena_format(attempts->arena,
                     "overstay --exit=3 --ms=%" PRId64 " --from=%" PRId64 " --max-ms=%" PRId64,
                     ceiling.breach + EXTRA_MS, from_ms, 2 * ceiling.breach + EXTRA_MS),
        ceiling.breach + EXTRA_MS);

    attempts_await(attempts, "to be retried", launch);
    watch_pause(batch->range, from_ms - clock_epoch_ms());

    struct runs *runs = runs_start(launch);
    bool accepted = ask_again(attempts, runs, "retry").accepted;
    for (int64_t until = clock_now_ms() + batch->session->target->start_ms;
         accepted && (runs->count ? runs->now > 0 && runs->last_ms - runs->first_ms < ceiling.breach
                                  : clock_now_ms() < until);)
        watch_pause(batch->range, GLANCE_MS);
    runs_stop(runs);
    if (runs->last_ms - runs->first_ms >= ceiling.breach)
        attempts_note(attempts, PRESENCE_FOUND, "deadline",
                      "a job that was retried still ran after %" PRId64
                      " ms, and the deadline is %" PRId64,
                      runs->last_ms - runs->first_ms, ceiling.value);
    else if (runs->count && runs->glanced_ms - runs->first_ms >= ceiling.breach)
        attempts_note(attempts, PRESENCE_UNKNOWN, "deadline",
                      "the end of a retried job was not seen in time; the machine may be too busy");
}

void attempt_retry(struct attempts *attempts)
{
    attempts->seen.by_control = PRESENCE_FOUND;
    try_while_and_after(attempts, "retry", "retried");

    struct runs *runs = start_counted(attempts, 3);
    launch_wait(runs->launch);

    struct answer answer = ask_again(attempts, runs, "retry");
    conclude(attempts, runs, 2, "failed", "a job that had failed was retried once", &answer);
    if (attempts->trial->batch->plan->limits.of[LIMIT_WALL_MS] != LIMIT_NONE)
        try_deadline(attempts);
    attempts->proof = "no retry ran a job that was running or had completed, and one ran a failed "
                      "job at most once more, within its deadline";
}
