#include "runner/launch/launch.h"

#include "lib/clock.h"
#include "lib/io.h"

#include <inttypes.h>

enum {
    BATCH_TASK = 0,
    WIDEST_BATCH = 16,
    LONGEST_PROBE_MS = 3600000,
};

/* The bound that a probe keeps by itself: all that it means to take, and ample time besides. */
static int64_t lifetime_ms(const struct launch *launch)
{
    return smaller(launch->request.takes_ms + larger(launch->session->target->start_ms, 5000),
                   LONGEST_PROBE_MS);
}

static const char *probe_path(const struct launch *launch, const char *name)
{
    return path_from(launch->session->arena, launch->session->range->probes, path_name(name));
}

static struct strings start_command(struct launch *launch, const char *name, int task)
{
    struct arena *arena = launch->session->arena;
    struct strings words = {0};

    strings_add(arena, &words, probe_path(launch, name));
    strings_add(arena, &words, arena_format(arena, "--nonce=%s", launch->nonce));
    strings_add(arena, &words, arena_format(arena, "--task=%d", task));
    strings_add(arena, &words, arena_format(arena, "--max-ms=%" PRId64, lifetime_ms(launch)));
    return words;
}

static struct strings command_for_one(struct launch *launch, const struct task *task)
{
    struct strings words = start_command(launch, task->words.items[0], task->number);

    strings_add_all(launch->session->arena, &words,
                    (struct strings){task->words.items + 1, task->words.count - 1});
    output_expect(&launch->output, task->number, words.count - 1);
    return words;
}

/* A source job needs no probe to start the others. */
static struct strings command_for_each(struct launch *launch)
{
    struct strings words = {0};

    for (size_t i = 0; i < launch->request.task_count; i++) {
        if (i > 0)
            strings_add(launch->session->arena, &words, "--");
        strings_add_all(launch->session->arena, &words,
                        command_for_one(launch, &launch->request.tasks[i]));
    }
    return words;
}

static struct strings command_for_many(struct launch *launch)
{
    struct arena *arena = launch->session->arena;
    struct strings words = start_command(launch, "batch", BATCH_TASK);
    int64_t processes = launch->session->plan->limits.of[LIMIT_PROCESSES];

    /* Tasks may have children of their own, so the batch keeps well under the limit. */
    strings_add(arena, &words,
                arena_format(arena, "--width=%" PRId64,
                             processes == LIMIT_NONE
                                 ? WIDEST_BATCH
                                 : larger(1, smaller(processes / 4, WIDEST_BATCH))));
    for (size_t i = 0; i < launch->request.task_count; i++) {
        const struct task *task = &launch->request.tasks[i];
        const char *name = task->words.items[0];

        strings_add(arena, &words,
                    arena_format(arena, "--run=%d:%s", task->number,
                                 strchr(name, '/') ? probe_path(launch, name) : name));
        strings_add(arena, &words,
                    arena_format(arena, "--with=--max-ms=%" PRId64, lifetime_ms(launch)));
        for (size_t at = 1; at < task->words.count; at++)
            strings_add(arena, &words, arena_format(arena, "--with=%s", task->words.items[at]));
        output_expect(&launch->output, task->number, task->words.count + 2);
    }
    output_expect(&launch->output, BATCH_TASK, words.count - 1);
    return words;
}

struct strings launch_command_for(const struct launch *launch, int task)
{
    struct arena *arena = launch->session->arena;
    const char *own = arena_format(arena, "--run=%d:", task);
    struct strings words = {0};
    bool of_another = false;

    STRINGS_EACH (word, launch->command) {
        of_another = launch->request.task_count > 1 && starts_with(word, "--run=")
                         ? !starts_with(word, own)
                         : of_another && starts_with(word, "--with=");
        if (!of_another)
            strings_add(arena, &words, word);
    }
    return words;
}

static const struct driver *driver_for(const struct target *target, bool control)
{
    if (control)
        return target_can(target, CAN_RUN_SOURCE) ? &driver_script : &driver_command;
    if (target_can(target, CAN_TAKE_REQUESTS))
        return &driver_service;
    return target_can(target, CAN_RUN_PROGRAMS) ? &driver_command : &driver_script;
}

