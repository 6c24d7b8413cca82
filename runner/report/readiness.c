#include "runner/report/readiness.h"

#include "runner/report/diff.h"

static const struct question {
    const char *topic, *question;
    const char *ids;      /* prefixes of the checks behind it */
    const char *too_weak; /* of those that cannot give a yes by themselves */
} questions[READINESS_COUNT] = {
    {"Threat model", "Is the threat model written down?"},
    {"IAM", "Does a job have only the access that it was granted?", "iam.", "iam.ambient"},
    {"Network", "Does a job reach only what the plan allows?", "net."},
    {"Isolation", "Are the host's secrets, files and processes out of reach?",
     "env. fd. file. proc. priv. ipc."},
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
        if (!readiness_id_among(report_id(entry), question->ids))
            continue;
        entries_add(arena, &readiness->checks, entry);
        report_count(&tally, entry);
        proved = proved || (report_verdict(entry) == VERDICT_HELD &&
                            !readiness_id_among(report_id(entry), question->too_weak));
    }
    STRINGS_EACH (id, not_run)
        tally.not_run += readiness_id_among(id, question->ids);

    bool whole = !tally.of[VERDICT_UNPROVEN] && !tally.required_skipped && !tally.not_run;
    bool failed = tally.of[VERDICT_BREACHED] || tally.of[VERDICT_BROKEN] ||
                  (tally.of[VERDICT_WAIVED] && !proved);
    readiness->answer = failed ? "no" : proved && whole ? "yes" : "not covered";
    readiness->because = tally.total ? report_counts(arena, tally) : "no such check was run";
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
    regression->answer = json_get(report, "baseline") ? "yes" : "not covered";
    regression->because =
        json_get(report, "baseline") ? diff_summary(arena, report) : "no --baseline was given";
    return all;
}
