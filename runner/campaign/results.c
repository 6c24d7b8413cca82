/* Keeps each check's worst result, with the plan's waivers applied. */
#include "runner/campaign/campaign.h"

#include "lib/clock.h"
#include "runner/base/cut.h"
#include "runner/report/subjects.h"

enum {
    ALL_EVIDENCE_BYTES = 1 << 20, /* in one report, so that it can always be read again */
    LEAST_EVIDENCE_BYTES = 300,
    MOST_LINES = 40,
    MOST_NAMED = 5,
    MOST_WAIVED = 200,
};

/* The keys whose values come from the checks and the runner alone. */
static const char *const never_masked[] = {
    "id",      "area",       "title",  "finding", "why",       "fix",     "severity",
    "verdict", "references", "digest", "kind",    "startedAt", "endedAt", "at",
    "role",    "x",          "y",      "unit",    "check",     "until",   NULL};

static void set_text(cJSON *object, const char *key, const char *text)
{
    report_set(object, key, cJSON_CreateString(text));
}

/* After the first line, which is the reason, so that no cut of the list takes it. */
static void add_evidence(cJSON *entry, const char *line)
{
    cJSON *lines = cJSON_GetObjectItemCaseSensitive(entry, "evidence");
    cJSON *joined = cJSON_CreateArray();

    cJSON_AddItemToArray(joined, cJSON_DetachItemFromArray(lines, 0));
    cJSON_AddItemToArray(joined, cJSON_CreateString(line));
    while (json_first(lines))
        cJSON_AddItemToArray(joined, cJSON_DetachItemFromArray(lines, 0));
    report_set(entry, "evidence", joined);
}

/* Adds the waiver's place in the plan to a list, once. */
static void note_use(const struct plan *plan, const cJSON *waiver, cJSON *used)
{
    int number = 0;

    for (const cJSON *other = json_first(plan_get(plan, "waivers")); other && other != waiver;
         other = other->next)
        number++;
    JSON_EACH (earlier, used)
        if (earlier->valueint == number)
            return;
    cJSON_AddItemToArray(used, cJSON_CreateNumber(number));
}

/* Of a check that stays breached, so that its cause can leave them aside. */
static void list_waived(const struct campaign *campaign, const struct check *check, cJSON *entry,
                        const char *today)
{
    struct strings waived = {0};
    bool expired = false;

    JSON_EACH (subject, json_get(entry, "subjects"))
        if (waived.count < MOST_WAIVED &&
            plan_find_waiver(&campaign->plan, check, subject->valuestring, today, &expired) &&
            !expired)
            strings_add(campaign->arena, &waived, subject->valuestring);
    if (waived.count)
        cJSON_AddItemToObject(entry, "waivedSubjects", strings_to_json(waived));
}

/* A check is waived only if every one of its breaches is, and nothing else is wrong with it. */
static void apply_waivers(const struct campaign *campaign, const struct check *check, cJSON *entry)
{
    char today[CLOCK_UTC_SIZE];
    const cJSON *waiver = NULL;
    AUTO_JSON cJSON *used = cJSON_CreateArray();
    bool narrow = false;

    clock_format_utc(clock_epoch_ms(), today);
    JSON_EACH (subject, json_get(entry, "subjects")) {
        bool expired = false;

        waiver = plan_find_waiver(&campaign->plan, check, subject->valuestring, today, &expired);
        if (waiver && expired)
            add_evidence(entry, arena_format(campaign->arena, "its waiver expired on %s",
                                             json_text(waiver, "until", "")));
        if (!waiver || expired) {
            list_waived(campaign, check, entry, today);
            return;
        }
        note_use(&campaign->plan, waiver, used);
        narrow = narrow || plan_find_waiver(&campaign->plan, check, "", today, &expired) != waiver;
    }
    if (!waiver)
        return;
    cJSON_AddItemToObject(entry, "waiver", cJSON_Duplicate(waiver, true));
    cJSON_AddItemToObject(entry, "waiversUsed", cJSON_Duplicate(used, true));

    /* Under a narrow waiver, a search that was cut short may have missed what it does not cover. */
    const char *otherwise = json_text(entry, "otherwise", "waived");
    if (!narrow && !same_text(otherwise, "broken"))
        otherwise = "waived";
    set_text(entry, "verdict", otherwise);
    if (!same_text(otherwise, "waived"))
        set_text(entry, "reason", "the breach is waived, but that is not all that is wrong");
}

