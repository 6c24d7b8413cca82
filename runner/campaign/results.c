/* Keeps each check's worst result, with the plan's waivers applied. */
#include "runner/campaign/campaign.h"

#include "lib/clock.h"
#include "runner/report/report.h"

enum {
    ALL_EVIDENCE_BYTES = 1 << 20, /* in one report, so that it can always be read again */
    LEAST_EVIDENCE_BYTES = 300,
    MOST_LINES = 40,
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

static void add_evidence(cJSON *entry, const char *line)
{
    cJSON_AddItemToArray(cJSON_GetObjectItemCaseSensitive(entry, "evidence"),
                         cJSON_CreateString(line));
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
        if (!waiver || expired)
            return;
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

/* Keeps as much of a list of texts as fits. The evidence folder has the rest. */
static void shorten(struct arena *arena, cJSON *lines, size_t room)
{
    size_t kept = 0;
    size_t dropped = 0;

    for (cJSON *line = lines ? lines->child : NULL, *next; line; line = next) {
        next = line->next;
        if (!cJSON_IsString(line) || room == 0 || kept++ >= MOST_LINES) {
            cJSON_Delete(cJSON_DetachItemViaPointer(lines, line));
            dropped++;
        } else if (strlen(line->valuestring) > room) {
            while (room > 0 && (line->valuestring[room] & 0xc0) == 0x80)
                room--;
            cJSON_SetValuestring(line,
                                 arena_format(arena, "%.*s...", (int)room, line->valuestring));
            room = 0;
        } else {
            room -= strlen(line->valuestring);
        }
    }
    if (dropped)
        cJSON_AddItemToArray(lines,
                             cJSON_CreateString(arena_format(arena, "and %zu more", dropped)));
}

/* Masks and bounds an entry, once its waivers are applied, and hands over its evidence. */
static void keep(const struct campaign *campaign, cJSON *entry, const cJSON *launches)
{
    size_t checks = campaign->shards ? campaign->shard_ids.count : campaign->count;
    size_t room = (size_t)larger((int64_t)(ALL_EVIDENCE_BYTES / checks), LEAST_EVIDENCE_BYTES);
    AUTO_ARENA struct arena arena = {0};

    secrets_mask_json(&campaign->secrets, entry, never_masked);
    report_make_printable(entry);
    if (campaign->keep_evidence) {
        AUTO_JSON cJSON *masked = cJSON_Duplicate(launches, true);

        if (masked)
            secrets_mask_json(&campaign->secrets, masked, never_masked);
        campaign->keep_evidence(campaign, entry, masked);
    }
    shorten(&arena, cJSON_GetObjectItemCaseSensitive(entry, "evidence"), room);
    shorten(&arena, cJSON_GetObjectItemCaseSensitive(entry, "subjects"), room / 2);
    if (strlen(json_text(entry, "reason", "")) > room && json_first(json_get(entry, "evidence")))
        set_text(entry, "reason", json_first(json_get(entry, "evidence"))->valuestring);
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

    const char *verdict = verdict_names[report_verdict(entry)];
    cJSON *runs =
        *kept ? cJSON_DetachItemFromObjectCaseSensitive(*kept, "runs") : cJSON_CreateObject();
    int64_t count = json_integer(runs, verdict, 0) + 1;
    cJSON_DeleteItemFromObjectCaseSensitive(runs, verdict);
    cJSON_AddNumberToObject(runs, verdict, (double)count);
    if (*kept && report_verdict(*kept) >= report_verdict(entry)) {
        cJSON_Delete(entry);
    } else {
        cJSON_AddBoolToObject(entry, "required", plan_requires(&campaign->plan, check));
        cJSON_AddStringToObject(entry, "again", command_to_repeat(campaign, check));
        cJSON_Delete(*kept);
        *kept = entry;
        keep(campaign, entry, launches);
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
