/* Who starts the job? Before a live campaign, a scout watches one idle job to see. */
#include "lib/clock.h"
#include "lib/io.h"
#include "runner/campaign/live.h"
#include "runner/campaign/worker.h"
#include "runner/range/live.h"

#include <sys/stat.h>

enum sight {
    SIGHT_NO_JOB = 'n',
    SIGHT_UNSEEN = 'u',
    SIGHT_APART = 'a', /* on this kernel, from a daemon that is in other namespaces */
    SIGHT_ON_HOST = 'h',
    SIGHT_ON_HOST_BUT_IPC = 'i', /* the same, as far as can be seen of another user's daemon */
    SIGHT_DESCENDANT = 'd',
};

/* The device and folder that are a process's root, from its mount table; or "". */
static const char *root_of(struct arena *arena, const char *process)
{
    AUTO_BUFFER struct buffer text = BUFFER_WITH_LIMIT(8 * MIB);
    const char *root = "";

    io_read_file(arena_format(arena, "%s/mountinfo", process), &text);

    struct strings lines = strings_split(arena, buffer_text(&text), "\n");
    STRINGS_EACH (line, lines) {
        struct strings words = strings_split(arena, line, " ");

        if (words.count > 4 && same_text(words.items[4], "/"))
            root = arena_format(arena, "%s %s", words.items[2], words.items[3]);
    }
    return root;
}

/* Of another user's process only net/dev, which each network has its own of, and the mount table
 * can be read. */
static enum sight compare_surroundings(struct arena *arena, pid_t pid)
{
    static const char *const views[] = {"net/dev", "ns/ipc", "root"};
    const char *process = arena_format(arena, "/proc/%d", pid);
    enum sight sight = SIGHT_ON_HOST;

    for (size_t i = 0; i < COUNT_OF(views); i++) {
        struct stat ours;
        struct stat theirs;

        if (stat(arena_format(arena, "/proc/self/%s", views[i]), &ours) < 0)
            continue;
        if (stat(arena_format(arena, "%s/%s", process, views[i]), &theirs) == 0) {
            if (ours.st_dev != theirs.st_dev || ours.st_ino != theirs.st_ino)
                return SIGHT_APART;
            continue;
        }
        if (errno != EACCES || !*root_of(arena, process) ||
            !same_text(root_of(arena, process), root_of(arena, "/proc/self")))
            return SIGHT_APART;
        sight = SIGHT_ON_HOST_BUT_IPC;
    }
    return sight;
}

/* A job that the scout did not start comes from its nearest ancestor that was there before. */
static enum sight trace_job(struct arena *arena, pid_t pid)
{
    int64_t began = live_lineage(getpid()).started;

    for (int depth = 0; depth < LIVE_DEEPEST && pid > 0; depth++) {
        struct lineage lineage = live_lineage(pid);

        if (pid == getpid())
            return SIGHT_DESCENDANT;
        if (lineage.started >= 0 && lineage.started < began)
            return compare_surroundings(arena, pid);
        pid = lineage.parent;
    }
    return SIGHT_UNSEEN; /* it has ended in the meantime */
}

static enum sight watch_job(struct session *session, int64_t stay_ms)
{
    struct task task = {.number = 1};
    enum sight sight = SIGHT_UNSEEN;

    strings_add(session->arena, &task.words, "overstay");
    strings_add(session->arena, &task.words, arena_format(session->arena, "--ms=%d", (int)stay_ms));

    struct launch *launch = launch_start(
        session, (struct launch_request){.tasks = &task, .task_count = 1, .takes_ms = stay_ms});
    while (sight == SIGHT_UNSEEN && !launch_is_over(launch)) {
        struct census census = child_census(session->range, launch->nonce);

        if (census.of_job > 0)
            sight = trace_job(session->arena, census.first_of_job);
        loop_step(&session->range->loop, clock_now_ms() + larger(census.rest_ms, 5));
    }
    return launch_wait(launch)->started_ms ? sight : SIGHT_NO_JOB;
}

/* Returns what it saw, in one letter, and after SIGHT_NO_JOB the reason. */
static const char *scout(struct session *session)
{
    /* A busy machine may miss a short job. */
    enum sight sight = watch_job(session, 60);

    if (sight == SIGHT_UNSEEN)
        sight = watch_job(session, 700);
    if (sight == SIGHT_UNSEEN && session->range->layout->site.starter == STARTER_DAEMON)
        sight = watch_job(session, 5000);
    return arena_format(session->arena, "%c%s", sight,
                        session->never_started ? session->never_started : "");
}

void campaign_find_starter(struct campaign *campaign)
{
    struct site *site = &campaign->layout.site;
    const char *said = campaign->target.started_by;

    site->job_visible = !same_text(said, "remote");
    site->starter = same_text(said, "remote")   ? STARTER_REMOTE
                    : same_text(said, "daemon") ? STARTER_DAEMON
                                                : STARTER_LAUNCHER;
    /* A source job is never seen. A command that is given one is taken to run it itself. */
    if (target_can(&campaign->target, CAN_RUN_SOURCE) && site->starter == STARTER_LAUNCHER) {
        site->job_visible = false;
        site->on_our_network =
            !target_can(&campaign->target, CAN_SERVE) || same_text(said, "launcher");
        site->starter = site->on_our_network ? STARTER_LAUNCHER : STARTER_REMOTE;
        return;
    }
    if (campaign->dry_run || site->starter == STARTER_REMOTE)
        return;

    struct problem problem;
    const char *sight = worker_visit(campaign, scout, &problem);
    if (!sight)
        sight = arena_format(campaign->arena, "%c%s", SIGHT_NO_JOB, problem.text);
    site->ipc_unknown = *sight == SIGHT_ON_HOST_BUT_IPC;

    bool on_host = *sight == SIGHT_ON_HOST || site->ipc_unknown;
    if (*sight == SIGHT_NO_JOB)
        site->unscouted = sight + 1;
    site->job_visible = *sight != SIGHT_UNSEEN;

    /* The runner may not be allowed to compare all of a daemon's namespaces with its own, so the
     * target must vouch for them too. */
    if (*sight == SIGHT_APART || (on_host && site->starter != STARTER_DAEMON) ||
        (*sight == SIGHT_UNSEEN && !same_text(said, "launcher")))
        site->starter = STARTER_REMOTE;
    site->on_our_network = site->starter != STARTER_REMOTE || on_host;
}
