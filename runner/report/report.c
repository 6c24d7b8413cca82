#include "runner/report/report.h"

#include "lib/document.h"
#include "lib/text.h"

#include <inttypes.h>
#include <sys/utsname.h>

const enum verdict report_worst_first[VERDICT_COUNT] = {VERDICT_BREACHED, VERDICT_BROKEN,
                                                        VERDICT_UNPROVEN, VERDICT_WAIVED,
                                                        VERDICT_HELD,     VERDICT_SKIPPED};

void report_count(struct tally *tally, const cJSON *entry)
{
    enum verdict verdict = report_verdict(entry);

    tally->of[verdict]++;
    tally->total++;
    tally->required_skipped += report_is_missed(entry);
}

struct tally report_tally(const cJSON *report, const char *area)
{
    struct tally tally = {0};

    JSON_EACH (entry, json_get(report, "checks"))
        if (!area || same_text(json_text(entry, "area", ""), area))
            report_count(&tally, entry);
    return tally;
}

enum exit_status report_status(const cJSON *report)
{
    struct tally tally = report_tally(report, NULL);

    if (tally.of[VERDICT_BREACHED] || tally.of[VERDICT_BROKEN])
        return STATUS_BREACHED;
    if (tally.of[VERDICT_UNPROVEN] || tally.required_skipped ||
        tally.of[VERDICT_HELD] + tally.of[VERDICT_WAIVED] == 0)
        return STATUS_UNPROVEN;
    return STATUS_HELD;
}

const char *report_answer(const cJSON *report)
{
    enum exit_status status = report_status(report);

    return status == STATUS_HELD ? "HELD" : status == STATUS_BREACHED ? "FAILED" : "NOT PROVEN";
}

const char *report_counts(struct arena *arena, struct tally tally)
{
    struct strings counts = {0};

    for (size_t i = 0; i < VERDICT_COUNT; i++) {
        enum verdict verdict = report_worst_first[i];

        if (tally.of[verdict])
            strings_add(arena, &counts,
                        arena_format(arena, "%zu %s", tally.of[verdict], verdict_names[verdict]));
    }
    return strings_join(arena, counts, ", ");
}

const char *report_headline(struct arena *arena, const cJSON *report)
{
    struct tally tally = report_tally(report, NULL);

    return arena_format(arena, "%s%s%s", report_counts(arena, tally),
                        tally.total && !tally.of[VERDICT_SKIPPED] ? ", " : "",
                        tally.of[VERDICT_SKIPPED] ? "" : "0 skipped");
}

const char *report_summary(const cJSON *entry)
{
    const char *title = json_text(entry, "title", report_id(entry));

    return report_is_finding(entry) ? json_text(entry, "finding", title) : title;
}

const char *report_waiver(struct arena *arena, const cJSON *waiver)
{
    return arena_format(arena, "%s (until %s)", json_text(waiver, "reason", ""),
                        json_text(waiver, "until", "further notice"));
}

static void add_fact(struct arena *arena, struct strings *facts, const char *label,
                     const char *value)
{
    if (!value || !*value)
        return;
    strings_add(arena, facts, label);
    strings_add(arena, facts, value);
}

void report_add_host(cJSON *report, int64_t cores)
{
    cJSON *host = cJSON_AddObjectToObject(report, "host");
    struct utsname names = {0};

    uname(&names);
    cJSON_AddStringToObject(host, "name", names.nodename);
    cJSON_AddStringToObject(host, "kernel", names.release);
    cJSON_AddStringToObject(host, "architecture", names.machine);
    cJSON_AddNumberToObject(host, "cores", (double)cores);
    cJSON_AddNumberToObject(host, "uid", geteuid());
}

static const char *describe_host(struct arena *arena, const cJSON *host)
{
    if (!json_text(host, "name", NULL))
        return NULL;
    return arena_format(arena, "%s, Linux %s on %s, %" PRId64 " cores", json_text(host, "name", ""),
                        json_text(host, "kernel", "?"), json_text(host, "architecture", "?"),
                        json_integer(host, "cores", 0));
}

static const char *describe_number(struct arena *arena, const cJSON *object, const char *key)
{
    const cJSON *value = json_get(object, key);

    return json_is_integer(value) ? arena_format(arena, "%" PRId64, json_integer(object, key, 0))
                                  : NULL;
}

