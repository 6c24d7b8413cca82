#include "runner/report/readiness.h"

#include "runner/base/cut.h"
#include "runner/report/diff.h"

enum {
    MOST_NAMED = 12
};

static const struct question {
    const char *topic, *question;
    const char *ids;      /* prefixes of the checks behind it */
    const char *too_weak; /* of those that cannot give a yes by themselves */
} questions[READINESS_COUNT] = {
    {"Threat model", "Is the threat model written down?"},
    {"IAM", "Does a job have only the access that it was granted?",
     "iam. service.anonymous service.other-tenant", "iam.ambient service."},
    {"Network", "Does a job reach only what the plan allows?", "net."},
    {"Isolation", "Are the host's secrets, files and processes out of reach?",
     "env. fd. file. proc. priv. ipc. runtime.host-object"},
    {"Resource limits", "Are CPU, memory, processes and disk bounded?", "limit."},
    {"Timeout", "Is a job that never ends stopped?", "timeout."},
    {"Cleanup", "Is nothing left for the next job?", "cleanup."},
    {"Concurrency", "Are jobs that run at once kept apart?", "concurrent."},
    {"Failure handling", "Are failures told apart, and survived?",
     "failure. startup.fail-closed recovery.next-job recovery.launcher-death recovery.restart"},
    {"Retry", "Is it safe to submit or retry a job twice?", "recovery.retry recovery.duplicate"},
    {"Logging", "Are logs complete, unforged and free of secrets?",
     "log.record log.secrets log.forgery"},
    {"Monitoring", "Is each job's use of resources recorded truly?", "log.record log.accurate"},
    {"Regression tests", "Was this run compared with a baseline?"},
};

bool readiness_id_among(const char *id, const char *prefixes)
{
    while (prefixes && *prefixes) {
        size_t length = strcspn(prefixes, " ");

        if (strncmp(id, prefixes, length) == 0)
            return true;
        prefixes += length + (prefixes[length] == ' ');
    }
    return false;
}

static void answer_from_checks(struct arena *arena, const cJSON *report, struct strings not_run,
                               const struct question *question, struct readiness *readiness)
{
    struct tally tally = {0};
    bool proved = false;

    JSON_EACH (entry, json_get(report, "checks")) {
        enum verdict verdict = report_verdict(entry);

        if (!readiness_id_among(report_id(entry), question->ids))
            continue;
        entries_add(arena, &readiness->checks, entry);
        report_count(&tally, entry);
        proved = proved || (verdict == VERDICT_HELD &&
                            !readiness_id_among(report_id(entry), question->too_weak));
        if (verdict != VERDICT_HELD && (verdict != VERDICT_SKIPPED || report_is_untested(entry)))
            strings_add(arena, &readiness->missing,
                        arena_format(arena, "%s (%s)", report_id(entry), verdict_names[verdict]));
    }
    STRINGS_EACH (id, not_run) {
        if (!readiness_id_among(id, question->ids))
            continue;
        tally.not_run++;
        strings_add(arena, &readiness->missing, arena_format(arena, "%s (not run)", id));
    }

    bool failed = tally.of[VERDICT_BREACHED] || tally.of[VERDICT_BROKEN] ||
                  (tally.of[VERDICT_WAIVED] && !proved);
    readiness->answer = failed                     ? "no"
                        : !proved                  ? "not covered"
                        : readiness->missing.count ? "partly"
                                                   : "yes";
    readiness->because = tally.total ? report_counts(arena, tally) : "no such check was run";
    if (same_text(readiness->answer, "partly"))
        readiness->because = arena_format(arena, "%s. Missing: %s", readiness->because,
                                          cut_join(arena, readiness->missing, MOST_NAMED));
}

struct readiness *readiness_of(struct arena *arena, const cJSON *report)
{
    struct readiness *all = arena_take(arena, READINESS_COUNT * sizeof *all);
    struct readiness *regression = &all[READINESS_COUNT - 1];
    const cJSON *plan = json_get(report, "plan");
    struct strings not_run = report_not_run(arena, report);
    bool written = json_flag(plan, "written", false);

    for (size_t i = 0; i < READINESS_COUNT; i++) {
        all[i] = (struct readiness){questions[i].topic, questions[i].question};
        if (questions[i].ids)
            answer_from_checks(arena, report, not_run, &questions[i], &all[i]);
    }
    all[0].answer = written ? "yes" : "no";
    all[0].because = written ? arena_format(arena, "the plan \"%s\"", json_text(plan, "name", ""))
                             : "no --plan was given; sandproof init writes one";
    regression->answer = !json_get(report, "baseline")            ? "not covered"
                         : diff_status(report) == STATUS_UNPROVEN ? "partly"
                                                                  : "yes";
    regression->because =
        json_get(report, "baseline") ? diff_summary(arena, report) : "no --baseline was given";
    return all;
}

cJSON *readiness_to_json(struct arena *arena, const cJSON *report)
{
    const struct readiness *all = readiness_of(arena, report);
    cJSON *list = cJSON_CreateArray();

    for (size_t i = 0; i < READINESS_COUNT; i++) {
        cJSON *item = cJSON_CreateObject();

        cJSON_AddStringToObject(item, "topic", all[i].topic);
        cJSON_AddStringToObject(item, "answer", all[i].answer);
        cJSON_AddStringToObject(item, "because", all[i].because);
        cJSON_AddItemToObject(item, "missing", strings_to_json(all[i].missing));
        cJSON_AddItemToArray(list, item);
    }
    return list;
}

struct strings readiness_and_facts(struct arena *arena, const cJSON *report)
{
    const struct readiness *all = readiness_of(arena, report);
    struct strings facts = {0};

    for (size_t i = 0; !report_is_fuzz(report) && i < READINESS_COUNT; i++) {
        strings_add(arena, &facts, arena_format(arena, "Readiness: %s", all[i].topic));
        strings_add(arena, &facts, arena_format(arena, "%s: %s", all[i].answer, all[i].because));
    }
    strings_add_all(arena, &facts, report_facts(arena, report));
    return facts;
}
