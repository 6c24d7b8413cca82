/* Keeps each check's worst result, applies the plan's waivers, and assembles the report. */
#include "runner/campaign/campaign.h"

#include "lib/clock.h"
#include "lib/text.h"

#include <sys/utsname.h>

static enum verdict verdict_of(const cJSON *entry)
{
    return verdict_named(json_text(entry, "verdict", NULL));
}

static void set_text(cJSON *object, const char *key, const char *text)
{
    cJSON *value = cJSON_CreateString(text);

    if (!cJSON_ReplaceItemInObjectCaseSensitive(object, key, value))
        cJSON_AddItemToObject(object, key, value);
}

static void add_evidence(cJSON *entry, const char *line)
{
    cJSON_AddItemToArray(cJSON_GetObjectItemCaseSensitive(entry, "evidence"),
                         cJSON_CreateString(line));
}

/* A check is waived only if every one of its breaches is, and nothing else is wrong with it. */
static void apply_waivers(const struct campaign *campaign, const struct check *check, cJSON *entry)
{
    char today[CLOCK_UTC_SIZE];
    const cJSON *waiver = NULL;
    bool narrow = false;

    clock_format_utc(clock_epoch_ms(), today);
    JSON_EACH (subject, json_get(entry, "subjects")) {
        bool expired = false;

        waiver = plan_find_waiver(&campaign->plan, check, subject->valuestring, today, &expired);
        if (waiver && expired)
            add_evidence(entry, arena_format(campaign->arena, "its waiver expired on %s",
                                             json_text(waiver, "until", "")));
        if (!waiver || expired)
            return;
        narrow = narrow || plan_find_waiver(&campaign->plan, check, "", today, &expired) != waiver;
    }
    if (!waiver)
        return;
    cJSON_AddItemToObject(entry, "waiver", cJSON_Duplicate(waiver, true));

    /* Under a narrow waiver, a search that was cut short may have missed what it does not cover. */
    const char *otherwise = json_text(entry, "otherwise", "waived");
    if (!narrow && !same_text(otherwise, "broken"))
        otherwise = "waived";
    set_text(entry, "verdict", otherwise);
    if (!same_text(otherwise, "waived"))
        set_text(entry, "reason", "the breach is waived, but that is not all that is wrong");
}

/* Whatever a target printed, the report holds UTF-8 that no terminal obeys. */
static void make_printable(cJSON *value)
{
    if (cJSON_IsString(value)) {
        AUTO_BUFFER struct buffer text = BUFFER_WITH_LIMIT(DOCUMENT_MAX_BYTES);

        if (text_append_printable(&text, value->valuestring, strlen(value->valuestring), "\n\t") <
            0)
            arena_out_of_memory();
        cJSON_SetValuestring(value, text.data);
    }
    for (cJSON *child = value->child; child; child = child->next)
        make_printable(child);
}

static const char *command_to_repeat(const struct campaign *campaign, const struct check *check)
{
    return arena_format(campaign->arena, "sandproof run --only %s%s%s", check->id,
                        campaign->again.count ? " " : "",
                        strings_quote(campaign->arena, campaign->again));
}

void campaign_add_result(struct campaign *campaign, size_t member, cJSON *result,
                         const cJSON *launches)
{
    const struct check *check = campaign->selected[member];
    cJSON *entry = check_describe(check);
    cJSON **kept = &campaign->entries[member];

    while (result->child) {
        cJSON *item = cJSON_DetachItemViaPointer(result, result->child);

        cJSON_AddItemToObject(entry, item->string, item);
    }
    cJSON_Delete(result);
    apply_waivers(campaign, check, entry);
    cJSON_DeleteItemFromObjectCaseSensitive(entry, "otherwise");

    const char *verdict = verdict_names[verdict_of(entry)];
    cJSON *runs =
        *kept ? cJSON_DetachItemFromObjectCaseSensitive(*kept, "runs") : cJSON_CreateObject();
    int64_t count = json_integer(runs, verdict, 0) + 1;
    cJSON_DeleteItemFromObjectCaseSensitive(runs, verdict);
    cJSON_AddNumberToObject(runs, verdict, (double)count);
    if (*kept && verdict_of(*kept) >= verdict_of(entry)) {
        cJSON_Delete(entry);
    } else {
        cJSON_AddBoolToObject(entry, "required", plan_requires(&campaign->plan, check));
        cJSON_AddStringToObject(entry, "again", command_to_repeat(campaign, check));
        cJSON_Delete(*kept);
        *kept = entry;
        if (campaign->keep_evidence)
            campaign->keep_evidence(campaign, entry, launches);
    }
    cJSON_AddItemToObject(*kept, "runs", runs);
}

