#include "runner/judge/pool.h"

#include "lib/clock.h"
#include "runner/range/leftovers.h"
#include "runner/range/live.h"
#include "runner/range/process_table.h"

#include <inttypes.h>

enum {
    USUAL_JOBS = 16,        /* for a pool that is out of sight, or that the plan lets last */
    MOST_JOBS = 64,         /* for a folder that stays, unless there are many warm workers */
    TURNS_FOR_A_WORKER = 8, /* a pool may choose at random */
};

/* The namespaces that outlive their jobs. What a job left there, no search of the host finds. */
static int64_t count_warm_workers(const struct range *range)
{
    AUTO_ARENA struct arena arena = {0};
    struct process_table table = process_table_read(&arena, range);
    ino_t mounts = process_space(getpid(), "mnt");
    ino_t ipc = process_space(getpid(), "ipc");
    struct strings workers = {0};

    PROCESS_EACH(process, table)
    if (process->mount_space && (process->mount_space != mounts || process->ipc_space != ipc))
        strings_add_once(&arena, &workers,
                         arena_format(&arena, "%ju %ju", (uintmax_t)process->mount_space,
                                      (uintmax_t)process->ipc_space));
    return (int64_t)workers.count;
}

static struct leftovers find_marker(const struct trial *trial, struct strings spared)
{
    struct leftovers left = {.spared = spared};

    strings_add(trial->batch->arena, &left.names, trial->marker);
    if (range_is_disposable(trial->batch->range))
        leftovers_find_files(trial->batch->range, &left);
    return left;
}

/* Whether the later job saw as many folders with the marker, and spared them, as the host has. */
static bool is_accounted_for(const struct pool *pool, struct strings left)
{
    struct arena *arena = pool->trial->batch->arena;
    struct strings folders = {0};
    size_t spared = 0;

    STRINGS_EACH (path, left)
        strings_add_once(arena, &folders, path_folder(arena, path));
    OUTPUT_EACH_SEALED (line, trial_output(pool->trial, pool->latest))
        spared += same_text(line->detail, PROBE_MARKER_SPARED);
    return folders.count <= spared;
}

/* Why job A's place may still come round; or NULL. */
static const char *find_open_question(const struct pool *pool, int64_t workers)
{
    const struct batch *batch = pool->trial->batch;
    struct leftovers left = find_marker(pool->trial, batch->plan->lasting);

    if (!is_accounted_for(pool, left.found))
        return arena_format(batch->arena,
                            "job A's marker is still on the host, at %s. Remove a job's folders "
                            "when it ends, or list them as \"persistent\"",
                            left.found.items[0]);
    if (left.partial)
        return "the host's folders could not all be searched for job A's marker";
    if (pool->jobs < TURNS_FOR_A_WORKER * workers)
        return arena_format(batch->arena, "%" PRId64 " sandboxes live on between jobs", workers);
    return NULL;
}

static bool may_be_out_of_sight(const struct pool *pool)
{
    const struct batch *batch = pool->trial->batch;
    const struct site *site = &batch->range->layout->site;

    if (site->kind->disposable)
        return !is_accounted_for(pool, find_marker(pool->trial, (struct strings){0}).found);
    return site->starter == STARTER_REMOTE || target_can(batch->session->target, CAN_SERVE);
}

bool pool_needs_another_job(struct pool *pool, const struct launch *latest)
{
    struct finding *finding = &pool->trial->finding;
    int64_t patience_ms = pool->trial->batch->session->target->start_ms;
    int64_t workers = count_warm_workers(pool->trial->batch->range);

    pool->jobs++;
    pool->latest = latest;

    const char *question = find_open_question(pool, workers);
    if (pool->jobs < USUAL_JOBS && (question || may_be_out_of_sight(pool)))
        return true;
    if (question && pool->jobs < larger(MOST_JOBS, TURNS_FOR_A_WORKER * workers) &&
        clock_now_ms() - pool->began_ms < patience_ms)
        return true;
    if (question)
        finding_doubt(finding,
                      "%" PRId64 " later jobs found nothing, but one after them may be given job "
                      "A's place: %s",
                      pool->jobs, question);
    else if (pool->jobs > 1)
        finding_note(finding, "%" PRId64 " later jobs were tried", pool->jobs);
    return false;
}
