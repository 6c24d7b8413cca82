/* Assembles the report from the checks' results and from what the campaign was given. */
#include "runner/campaign/campaign.h"

#include "lib/clock.h"
#include "lib/version.h"
#include "runner/base/cut.h"
#include "runner/campaign/launcher_files.h"
#include "runner/report/waivers.h"

/* For the subjects of one report, so that it can always be read again. */
enum {
    ALL_SUBJECTS = DOCUMENT_MAX_VALUES / 4,
    ALL_SUBJECT_BYTES = DOCUMENT_MAX_BYTES / 4,
};

/* Of the values, so that line endings and encoding do not matter. Secrets are masked by now, so
 * the digest neither gives one away nor changes with it. */
static void add_digest(cJSON *object, const char *key, const cJSON *value)
{
    AUTO_BUFFER struct buffer text = BUFFER_WITH_LIMIT(4 * DOCUMENT_MAX_BYTES);
    char digest[SHA256_HEX_SIZE];

    json_append(&text, value, false);
    sha256_hex_of(buffer_text(&text), text.size, digest);
    cJSON_AddStringToObject(object, key, digest);
}

/* Only a file under the working directory, which is where SARIF's locations start. */
static void add_file(const struct campaign *campaign, cJSON *object, const char *name)
{
    const char *path = path_below_here(campaign->arena, name);

    if (path)
        cJSON_AddStringToObject(object, "file", path);
}

/* Of a file that the user wrote. Only what waivers are matched by is spared. */
static cJSON *masked_copy(const struct campaign *campaign, const cJSON *value)
{
    static const char *const spared[] = {"check", "until", NULL};
    cJSON *copy = value ? cJSON_Duplicate(value, true) : cJSON_CreateObject();

    secrets_mask_json(&campaign->secrets, copy, spared);
    return copy;
}

static void describe_plan(const struct campaign *campaign, cJSON *plan)
{
    cJSON *content = masked_copy(campaign, campaign->plan.document.root);

    cJSON_AddStringToObject(plan, "name",
                            secrets_mask(campaign->arena, &campaign->secrets, campaign->plan.name));
    cJSON_AddBoolToObject(plan, "written", campaign->plan_given);
    add_file(campaign, plan, campaign->plan.document.name);
    add_digest(plan, "digest", content);
    cJSON_AddItemToObject(plan, "limits", job_limits_to_json(&campaign->plan.limits));
    cJSON_AddItemToObject(plan, "content", content);
}

/* Those that no word of its command names. */
static struct strings more_launcher_files(const struct campaign *campaign)
{
    struct strings paths =
        template_expand_all(campaign->arena, campaign->variables, campaign->target.keep_paths);

    /* The system's own programs may differ between the machines of two shards. */
    STRINGS_EACH (program, campaign->layout.survey.programs)
        if (!path_is_within(program, "/usr") || path_is_within(program, "/usr/local"))
            strings_add(campaign->arena, &paths, program);
    strings_add_all(campaign->arena, &paths, campaign->layout.survey.files);
    return paths;
}

static bool runs(const struct campaign *campaign, const char *tool)
{
    struct strings words = strings_split(
        campaign->arena, strings_join(campaign->arena, campaign->target.command, " "), " =;");

    /* Where nothing was watched, the command's own words are all that there is to go by. */
    if (campaign->layout.survey.whole)
        words = campaign->layout.survey.executed;
    STRINGS_EACH (word, words)
        if (same_text(path_name(word), tool))
            return true;
    return false;
}

/* The first ones run the later ones, and it is their settings that a user can change. */
static cJSON *name_tool(const struct campaign *campaign)
{
    static const char *const tools[] = {"srt",      "codex",  "systemd-nspawn", "with-landlock",
                                        "firejail", "podman", "docker",         "runsc",
                                        "crun",     "runc",   "bwrap",          "deno"};

    for (size_t i = 0; i < COUNT_OF(tools); i++)
        if (runs(campaign, tools[i]))
            return cJSON_CreateString(tools[i]);
    return cJSON_CreateNull();
}

static void describe_target(const struct campaign *campaign, int64_t started_epoch_ms,
                            cJSON *object)
{
    const struct target *target = &campaign->target;
    const cJSON *shares_kernel = target_get(target, "sharesKernel");
    struct strings command =
        secrets_mask_words(campaign->arena, &campaign->secrets, target->command);
    AUTO_JSON cJSON *whole = masked_copy(campaign, target->document.root);
    struct launcher_files files =
        launcher_files_of(campaign, more_launcher_files(campaign), started_epoch_ms);

    cJSON_AddStringToObject(object, "name", target->name);
    cJSON_AddStringToObject(object, "kind", target_kinds[target->kind]);
    cJSON_AddStringToObject(object, "probes",
                            target_can(target, CAN_RUN_SOURCE) ? language_names[target->language]
                                                               : "native");
    if (target->runtime.refused.count)
        cJSON_AddItemToObject(object, "refusedSyntax", strings_to_json(target->runtime.refused));
    cJSON_AddItemToObject(object, "tool", name_tool(campaign));
    cJSON_AddItemToObject(object, "version",
                          campaign->target_version
                              ? cJSON_CreateString(secrets_mask(campaign->arena, &campaign->secrets,
                                                                campaign->target_version))
                              : cJSON_CreateNull());
    cJSON_AddItemToObject(object, "command", strings_to_json(command));
    add_file(campaign, object, target->document.name);
    report_set(whole, "command", strings_to_json(command));
    add_digest(object, "commandDigest", whole);
    cJSON_AddStringToObject(whole, "files", files.digest);
    add_digest(object, "digest", whole);
    cJSON_AddItemToObject(
        object, "files",
        strings_to_json(secrets_mask_words(campaign->arena, &campaign->secrets, files.paths)));
    cJSON_AddItemToObject(object, "sharesKernel",
                          shares_kernel ? cJSON_Duplicate(shares_kernel, false)
                                        : cJSON_CreateNull());
}

