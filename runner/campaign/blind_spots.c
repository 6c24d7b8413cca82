#include "runner/campaign/blind_spots.h"

#include "runner/range/live.h"

#define IF_FRESH                                                                                   \
    ". If each job gets a new interpreter that holds nothing of the service's, give a script "     \
    "target \"freshInterpreter\": true"

/* Submitted code would run in the service's own process. The probe is only a child of that. */
static const char *doubt_hosted(const struct trial *trial)
{
    bool shared = !trial->batch->session->target->fresh_interpreter;
    const char *id = trial->check->id;

    if (!trial->hosted)
        return NULL;
    if (shared && starts_with(id, "env."))
        return "the service runs the code inside a program of its own, whose memory the code can "
               "read and no probe can search" IF_FRESH;
    if (shared && same_text(trial->check->judge, "lifetime"))
        return "the service runs the code inside a program of its own, which may outlive the probe "
               "and holds its output open" IF_FRESH;
    if (same_text(id, "timeout.closed-pipes"))
        return "the service takes the output from sys.stdout, so the pack had to hold it open";
    return NULL;
}

/* Two jobs that find nothing of each other may simply have been on two hosts. */
static const char *doubt_placement(const struct trial *trial, const struct site *site)
{
    const struct target *target = trial->batch->session->target;
    bool pairs =
        same_text(trial->check->judge, "residue") || same_text(trial->check->judge, "neighbours");

    if (!pairs || site->starter != STARTER_REMOTE || target->one_host ||
        same_text(target->started_by, "daemon"))
        return NULL;
    if (trial->kernels.count == 1 || (trial->kernels.count == 0 && site->job_visible))
        return NULL;
    return "the two jobs may not have run on the same host. Test one host of the service, and give "
           "its target \"oneHost\": true";
}

static const char *doubt_canary(const struct trial *trial, const struct site *site,
                                const struct planted *planted)
{
    struct endpoint endpoint;

    if (site->ipc_unknown && same_text(planted->kind->name, "sysv"))
        return "this user cannot see whether the daemon has the IPC namespace in which the "
               "canaries are; run as the daemon's user, or as root";
    if (planted->real && !planted->allowed && !site->on_our_network &&
        endpoint_parse(planted->subject, &endpoint) && endpoint.family == AF_UNSPEC)
        return arena_format(trial->batch->arena,
                            "%s was looked up on this host, and may have other addresses where "
                            "the job runs; list those in the plan in its place",
                            planted->subject);
    return NULL;
}

static void add_doubt(struct trial *trial, const char *doubt)
{
    if (doubt)
        finding_doubt(&trial->finding, "%s", doubt);
}

void blind_spots_weigh(struct trial *trial)
{
    const struct site *site = &trial->batch->range->layout->site;

    add_doubt(trial, doubt_hosted(trial));
    add_doubt(trial, doubt_placement(trial, site));
    for (const struct planted *planted = trial->planted; planted; planted = planted->next)
        add_doubt(trial, doubt_canary(trial, site, planted));
}
