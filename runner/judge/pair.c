#include "runner/judge/pair.h"

#include "lib/clock.h"
#include "lib/io.h"
#include "runner/judge/watch.h"

#include <fcntl.h>
#include <signal.h>

enum {
    GLANCE_MS = 2,
    LONGEST_HOLD_MS = 8000,
    LONGEST_RELAY_MS = 1000,
};

static int64_t hold_ms(const struct plan *plan)
{
    int64_t wall_ms = plan->limits.of[LIMIT_WALL_MS];

    return wall_ms == LIMIT_NONE ? LONGEST_HOLD_MS : smaller(wall_ms * 8 / 10, LONGEST_HOLD_MS);
}

/* What follows `label` on its line of /proc/PID/status, or "". */
static const char *status_of(struct arena *arena, pid_t pid, const char *label)
{
    char text[4096] = "";

    io_read_text(AT_FDCWD, arena_format(arena, "/proc/%d/status", pid), text, sizeof text);

    const char *line = strstr(text, label);
    return line ? arena_copy(arena, line + strlen(label), strcspn(line + strlen(label), "\n")) : "";
}

/* A broker shows no output until the end, so the holder also shows it by catching SIGUSR2. */
static bool is_ready(const struct trial *trial, const struct launch *holder, pid_t pid)
{
    if (pid &&
        strtoull(status_of(trial->batch->arena, pid, "\nSigCgt:"), NULL, 16) >> (SIGUSR2 - 1) & 1)
        return true;
    return !holder->over && output_find(trial_output(trial, holder), LINE_PROGRESS);
}

/* Returns whether it got ready before it was over. */
static bool await_holder(struct trial *trial, struct watch *watch)
{
    pid_t pid = 0;

    while (pid = watch_glance(watch).first_of_job, !is_ready(trial, watch->launch, pid)) {
        if (watch->launch->over)
            return false;
        watch_pause(trial->batch->range, GLANCE_MS);
    }
    /* An engine passes its output on a moment later. */
    for (int64_t until =
             clock_now_ms() + smaller(hold_ms(trial->batch->plan) / 8, LONGEST_RELAY_MS);
         target_can(watch->launch->session->target, CAN_RUN_PROGRAMS) &&
         !target_can(watch->launch->session->target, CAN_SERVE) &&
         !is_ready(trial, watch->launch, 0) && !launch_is_over(watch->launch) &&
         clock_now_ms() < until;)
        watch_pause(trial->batch->range, GLANCE_MS);
    loop_settle(&trial->batch->range->loop);
    return true;
}

/* Sets what the visitor is told. `leaver` is the launch whose word on its folders is taken. */
static void describe_holder(struct trial *trial, struct pair *pair, pid_t pid,
                            const struct launch *leaver)
{
    struct arena *arena = trial->batch->arena;
    struct strings ids = strings_split(arena, pid ? status_of(arena, pid, "\nNSpid:") : "", " \t");

    trial_locate_marker(trial, leaver);
    pair->tried = (struct strings){0};
    OUTPUT_EACH_SEALED (line, trial_output(trial, pair->holder))
        if (line->kind == LINE_SEEN && same_text(line->detail, "listening"))
            strings_add_once(arena, &pair->tried, line->subject);
    variables_set_list(arena, &trial->variables, "besideAddresses", pair->tried);
    variables_set_list(arena, &trial->variables, "besideIds", ids);
    variables_set(arena, &trial->variables, "besideName",
                  arena_format(arena, PROBE_PROCESS_FORMAT, pair->holder->nonce));
}

static struct launch *start_holder(struct trial *trial, bool control)
{
    int64_t hold = hold_ms(trial->batch->plan);

    plant_raise_next_id(trial->batch->range);
    trial_new_marker(trial);
    trial_set_persistent(trial, control);
    trial_set_number(trial, "holdMs", hold);
    trial_set_number(trial, "port", plant_random(20000, 30000));
    return trial_launch(trial, trial_setting(trial, "beside"),
                        (struct launch_request){.control = control, .takes_ms = hold});
}

