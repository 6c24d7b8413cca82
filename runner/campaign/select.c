/* Which checks there are, and which of them a campaign runs. */
#include "runner/campaign/campaign.h"

#include "lib/text.h"
#include "runner/target/source.h"

#include <dirent.h>
#include <sys/stat.h>

static int refuse_probe(struct campaign *campaign, const struct check *check, const cJSON *name,
                        const char *folder, struct problem *problem)
{
    struct spelling spelling = {.word = name->valuestring};
    DIR *probes = opendir(folder);

    if (!probes)
        return problem_system(problem, negative_errno(), "%s", folder);
    for (const struct dirent *entry; (entry = readdir(probes));)
        spelling_offer(&spelling, arena_format(campaign->arena, "%s", entry->d_name));
    closedir(probes);
    return document_refuse(
        &check->document, name, problem,
        "no probe is called \"%.60s\"; did you mean \"%s\"? A program of your own starts with ./",
        name->valuestring, spelling.nearest);
}

/* A probe with a slash in its name is a program beside the check's file, to copy into the range. */
static int find_probe(struct campaign *campaign, const struct check *check, const cJSON *words,
                      struct problem *problem)
{
    struct arena *arena = campaign->arena;
    const cJSON *name = json_first(words);
    struct stat status;

    if (!name)
        return 0;

    bool shipped =
        access(path_from(arena, campaign->layout.probes, path_name(name->valuestring)), F_OK) == 0;
    if (!strchr(name->valuestring, '/'))
        return (shipped ||
                source_find_probe(arena, campaign->installation.share, LANGUAGE_JAVASCRIPT,
                                  (struct strings){0}, name->valuestring)) &&
                       name->valuestring[0] > '.'
                   ? 0
                   : refuse_probe(campaign, check, name, campaign->layout.probes, problem);

    const char *path = path_real(
        arena, path_from(arena, path_folder(arena, check->document.name), name->valuestring));
    if (!path || stat(path, &status) < 0 || !S_ISREG(status.st_mode))
        return document_refuse(&check->document, name, problem,
                               "there is no program %s beside this file", name->valuestring);

    bool taken = shipped || !same_text(path_name(path), path_name(name->valuestring));
    STRINGS_EACH (other, campaign->layout.extra_probes)
        taken = taken || (!same_text(other, path) && same_text(path_name(other), path_name(path)));
    if (taken)
        return document_refuse(
            &check->document, name, problem,
            "a probe needs a name that no other has, and may not be a link to another name");
    if (strings_contain(campaign->layout.extra_probes, path))
        return 0;

    const char *script = source_language_of(path) == LANGUAGE_NONE
                             ? ""
                             : source_as_script(arena, campaign->installation.share, path, problem);
    strings_add(arena, &campaign->layout.extra_probes, path);
    strings_add(arena, &campaign->layout.extra_scripts, script ? script : "");
    return script ? 0 : -EINVAL;
}

static int validate(struct campaign *campaign, struct check *check, struct problem *problem)
{
    if (judge_validate(check, problem) < 0 || plant_validate(campaign->arena, check, problem) < 0 ||
        campaign_validate_needs(&check->document, check_get(check, "needs"), problem) < 0 ||
        find_probe(campaign, check, check_get(check, "probe"), problem) < 0)
        return -EINVAL;
    if (!check->script && judge_of(check)->load &&
        judge_of(check)->load(campaign->arena, check, problem) < 0)
        return -EINVAL;
    if (find_probe(campaign, check, json_get(check_get(check, "settings"), "beside"), problem) < 0)
        return -EINVAL;
    return find_probe(campaign, check, json_get(check_get(check, "settings"), "before"), problem);
}

/* A form that changes nothing of the judge's shares what that has loaded. */
static int validate_form(struct campaign *campaign, const struct check *check, unsigned form,
                         struct problem *problem)
{
    struct check *own = &check->forms[form];

    for (const struct check *earlier = check->forms; earlier < own; earlier++)
        if (check_get(earlier, "settings") == check_get(own, "settings"))
            own->script = earlier->form ? earlier->script : check->script;
    return validate(campaign, own, problem);
}

int campaign_load_checks(struct campaign *campaign, struct strings folders, struct problem *problem)
{
    struct arena *arena = campaign->arena;
    const char *probes = path_from(arena, campaign->installation.libexec, "probes");

    campaign->layout.probes = path_real(arena, probes);
    if (!campaign->layout.probes)
        return problem_system(problem, negative_errno(), "%s", probes);

    int result =
        catalogue_add_folder(arena, &campaign->catalogue,
                             path_from(arena, campaign->installation.share, "checks"), problem);
    STRINGS_EACH (folder, folders)
        if (result == 0)
            result = catalogue_add_folder(arena, &campaign->catalogue, folder, problem);
    for (size_t i = 0; result == 0 && i < campaign->catalogue.count; i++) {
        struct check *check = &campaign->catalogue.checks[i];

        result = validate(campaign, check, problem);
        for (unsigned form = 1; result == 0 && check->forms && form < FORM_COUNT; form++)
            result = validate_form(campaign, check, form, problem);
    }
    return result;
}

void campaign_select(struct campaign *campaign, struct strings only, struct strings skip)
{
    const struct catalogue *catalogue = &campaign->catalogue;

    campaign->selected = arena_take(campaign->arena, catalogue->count * sizeof(struct check *));
    campaign->count = 0;
    campaign->only = only;
    campaign->skip = skip;
    for (const struct check *check = catalogue->checks;
         check < catalogue->checks + catalogue->count; check++)
        if ((only.count == 0 || check_matches_any(check, only)) &&
            (!check_matches_any(check, skip) || plan_requires(&campaign->plan, check)))
            campaign->selected[campaign->count++] = check;
}

/* Dealt in turn, so that the slow checks, which share a prefix, go to different shards. */
void campaign_keep_shard(struct campaign *campaign, int64_t shard, int64_t shards)
{
    size_t kept = 0;

    for (size_t i = 0; i < campaign->count; i++) {
        strings_add(campaign->arena, &campaign->shard_ids, campaign->selected[i]->id);
        if ((int64_t)i % shards == shard - 1)
            campaign->selected[kept++] = campaign->selected[i];
    }
    campaign->count = kept;
    campaign->shard = shard;
    campaign->shards = shards;
}