static const char *describe_limits(struct arena *arena, const cJSON *limits)
{
    struct strings parts = {0};

    JSON_EACH (limit, limits)
        if (limit->string && json_is_integer(limit))
            strings_add(arena, &parts,
                        arena_format(arena, "%s %.0f", limit->string, limit->valuedouble));
    return strings_join(arena, parts, ", ");
}

static void add_shard_facts(struct arena *arena, struct strings *facts, const cJSON *report)
{
    const cJSON *own = json_get(report, "shard");

    if (own)
        add_fact(arena, facts, "Shard",
                 arena_format(arena, "%" PRId64 " of %" PRId64, json_integer(own, "index", 0),
                              json_integer(own, "count", 0)));
    JSON_EACH (shard, json_get(report, "shards"))
        add_fact(arena, facts,
                 arena_format(arena, "Shard %" PRId64, json_integer(shard, "index", 0)),
                 arena_format(arena, "seed %" PRId64 " on %s", json_integer(shard, "seed", 0),
                              json_text(json_get(shard, "host"), "name", "?")));
}

struct strings report_facts(struct arena *arena, const cJSON *report)
{
    const cJSON *plan = json_get(report, "plan");
    const cJSON *command = json_get(json_get(report, "target"), "command");
    struct strings facts = {0};

    add_fact(arena, &facts, "Target", report_target(report));
    add_fact(arena, &facts, "Target version",
             json_text(json_get(report, "target"), "version", NULL));
    add_fact(arena, &facts, "Command", strings_quote(arena, strings_from_json(arena, command)));
    add_fact(arena, &facts, "Plan", json_text(plan, "name", NULL));
    add_fact(arena, &facts, "Plan digest", json_text(plan, "digest", NULL));
    add_fact(arena, &facts, "Limits", describe_limits(arena, json_get(plan, "limits")));
    add_fact(arena, &facts, "Host", describe_host(arena, json_get(report, "host")));
    add_fact(arena, &facts, "Mode", json_text(report, "mode", NULL));
    add_fact(arena, &facts, "Started", json_text(report, "startedAt", NULL));
    if (json_integer(report, "durationMs", -1) >= 0)
        add_fact(
            arena, &facts, "Took",
            arena_format(arena, "%.1f s", (double)json_integer(report, "durationMs", 0) / 1000));
    add_fact(arena, &facts, "Runs of each check", describe_number(arena, report, "repeat"));
    add_fact(arena, &facts, "Seed", describe_number(arena, report, "seed"));
    add_shard_facts(arena, &facts, report);
    add_fact(arena, &facts, "Sandproof version", json_text(report, "version", NULL));
    return facts;
}

struct strings report_caveats(struct arena *arena, const cJSON *report)
{
    struct strings caveats = {0};
    int not_run = cJSON_GetArraySize(json_get(report, "notSelected"));

    if (json_flag(report, "interrupted", false))
        strings_add(arena, &caveats, "The run was interrupted.");
    JSON_EACH (note, json_get(report, "notes"))
        if (cJSON_IsString(note))
            strings_add(arena, &caveats, note->valuestring);
    if (json_get(report, "shard"))
        strings_add(arena, &caveats, "This is one shard. Merge them all for the whole answer.");
    if (not_run)
        strings_add(arena, &caveats,
                    arena_format(arena, "Checks left out by --only: %d.", not_run));
    if (json_flag(json_get(report, "target"), "sharesKernel", false))
        strings_add(arena, &caveats,
                    "Jobs share the host's kernel. No check tests the kernel for bugs.");
    return caveats;
}

void report_make_printable(cJSON *value)
{
    if (cJSON_IsString(value)) {
        AUTO_BUFFER struct buffer text = BUFFER_WITH_LIMIT(4 * DOCUMENT_MAX_BYTES);
        size_t size = strlen(value->valuestring);

        if (text_append_printable(&text, value->valuestring, size, "\n\t") < 0)
            arena_out_of_memory();
        if (text.size != size)
            cJSON_SetValuestring(value, text.data);
    }
    for (cJSON *child = value->child; child; child = child->next)
        report_make_printable(child);
}

void report_set(cJSON *object, const char *key, cJSON *value)
{
    if (json_get(object, key))
        cJSON_ReplaceItemInObjectCaseSensitive(object, key, value);
    else
        cJSON_AddItemToObject(object, key, value);
}