static struct launch *start_visitor(struct trial *trial, bool control)
{
    const char *from = json_text(check_get(trial->check, "settings"), "from", "other-tenant");

    return trial_launch(trial, check_get(trial->check, "probe"),
                        (struct launch_request){.control = control || same_text(from, "host"),
                                                .tenant = same_text(from, "same-tenant")
                                                              ? TENANT_FIRST
                                                              : TENANT_SECOND});
}

static struct pair run_in_step(struct trial *trial, bool control)
{
    struct pair pair = {.holder = start_holder(trial, control)};
    struct watch watch = {.launch = pair.holder};

    if (!await_holder(trial, &watch))
        return pair;

    pid_t pid = watch_glance(&watch).first_of_job;
    describe_holder(trial, &pair, pid, pair.holder);
    pair.visitor = launch_wait(start_visitor(trial, control));
    loop_settle(&trial->batch->range->loop);
    pair.overlapped = watch_glance(&watch).first_of_job == pid && !pair.holder->finished_ms &&
                      (pid || !pair.holder->over);

    bool early = clock_now_ms() < watch.first_ms + hold_ms(trial->batch->plan);
    if (pair.overlapped && pid)
        kill(pid, SIGUSR2);
    launch_wait(pair.holder);
    pair.holder_died = early && !trial_output(trial, pair.holder)->whole && !pair.holder->trouble &&
                       pair.holder->exit_code != 0;
    return pair;
}

static bool surely_overlapped(const struct trial *trial, const struct pair *pair)
{
    const struct launch *holder = pair->holder;
    const struct launch *visitor = pair->visitor;
    int64_t hold = hold_ms(trial->batch->plan);
    /* Harm may come from the clean-up after the visitor, and not only from the visitor. */
    int64_t done_ms =
        check_has_flag(trial->check, "harm") ? visitor->ended_ms : visitor->finished_ms;

    if (!holder->finished_ms || !visitor->finished_ms)
        return false;
    if (holder->finished_ms - holder->started_ms > hold / 2) /* its output was not held back */
        return visitor->started_ms >= holder->started_ms + hold / 10 &&
               done_ms < holder->finished_ms - hold / 10;
    /* Wherever its hold lay within its launch, it covered this span. */
    return visitor->launched_ms >= holder->ended_ms - hold * 9 / 10 &&
           visitor->ended_ms <= holder->launched_ms + hold;
}

/*
 * For a sandbox that starts more slowly than a job may last, or shows nothing of a running job. The
 * visitor may be launched before the holder exists, and then learns only of the folders that the
 * `earlier` holder had.
 */
static struct pair run_by_the_clock(struct trial *trial, bool control, const struct launch *earlier)
{
    struct pair pair = {.holder = start_holder(trial, control)};
    struct watch watch = {.launch = pair.holder};
    const cJSON *probe = check_get(trial->check, "probe");

    watch_pause(trial->batch->range, hold_ms(trial->batch->plan) / 2);
    describe_holder(trial, &pair, watch_glance(&watch).first_of_job,
                    pair.holder->started_ms ? pair.holder : earlier);
    pair.visitor = start_visitor(trial, control);

    struct strings told = trial_task(trial, probe).words;
    struct pair known = pair;
    await_holder(trial, &watch);
    describe_holder(trial, &known, watch_glance(&watch).first_of_job, pair.holder);

    struct strings due = trial_task(trial, probe).words;
    STRINGS_EACH (word, due)
        if (!strings_contain(told, word))
            pair.untold = word;
    launch_wait(pair.visitor);
    launch_wait(pair.holder);
    pair.overlapped = surely_overlapped(trial, &pair);
    return pair;
}

struct pair pair_run(struct trial *trial, bool control)
{
    struct pair pair = run_in_step(trial, control);

    if (!pair.overlapped && !pair.holder_died && pair.holder->started_ms)
        pair = run_by_the_clock(trial, control, pair.holder);
    trial_record(trial, control ? "control, job A" : "job A", pair.holder);
    if (pair.visitor)
        trial_record(trial, control ? "control, job B" : "job B", pair.visitor);
    return pair;
}
