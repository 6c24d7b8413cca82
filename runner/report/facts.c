/* What produced a report, and what a reader must know beside its answer. */
#include "runner/report/report.h"

#include <inttypes.h>
#include <sys/utsname.h>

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
    size_t not_run = report_not_run(arena, report).count;
    struct strings facts = {0};

    add_fact(arena, &facts, "Target", report_target(report));
    add_fact(arena, &facts, "Target version",
             json_text(json_get(report, "target"), "version", NULL));
    add_fact(arena, &facts, "Command", strings_quote(arena, strings_from_json(arena, command)));
    add_fact(arena, &facts, "Target digest", json_text(json_get(report, "target"), "digest", NULL));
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
    if (not_run)
        add_fact(arena, &facts, "Checks not run", arena_format(arena, "%zu", not_run));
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
                    arena_format(arena, "Checks left out by --only or --skip: %d.", not_run));
    if (json_flag(json_get(report, "target"), "sharesKernel", false))
        strings_add(arena, &caveats,
                    "Jobs share the host's kernel. No check tests the kernel for bugs.");

    const char *probes = json_text(json_get(report, "target"), "probes", "native");
    struct strings refused =
        strings_from_json(arena, json_get(json_get(report, "target"), "refusedSyntax"));
    if (!same_text(probes, "native"))
        strings_add(
            arena, &caveats,
            arena_format(arena, "The probes were source in %s. No check tests its engine for bugs.",
                         probes));
    if (refused.count)
        strings_add(
            arena, &caveats,
            arena_format(arena,
                         "The sandbox refuses to compile these routes, so they were not tried: %s.",
                         strings_join(arena, refused, ", ")));
    return caveats;
}
