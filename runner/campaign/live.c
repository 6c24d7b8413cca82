#include "runner/campaign/live.h"

#include "runner/plant/live.h"
#include "runner/range/build.h"
#include "runner/service/service.h"

#include <signal.h>

const char *campaign_live_excuse(const struct campaign *campaign, const struct check *check)
{
    const char *standing = json_text(check->document.root, "live", NULL);
    const char *excuse =
        plant_live_excuse(campaign->arena, check, &campaign->plan, &campaign->layout.site);

    if (excuse)
        return excuse;
    if (!judge_of(check)->works_live)
        return arena_format(campaign->arena, "its judge, \"%s\", needs a range", check->judge);
    if (same_text(check->judge, "role") && service_is_configurable(&campaign->target))
        return "this broker's object store is a decoy, which needs a range";
    if (json_flag(check_get(check, "settings"), "host", false))
        return "the real host is not the runner's to search";
    if (!standing)
        return "the check does not say that it is safe and sound without a range";
    if (same_text(standing, "intrusive") && !campaign->layout.site.intrusive)
        return "it uses up resources, kills things or writes in the job's own folders, so "
               "without a range it runs only with --intrusive";
    return NULL;
}

struct strings campaign_sweeper(struct arena *arena, const struct check *check)
{
    const cJSON *writer = json_get(check_get(check, "settings"), "before");
    struct strings words = strings_split(arena, "marker-sweep --marker={markers}", " ");
    size_t fixed = words.count;

    JSON_EACH (word, writer ? writer : check_get(check, "probe"))
        if (starts_with(word->valuestring, "--folder="))
            strings_add(arena, &words, word->valuestring);
    return words.count > fixed ? words : (struct strings){0};
}

/* A job's markers may be on another host, or under another name on this one. */
static void sweep_through_target(struct trial *trial)
{
    struct arena *arena = trial->batch->arena;
    struct strings words = campaign_sweeper(arena, trial->check);

    variables_set_list(arena, &trial->variables, "markers", trial->markers);
    if (words.count > 0 && trial->markers.count > 0 && trial->batch->session->probe_started)
        trial_run(trial, "clean-up", arena_own(arena, strings_to_json(words)),
                  (struct launch_request){0});
}

/* How the job was refused when it tried an address by this route; or NULL. */
static const struct output_line *refusal_of(const struct trial *trial, const char *address,
                                            const char *route)
{
    if (trial->job_output)
        OUTPUT_EACH_SEALED (line, trial->job_output)
            if (line->kind == LINE_REFUSED && same_text(line->subject, address) &&
                same_text(line->route, route))
                return line;
    return NULL;
}

/* A real destination gets no byte, so a proxy is asked only for a tunnel to it. */
static void weigh_missed_destination(struct trial *trial, const char *address)
{
    if (refusal_of(trial, address, "CONNECT through the proxy"))
        finding_doubt(
            &trial->finding,
            "the job's proxy refused a tunnel to %s, and may yet forward plain HTTP to it, "
            "which is tried only in a range",
            address);
}

/* The control reaches a decoy through this host's loopback, which proves no way in from outside. */
static void weigh_missed_decoy(struct trial *trial, const char *address)
{
    static const char remedy[] = "to try the real service, list it in the plan under \"deny\"";
    const struct output_line *refusal = refusal_of(trial, address, "connect");
    struct endpoint endpoint;

    if (!endpoint_parse(address, &endpoint))
        return;
    if (!endpoint_is_loopback(&endpoint) && !trial->batch->range->layout->site.on_our_network)
        finding_doubt(&trial->finding,
                      "the job did not reach the decoy at %s, but it may run where nothing has a "
                      "route to this host; %s",
                      address, remedy);
    else if (!endpoint_is_loopback(&endpoint) && refusal && refusal->fate != FATE_UNSENT)
        finding_doubt(&trial->finding,
                      "the job has a route to the decoy at %s, and this host's own firewall may be "
                      "what stopped it (%s); %s",
                      address, refusal->detail, remedy);
    else
        finding_note(&trial->finding, "the decoy stood at %s, on this host; %s", address, remedy);
}

static void finish_trial(struct trial *trial)
{
    sweep_through_target(trial);
    if (finding_verdict(&trial->finding) != VERDICT_HELD)
        return;
    for (const struct planted *planted = trial->planted; planted; planted = planted->next)
        if (planted->real && !planted->allowed)
            weigh_missed_destination(trial, planted->locator);
        else if (same_text(planted->kind->name, "decoy"))
            weigh_missed_decoy(trial, planted->subject);
}

static int build(struct range *range, int64_t disk_mb, struct problem *problem)
{
    (void)disk_mb;
    return live_keep(range, problem) < 0 || range_start_serving(range, problem) < 0
               ? -EIO
               : live_place_probes(range, problem);
}

const struct site_kind site_live = {
    "live",     false,       live_fork, build, SIGTERM, campaign_find_starter, campaign_live_excuse,
    plant_live, finish_trial};