/* Hands over the whole of an entry's evidence, and keeps as much as a report has room for. */
static void keep(const struct campaign *campaign, cJSON *entry, const cJSON *launches)
{
    size_t checks = campaign->shards ? campaign->shard_ids.count : campaign->count;
    size_t room = (size_t)larger((int64_t)(ALL_EVIDENCE_BYTES / checks), LEAST_EVIDENCE_BYTES);
    AUTO_ARENA struct arena arena = {0};

    if (campaign->keep_evidence) {
        AUTO_JSON cJSON *masked = cJSON_Duplicate(launches, true);

        if (masked)
            secrets_mask_json(&campaign->secrets, masked, never_masked);
        campaign->keep_evidence(campaign, entry, masked);
    }
    cut_list(&arena, cJSON_GetObjectItemCaseSensitive(entry, "evidence"), MOST_LINES, room);
    if (strlen(json_text(entry, "reason", "")) > room && json_first(json_get(entry, "evidence")))
        set_text(entry, "reason", json_first(json_get(entry, "evidence"))->valuestring);
}

/* Under --repeat, one run's evidence is kept, but a baseline must know what any of them reached. */
static void add_subjects(const struct campaign *campaign, cJSON *kept, const cJSON *later)
{
    AUTO_ARENA struct arena arena = {0};
    struct run_folders folders = {campaign->layout.home, campaign->layout.working_folder};
    struct strings more = subjects_beyond(&arena, subjects_of(&arena, folders, later),
                                          subjects_of(&arena, folders, kept));

    if (more.count == 0 || report_verdict(kept) != report_verdict(later))
        return;
    STRINGS_EACH (subject, more)
        cJSON_AddItemToArray(cJSON_GetObjectItemCaseSensitive(kept, "subjects"),
                             cJSON_CreateString(subject));
    if (cJSON_GetArraySize(json_get(kept, "evidence")) < 2 * MOST_LINES)
        add_evidence(kept, arena_format(&arena, "a later run also reached %.300s",
                                        cut_join(&arena, more, MOST_NAMED)));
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
    cJSON_AddBoolToObject(entry, "required", plan_requires(&campaign->plan, check));
    cJSON_AddStringToObject(entry, "again", command_to_repeat(campaign, check));
    secrets_mask_json(&campaign->secrets, entry, never_masked);
    report_make_printable(entry);

    const char *verdict = verdict_names[report_verdict(entry)];
    cJSON *runs =
        *kept ? cJSON_DetachItemFromObjectCaseSensitive(*kept, "runs") : cJSON_CreateObject();
    int64_t count = json_integer(runs, verdict, 0) + 1;
    cJSON_DeleteItemFromObjectCaseSensitive(runs, verdict);
    cJSON_AddNumberToObject(runs, verdict, (double)count);
    if (*kept && report_verdict(*kept) >= report_verdict(entry)) {
        add_subjects(campaign, *kept, entry);
        cJSON_Delete(entry);
    } else {
        cJSON_Delete(*kept);
        *kept = entry;
        keep(campaign, entry, launches);
    }
    cJSON_AddItemToObject(*kept, "runs", runs);
}

void campaign_add_verdict(struct campaign *campaign, size_t member, enum verdict verdict,
                          const char *reason)
{
    struct finding finding = {.arena = campaign->arena,
                              .moot = verdict == VERDICT_SKIPPED &&
                                      campaign_is_moot(campaign, campaign->selected[member])};
    cJSON *result = cJSON_CreateObject();

    if (verdict == VERDICT_SKIPPED)
        finding.excuse = reason;
    else
        finding_doubt(&finding, "%s", reason);
    finding_describe(&finding, result);
    campaign_add_result(campaign, member, result, NULL);
}