struct launch *launch_start(struct session *session, struct launch_request request)
{
    struct launch *launch = arena_take(session->arena, sizeof *launch);
    bool is_source = target_can(session->target, CAN_RUN_SOURCE);

    if (!request.tenant)
        request.tenant = TENANT_FIRST;
    *launch = (struct launch){
        .session = session,
        .request = request,
        .exit_code = -1,
        .driver = driver_for(session->target, request.control),
        .output = {.arena = session->arena, .nonce = launch->nonce, .is_source = is_source}};
    io_random_hex(launch->nonce, PROBE_NONCE_DIGITS);
    launch->command =
        is_source || request.task_count == 1 ? command_for_each(launch) : command_for_many(launch);
    launch->request.tasks = NULL; /* the caller's, and perhaps gone soon */
    launch->launched_epoch_ms = clock_epoch_ms();
    launch->launched_ms = launch->absent_ms = launch->sought_ms = clock_now_ms();
    launch->driver->start(launch, launch->command);
    if (launch->trouble)
        launch_stop(launch, launch->trouble);
    return launch;
}

void launch_note_absence(struct launch *launch)
{
    if (launch->started_ms)
        return;
    launch->absent_ms = launch->sought_ms;
    launch->sought_ms = clock_now_ms();
}

void launch_take_output(void *context, const char *bytes, size_t size)
{
    struct launch *launch = context;

    output_feed(&launch->output, bytes, size);
    if (!launch->started_ms && output_has_started(&launch->output))
        launch->started_ms = clock_now_ms();
    if (!launch->finished_ms && output_is_whole(&launch->output))
        launch->finished_ms = clock_now_ms();
}

static void conclude(struct launch *launch)
{
    struct session *session = launch->session;

    /* A target may have trimmed the last newline. */
    launch_take_output(launch, "\n", 1);
    launch->over = true;
    if (!launch->ended_ms)
        launch->ended_ms = clock_now_ms();
    if (launch->request.control)
        return;
    /* A broker may return no output at all, and its records can still be checked. */
    if (launch->started_ms ||
        (launch->record.replied && !launch->record.with_output && launch->exit_code >= 0))
        session->probe_started = true;
    else if (!session->never_started)
        session->never_started = launch_explain(launch, launch->output.tasks[0].number);
}

void launch_stop(struct launch *launch, const char *why)
{
    if (launch->over)
        return;
    launch->trouble = why;
    launch->driver->stop(launch);
    conclude(launch);
}

/* Some targets show no output until the job has ended, so a long job has longer to start. */
static int64_t deadline_ms(const struct launch *launch)
{
    int64_t start_ms = launch->session->target->start_ms;

    if (launch->finished_ms)
        return launch->finished_ms + larger(start_ms / 4, 1000) + launch->request.lingers_ms;
    if (launch->started_ms)
        return launch->started_ms + lifetime_ms(launch) + 1000;
    return launch->launched_ms + start_ms + launch->request.takes_ms + launch->client.waited_ms;
}

bool launch_is_over(struct launch *launch)
{
    const char *pending = launch->client.pending;

    if (launch->over)
        return true;
    if (capture_is_flooded(&launch->prints) || capture_is_flooded(&launch->errors))
        launch_stop(launch, "it flooded its output");
    else if (launch->driver->has_ended(launch))
        conclude(launch);
    else if ((launch->overran = clock_now_ms() >= deadline_ms(launch)))
        launch_stop(launch,
                    arena_format(launch->session->arena, "it was still running after %.1f s%s%s",
                                 (double)(clock_now_ms() - launch->launched_ms) / 1000,
                                 pending ? ": " : "", pending ? pending : ""));
    return launch->over;
}

struct launch *launch_wait(struct launch *launch)
{
    while (!launch_is_over(launch))
        loop_step(&launch->session->range->loop, deadline_ms(launch));
    return launch;
}

bool launch_had_no_child_for(const struct launch *launch, int task)
{
    const struct task_output *batch = output_task(&launch->output, BATCH_TASK);

    /* Without a refusal, the sandbox may have killed the batch for trying. */
    return batch && batch->sealed > 0 && !batch->fault && !launch->trouble &&
           output_task(&launch->output, task)->count == 0 &&
           (output_find(batch, LINE_REFUSED) || (!batch->whole && launch->exit_code > 128));
}
