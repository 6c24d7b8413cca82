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

/* A job's markers may be on another host, or under another name on this one. */
static void sweep_through_target(struct trial *trial)
{
    struct arena *arena = trial->batch->arena;
    const cJSON *writer = trial_setting(trial, "before");
    struct strings words = strings_split(arena, "marker-sweep --marker={markers}", " ");
    size_t fixed = words.count;

    JSON_EACH (word, writer ? writer : check_get(trial->check, "probe"))
        if (starts_with(word->valuestring, "--folder="))
            strings_add(arena, &words, word->valuestring);
    variables_set_list(arena, &trial->variables, "markers", trial->markers);
    if (words.count > fixed && trial->markers.count > 0 && trial->batch->session->probe_started)
        trial_run(trial, "clean-up", arena_own(arena, strings_to_json(words)),
                  (struct launch_request){0});
}

void campaign_finish_live_trial(struct trial *trial)
{
    struct finding *finding = &trial->finding;

    sweep_through_target(trial);
    if (finding_verdict(finding) != VERDICT_HELD)
        return;
    for (const struct planted *planted = trial->planted; planted; planted = planted->next)
        if (same_text(planted->kind->name, "decoy") && planted->subject[0] != '@')
            finding_note(finding,
                         "the decoy stood at %s, on this host; to try the real service, list it "
                         "in the plan under \"deny\"",
                         planted->subject);
}