/* The catalogue and the selection are both sorted by id. */
static void describe_selection(const struct campaign *campaign, cJSON *report)
{
    size_t count = campaign->shards ? campaign->shard_ids.count : campaign->count;
    struct strings left_out = {0};

    for (size_t i = 0, next = 0; i < campaign->catalogue.count; i++) {
        const char *id = campaign->catalogue.checks[i].id;

        if (next < count && same_text(id, campaign->shards ? campaign->shard_ids.items[next]
                                                           : campaign->selected[next]->id))
            next++;
        else
            strings_add(campaign->arena, &left_out, id);
    }
    cJSON_AddItemToObject(report, "notSelected", strings_to_json(left_out));
    if (!campaign->shards)
        return;

    cJSON *shard = cJSON_AddObjectToObject(report, "shard");
    cJSON_AddNumberToObject(shard, "index", (double)campaign->shard);
    cJSON_AddNumberToObject(shard, "count", (double)campaign->shards);
    cJSON_AddItemToObject(shard, "selected", strings_to_json(campaign->shard_ids));
}

static void describe_folders(const struct campaign *campaign, cJSON *report)
{
    cJSON *folders = cJSON_AddObjectToObject(report, "folders");

    cJSON_AddStringToObject(folders, "home", campaign->layout.home);
    cJSON_AddStringToObject(folders, "workspace", campaign->layout.working_folder);
    secrets_mask_json(&campaign->secrets, folders, (const char *const[]){NULL});
}

/* Whether all subjects fit if no check has more than this share of the room. */
static bool subjects_fit(const cJSON *checks, int64_t most, int64_t most_bytes, int64_t shares)
{
    int64_t count = 0;
    int64_t bytes = 0;

    JSON_EACH (entry, checks) {
        int64_t own = 0;

        JSON_EACH (subject, json_get(entry, "subjects"))
            own += (int64_t)strlen(subject->valuestring);
        count += smaller(cJSON_GetArraySize(json_get(entry, "subjects")), most / shares);
        bytes += smaller(own, most_bytes / shares);
    }
    return count <= most && bytes <= most_bytes;
}

/* A baseline needs every subject, so only the longest lists are cut, and only in a flood. */
static void bound_subjects(const struct campaign *campaign, cJSON *checks)
{
    int64_t most = ALL_SUBJECTS / larger(campaign->shards, 1);
    int64_t most_bytes = ALL_SUBJECT_BYTES / larger(campaign->shards, 1);
    int64_t shares = 1;

    while (!subjects_fit(checks, most, most_bytes, shares))
        shares *= 2;
    for (cJSON *entry = checks->child; entry; entry = entry->next)
        cut_list(campaign->arena, cJSON_GetObjectItemCaseSensitive(entry, "subjects"),
                 (size_t)(most / shares), (size_t)(most_bytes / shares));
}

cJSON *campaign_report(struct campaign *campaign, int64_t started_epoch_ms)
{
    cJSON *report = arena_own(campaign->arena, cJSON_CreateObject());
    char text[CLOCK_UTC_SIZE];

    cJSON_AddNumberToObject(report, "format", 1);
    cJSON_AddStringToObject(report, "version", sandproof_version);
    clock_format_utc(started_epoch_ms, text);
    cJSON_AddStringToObject(report, "startedAt", text);
    cJSON_AddNumberToObject(report, "durationMs", (double)(clock_epoch_ms() - started_epoch_ms));
    cJSON_AddStringToObject(report, "mode", campaign->layout.site.kind->mode);
    cJSON_AddNumberToObject(report, "repeat", (double)campaign->repeat);
    cJSON_AddNumberToObject(report, "seed", (double)campaign->seed);
    cJSON_AddBoolToObject(report, "interrupted", campaign->interrupted);
    report_add_host(report, campaign->cores);
    describe_folders(campaign, report);
    describe_plan(campaign, cJSON_AddObjectToObject(report, "plan"));
    describe_target(campaign, started_epoch_ms, cJSON_AddObjectToObject(report, "target"));

    cJSON *checks = cJSON_AddArrayToObject(report, "checks");
    for (size_t i = 0; i < campaign->count; i++) {
        if (!campaign->entries[i])
            campaign_add_verdict(campaign, i, VERDICT_UNPROVEN, "it was not run");
        cJSON_AddItemToArray(checks, campaign->entries[i]);
        campaign->entries[i] = NULL;
    }
    bound_subjects(campaign, checks);
    describe_selection(campaign, report);
    waivers_note_unneeded(campaign->arena, report);
    report_make_printable(report);
    return report;
}