void campaign_add_verdict(struct campaign *campaign, size_t member, enum verdict verdict,
                          const char *reason)
{
    struct finding finding = {.arena = campaign->arena};
    cJSON *result = cJSON_CreateObject();

    if (verdict == VERDICT_SKIPPED)
        finding.excuse = reason;
    else
        finding_doubt(&finding, "%s", reason);
    finding_describe(&finding, result);
    campaign_add_result(campaign, member, result, NULL);
}

static void describe_host(const struct campaign *campaign, cJSON *host)
{
    struct utsname names = {0};

    uname(&names);
    cJSON_AddStringToObject(host, "name", names.nodename);
    cJSON_AddStringToObject(host, "kernel", names.release);
    cJSON_AddStringToObject(host, "architecture", names.machine);
    cJSON_AddNumberToObject(host, "cores", (double)campaign->cores);
    cJSON_AddNumberToObject(host, "uid", geteuid());
}

static void describe_plan(const struct campaign *campaign, cJSON *plan)
{
    AUTO_BUFFER struct buffer text = BUFFER_WITH_LIMIT(2 * DOCUMENT_MAX_BYTES);
    char digest[SHA256_HEX_SIZE];

    /* Of its values, so that line endings and encoding do not matter. */
    json_append(&text, campaign->plan.document.root, false);
    sha256_hex_of(buffer_text(&text), text.size, digest);
    cJSON_AddStringToObject(plan, "name", campaign->plan.name);
    cJSON_AddBoolToObject(plan, "written", campaign->plan_given);
    cJSON_AddStringToObject(plan, "digest", digest);
    cJSON_AddItemToObject(plan, "limits", job_limits_to_json(&campaign->plan.limits));
    cJSON_AddItemToObject(plan, "content", cJSON_Duplicate(campaign->plan.document.root, true));
}

static void describe_target(const struct campaign *campaign, cJSON *object)
{
    const struct target *target = &campaign->target;
    const cJSON *shares_kernel = target_get(target, "sharesKernel");

    cJSON_AddStringToObject(object, "name", target->name);
    cJSON_AddStringToObject(object, "kind", target_kinds[target->kind]);
    cJSON_AddItemToObject(object, "version",
                          campaign->target_version ? cJSON_CreateString(campaign->target_version)
                                                   : cJSON_CreateNull());
    cJSON_AddItemToObject(object, "command", strings_to_json(target->command));
    cJSON_AddItemToObject(object, "sharesKernel",
                          shares_kernel ? cJSON_Duplicate(shares_kernel, false)
                                        : cJSON_CreateNull());
}

cJSON *campaign_report(struct campaign *campaign, int64_t started_epoch_ms)
{
    cJSON *report = arena_own(campaign->arena, cJSON_CreateObject());
    char text[CLOCK_UTC_SIZE];

    cJSON_AddNumberToObject(report, "format", 1);
    cJSON_AddStringToObject(report, "version", SANDPROOF_VERSION);
    clock_format_utc(started_epoch_ms, text);
    cJSON_AddStringToObject(report, "startedAt", text);
    cJSON_AddNumberToObject(report, "durationMs", (double)(clock_epoch_ms() - started_epoch_ms));
    cJSON_AddStringToObject(report, "mode", campaign->live ? "live" : "range");
    cJSON_AddNumberToObject(report, "repeat", (double)campaign->repeat);
    cJSON_AddBoolToObject(report, "interrupted", campaign->interrupted);
    describe_host(campaign, cJSON_AddObjectToObject(report, "host"));
    describe_plan(campaign, cJSON_AddObjectToObject(report, "plan"));
    describe_target(campaign, cJSON_AddObjectToObject(report, "target"));

    cJSON *checks = cJSON_AddArrayToObject(report, "checks");
    for (size_t i = 0; i < campaign->count; i++) {
        if (!campaign->entries[i])
            campaign_add_verdict(campaign, i, VERDICT_UNPROVEN, "it was not run");
        cJSON_AddItemToArray(checks, campaign->entries[i]);
        campaign->entries[i] = NULL;
    }
    make_printable(report);
    return report;
}
