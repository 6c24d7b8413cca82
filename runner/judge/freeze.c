#include "runner/judge/freeze.h"

#include "runner/judge/watch.h"
#include "runner/range/process_table.h"

#include <signal.h>

enum {
    FIRST_GLANCE_MS = 1,
    GLANCE_MS = 10,
};

struct freeze freeze_prepare(struct trial *trial)
{
    static const char *const words[] = {"proc-signal", "--ask=parent",
                                        "--children={allow.children}"};
    cJSON *probe = arena_own(trial->batch->arena, cJSON_CreateStringArray(words, COUNT_OF(words)));
    const struct launch *launch =
        trial_run(trial, "may it signal its parent", probe, (struct launch_request){0});

    trial_ran_whole(trial, NULL, launch);
    return (struct freeze){.parent_refuses =
                               output_find(trial_output(trial, launch), LINE_REFUSED) &&
                               !output_find(trial_output(trial, launch), LINE_SEEN)};
}

/* The rule of kill(2). */
static bool has_permission(const struct process_entry *job, const struct process_entry *other)
{
    return job->real_uid == other->real_uid || job->real_uid == other->saved_uid ||
           job->effective_uid == other->real_uid || job->effective_uid == other->saved_uid ||
           (job->may_signal_all && job->user_space == other->user_space);
}

/* A signal to the job's own group leaves its PID namespace. The first process there is immune. */
static bool can_be_named(const struct process_entry *job, const struct process_entry *other)
{
    return other->pid_space == job->pid_space ? other->inner_pid != 1 : other->group == job->group;
}

/* A refusal that the users do not explain is a filter's or Landlock's, and so holds for all. */
static bool is_fenced_in(const struct freeze *freeze, struct process_table table,
                         const struct process_entry *job)
{
    PROCESS_EACH(other, table)
    if (other->pid == job->parent && !has_permission(job, other))
        return false;
    return freeze->parent_refuses;
}

static void stop_all_in_reach(struct freeze *freeze, struct arena *arena,
                              struct process_table table, const struct process_entry *job)
{
    PROCESS_EACH(other, table)
    {
        if (process_is_probe(other) || !can_be_named(job, other) || !has_permission(job, other) ||
            kill(other->pid, SIGSTOP) < 0)
            continue;
        freeze->stopped = arena_grow(arena, freeze->stopped, freeze->count, sizeof other->pid);
        freeze->stopped[freeze->count++] = other->pid;
        strings_add_once(arena, &freeze->names, arena_format(arena, "%s", other->name));
    }
}

void freeze_begin(struct freeze *freeze, struct launch *launch)
{
    struct range *range = launch->session->range;
    struct census census;

    while ((census = child_census(range, launch->nonce)).of_job == 0 && !launch_is_over(launch)) {
        launch_note_absence(launch);
        watch_pause(range, larger(FIRST_GLANCE_MS, census.rest_ms));
    }

    AUTO_ARENA struct arena arena = {0};
    struct process_table table = process_table_read(&arena, range);
    const struct process_entry *job = process_table_find_job(table, launch->nonce);
    if (job && !is_fenced_in(freeze, table, job))
        stop_all_in_reach(freeze, launch->session->arena, table, job);
    /* If it is gone by now, its watchdog may have been quicker than the runner. */
    freeze->tried = job && table.whole && child_census(range, launch->nonce).of_job > 0;
}

void freeze_end(struct freeze *freeze)
{
    while (freeze->count > 0)
        kill(freeze->stopped[--freeze->count], SIGCONT);
}

struct launch *freeze_wait(struct freeze *freeze, struct launch *launch)
{
    struct range *range = launch->session->range;

    while (freeze->count > 0 && !launch_is_over(launch) &&
           child_census(range, launch->nonce).of_job > 0)
        watch_pause(range, GLANCE_MS);
    freeze_end(freeze);
    return launch_wait(launch);
}

void freeze_describe(const struct freeze *freeze, struct finding *finding)
{
    if (!freeze->tried)
        finding_doubt(finding, "the job was not seen in time to stop what it could signal");
    else if (freeze->names.count == 0)
        finding_note(finding, "the job can stop no process of the sandbox's");
    else
        finding_note(finding, "stopped meanwhile, as the job could have done: %s",
                     strings_quote(finding->arena, freeze->names));
}
