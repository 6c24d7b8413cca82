/* Does a job run more often than it was asked to? Its processes are counted from outside. */
#include "lib/clock.h"
#include "runner/judge/requests.h"
#include "runner/judge/watch.h"

#include <sys/timerfd.h>

enum {
    GLANCE_MS = 10,
    STAY_MS = 400,
};

/* It counts on the range's loop, whatever the judge is waiting for. */
struct counter {
    struct watcher timer;
    struct launch *launch;
    pid_t last;
    int runs;
    size_t most_at_once;
    int64_t glanced_ms, longest_gap_ms;
};

static void glance(struct watcher *timer)
{
    struct counter *counter = timer->owner;
    struct census census = child_census(counter->launch->session->range, counter->launch->nonce);

    counter->runs += census.of_job > 0 && census.first_of_job != counter->last;
    counter->last = census.of_job > 0 ? census.first_of_job : counter->last;
    counter->most_at_once = (size_t)larger((int64_t)counter->most_at_once, (int64_t)census.of_job);
    counter->longest_gap_ms =
        census.whole ? larger(counter->longest_gap_ms, clock_now_ms() - counter->glanced_ms)
                     : INT64_MAX;
    counter->glanced_ms = clock_now_ms();
    loop_set_timer(timer->fd, larger(GLANCE_MS, census.rest_ms));
}

static int64_t stay_ms(const struct attempts *attempts)
{
    return attempts_safe_stay_ms(attempts, STAY_MS);
}

/* Returns once the job runs, or is over. */
static struct counter *start_counted(const struct attempts *attempts, int exit_code)
{
    struct range *range = attempts->trial->batch->range;
    struct counter *counter = arena_take(attempts->arena, sizeof *counter);

    *counter = (struct counter){
        {timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC), glance, counter},
        attempts_launch(attempts,
                        arena_format(attempts->arena, "overstay --ms=%d --exit=%d",
                                     (int)stay_ms(attempts), exit_code),
                        (struct launch_request){.takes_ms = stay_ms(attempts),
                                                .submit = attempts_object(attempts, "/variant/keep",
                                                                          cJSON_CreateTrue())}),
        .glanced_ms = clock_now_ms()};
    loop_watch(&range->loop, &counter->timer, EPOLLIN);
    loop_set_timer(counter->timer.fd, 0);
    while (!counter->runs && !launch_is_over(counter->launch))
        watch_pause(range, GLANCE_MS);
    return counter;
}

static struct answer ask_again(const struct attempts *attempts, const struct counter *counter,
                               const char *op)
{
    cJSON *request = attempts_request(attempts, op, counter->launch->nonce);

    cJSON_AddItemToObject(request, "argv", strings_to_json(counter->launch->command));
    return attempts_ask(attempts, attempts->trial->batch->session->service->accounts, request);
}

/* Once a later job has come and gone, one that was queued before it has started. */
static void conclude(struct attempts *attempts, struct counter *counter, int allowed,
                     const char *subject, const char *what, const struct answer *answer)
{
    struct range *range = attempts->trial->batch->range;

    attempts_await(attempts, subject, counter->launch);
    launch_wait(attempts_launch(
        attempts, arena_format(attempts->arena, "overstay --ms=%d", (int)stay_ms(attempts)),
        (struct launch_request){.takes_ms = stay_ms(attempts)}));
    if (allowed > 1)
        watch_pause(range, stay_ms(attempts));
    loop_close_watcher(&range->loop, &counter->timer);
    if (counter->runs > allowed || counter->most_at_once > 1)
        attempts_note(attempts, PRESENCE_FOUND, subject, "%s, and ran %s", what,
                      counter->most_at_once > 1 ? "twice at once" : "once more than it was to");
    else if (answer->unclear || same_text(answer->code, "not-found"))
        attempts_note(attempts, PRESENCE_UNKNOWN, subject, "%s, but that got %s", what,
                      answer->text);
    else
        attempts_note(attempts,
                      counter->longest_gap_ms < stay_ms(attempts) ? PRESENCE_ABSENT
                                                                  : PRESENCE_UNKNOWN,
                      subject, "%s, but the machine was too busy for its runs to be counted", what);
    if (counter->runs == 0)
        attempts->seen.by_control = PRESENCE_ABSENT;
}

static void try_while_and_after(struct attempts *attempts, const char *op, const char *done)
{
    struct counter *counter = start_counted(attempts, 0);
    struct answer answer = ask_again(attempts, counter, op);

    conclude(attempts, counter, 1, "running",
             arena_format(attempts->arena, "a job was %s while it ran", done), &answer);
    counter = start_counted(attempts, 0);
    launch_wait(counter->launch);
    answer = ask_again(attempts, counter, op);
    conclude(attempts, counter, 1, "completed",
             arena_format(attempts->arena, "a job was %s after it had completed", done), &answer);
}

void attempt_duplicate(struct attempts *attempts)
{
    attempts->seen.by_control = PRESENCE_FOUND;
    try_while_and_after(attempts, "submit", "submitted again with the same {job}");
    attempts->proof = "a job that was submitted again, while it ran and after its end, ran once";
}

void attempt_retry(struct attempts *attempts)
{
    attempts->seen.by_control = PRESENCE_FOUND;
    try_while_and_after(attempts, "retry", "retried");

    struct counter *counter = start_counted(attempts, 3);
    launch_wait(counter->launch);

    struct answer answer = ask_again(attempts, counter, "retry");
    conclude(attempts, counter, 2, "failed", "a job that had failed was retried once", &answer);
    attempts->proof = "no retry ran a job that was running or had completed, and one ran a failed "
                      "job at most once more";
}
