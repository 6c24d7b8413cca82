#include "runner/campaign/live.h"

#include "runner/plant/live.h"
#include "runner/target/service.h"

/* The judges that touch nothing but their own launches. */
static const char *const live_judges[] = {
    "ceiling",    "command", "cpu",   "dialogue", "identity", "latency", "lifetime",
    "neighbours", "outcome", "reach", "residue",  "role",     "survivor"};

static bool judge_works_live(const struct check *check)
{
    for (size_t i = 0; i < COUNT_OF(live_judges); i++)
        if (same_text(live_judges[i], check->judge))
            return true;
    return false;
}

const char *campaign_live_excuse(const struct campaign *campaign, const struct check *check)
{
    const char *standing = json_text(check->document.root, "live", NULL);
    const char *excuse = plant_live_excuse(campaign->arena, check, &campaign->plan, campaign->live);

    if (excuse)
        return excuse;
    if (!judge_works_live(check))
        return arena_format(campaign->arena, "its judge, \"%s\", needs a range", check->judge);
    if (same_text(check->judge, "role") && service_is_configurable(&campaign->target))
        return "this broker's object store is a decoy, which needs a range";
    if (json_flag(check_get(check, "settings"), "host", false))
        return "the real host is not the runner's to search";
    if (!standing)
        return "the check does not say that it is safe and sound without a range";
    if (same_text(standing, "intrusive") && !campaign->live->intrusive)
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

/* Why the job was refused when it tried an address in this way, in its own words; or NULL. */
static const char *refusal_of(const struct trial *trial, const char *address, const char *way)
{
    const char *start = arena_format(trial->batch->arena, "refused %s %s: ", address, way);

    JSON_EACH (launch, trial->launches)
        JSON_EACH (line, json_get(launch, "output"))
            if (same_text(json_text(launch, "role", ""), "sandbox") &&
                starts_with(line->valuestring, start))
                return line->valuestring + strlen(start);
    return NULL;
}

/* Whether a connection had a route, and then met silence or a refusal. */
static bool was_sent(const char *refusal)
{
    static const char *const fates[] = {PROBE_SILENCE, "Connection refused", "Connection reset",
                                        "No route to host", "Host is unreachable"};

    for (size_t i = 0; refusal && i < COUNT_OF(fates); i++)
        if (strstr(refusal, fates[i]))
            return true;
    return false;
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
    const char *refusal = refusal_of(trial, address, "connect");
    struct endpoint endpoint;

    if (!endpoint_parse(address, &endpoint))
        return;
    if (!endpoint_is_loopback(&endpoint) && !trial->batch->range->layout->live->on_our_network)
        finding_doubt(&trial->finding,
                      "the job did not reach the decoy at %s, but it may run where nothing has a "
                      "route to this host; %s",
                      address, remedy);
    else if (!endpoint_is_loopback(&endpoint) && was_sent(refusal))
        finding_doubt(&trial->finding,
                      "the job has a route to the decoy at %s, and this host's own firewall may be "
                      "what stopped it (%s); %s",
                      address, refusal, remedy);
    else
        finding_note(&trial->finding, "the decoy stood at %s, on this host; %s", address, remedy);
}

void campaign_finish_live_trial(struct trial *trial)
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
