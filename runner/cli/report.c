/* `report` and `merge`: both read saved reports, and write new ones. */
#include "runner/cli/setup.h"
#include "runner/report/console.h"
#include "runner/report/diff.h"
#include "runner/report/load.h"
#include "runner/report/merge.h"
#include "runner/report/publish.h"
#include "runner/report/seal.h"
#include "runner/report/terminal.h"

enum {
    MOST_SIDE_BY_SIDE = 32
};

/* A report that was edited in its run's folder is refused. Whatever else cannot be verified is
 * used, but nothing that is made from it is sealed. */
static int check_source(struct invocation *invocation, const char *path, struct out_folder *out)
{
    struct arena *arena = invocation->arena;
    const char *folder = path_folder(arena, path);
    struct verification found = seal_verify(arena, folder);

    if (strings_contain(found.changed, path_name(path)))
        return problem_set(&invocation->problem, -EINVAL,
                           "%s was changed after its run wrote it; see sandproof verify %s", path,
                           folder);
    if (seal_is_unbroken(&found) && strings_contain(found.intact, path_name(path)))
        return 0;
    out->unverified = true;
    if (found.error == -ENOENT)
        console_complain("%s has no " SEAL_NAME " beside it, so the output is not sealed", path);
    else
        console_complain("%s fails sandproof verify, so the output is not sealed", folder);
    return 0;
}

static int load_all(struct invocation *invocation, struct entries *reports, struct out_folder *out)
{
    STRINGS_EACH (path, invocation->operands) {
        cJSON *report = NULL;

        if (report_load(invocation->arena, path, &report, &invocation->problem) < 0 ||
            check_source(invocation, report_path(invocation->arena, path), out) < 0)
            return -EINVAL;
        entries_add(invocation->arena, reports, report);
    }
    return 0;
}

/* Publishes a report with the evidence that lies beside the reports that it was made from. */
static int publish_with_evidence(struct invocation *invocation, const struct out_folder *out,
                                 struct entries sources, cJSON *report)
{
    struct arena *arena = invocation->arena;
    AUTO_EVIDENCE struct evidence evidence = EVIDENCE_IN(arena);

    for (size_t i = 0; i < sources.count; i++) {
        const char *path = report_path(arena, invocation->operands.items[i]);
        size_t lost = evidence_adopt(&evidence, sources.items[i], path_folder(arena, path));

        if (lost)
            console_complain("%s: evidence files that are missing or altered, and left out: %zu",
                             path, lost);
    }
    return publish_report(out, report, &evidence, &invocation->problem);
}

static bool is_in_place(struct invocation *invocation, const struct out_folder *out)
{
    struct arena *arena = invocation->arena;
    const char *source = path_real(arena, report_path(arena, invocation->operands.items[0]));
    const char *own = path_real(arena, path_from(arena, out->path, "report.json"));

    return source && own && same_text(source, own);
}

static enum exit_status run_report(struct invocation *invocation)
{
    AUTO_OUT_FOLDER struct out_folder out = OUT_FOLDER_CLOSED;
    struct entries reports = {0};

    if (load_all(invocation, &reports, &out) < 0 || reports.count == 0 ||
        out_folder_open(&out, cli_value(invocation, "--out", DEFAULT_OUT), &invocation->problem) <
            0)
        return cli_fail(invocation, STATUS_USAGE);

    bool formats_only =
        reports.count > 1 || report_is_fuzz(reports.items[0]) || is_in_place(invocation, &out);
    if ((formats_only
             ? publish_formats(&out, reports, &invocation->problem)
             : publish_with_evidence(invocation, &out, reports, (cJSON *)reports.items[0])) < 0)
        return cli_fail(invocation, STATUS_UNPROVEN);
    for (size_t i = 0; i < reports.count; i++)
        terminal_print_answer(invocation->arena, reports.items[i]);
    terminal_print_folder(out.path);
    return STATUS_HELD;
}

static enum exit_status run_merge(struct invocation *invocation)
{
    struct arena *arena = invocation->arena;
    struct problem *problem = &invocation->problem;
    const char *baseline_path = cli_value(invocation, "--baseline", NULL);
    AUTO_OUT_FOLDER struct out_folder out = OUT_FOLDER_CLOSED;
    struct entries shards = {0};
    cJSON *baseline = NULL;
    cJSON *merged = NULL;

    if (load_all(invocation, &shards, &out) < 0 ||
        (baseline_path && report_load(arena, baseline_path, &baseline, problem) < 0) ||
        report_merge(arena, shards, invocation->operands, &merged, problem) < 0 ||
        out_folder_open(&out, cli_value(invocation, "--out", DEFAULT_OUT), problem) < 0)
        return cli_fail(invocation, STATUS_USAGE);
    if (baseline)
        diff_apply(arena, baseline, merged);

    enum exit_status status = diff_status(merged);
    int written = publish_with_evidence(invocation, &out, shards, merged);
    terminal_print_report(arena, merged, cli_has(invocation, "--details"));
    if (written < 0)
        return cli_fail(invocation, status == STATUS_HELD ? STATUS_UNPROVEN : status);
    terminal_print_folder(out.path);
    return status;
}

static const struct option_spec report_options[] = {OPTION_OUT, {0}};
static const struct option_spec merge_options[] = {
    OPTION_BASELINE, OPTION_OUT, OPTION_DETAILS, {0}};

const struct command command_report = {
    .name = "report",
    .operands = "REPORT...",
    .summary = "write the HTML, Markdown, JUnit and SARIF of saved reports, side by side",
    .example = "sandproof report bwrap/report.json nsjail/report.json --out compared",
    .options = report_options,
    .least_operands = 1,
    .most_operands = MOST_SIDE_BY_SIDE,
    .run = run_report,
};

const struct command command_merge = {
    .name = "merge",
    .operands = "REPORT...",
    .summary = "join the shards of a campaign into one report, and exit as one run would",
    .example = "sandproof merge --out results/latest shard-*/report.json",
    .options = merge_options,
    .least_operands = 1,
    .most_operands = MOST_SHARDS,
    .run = run_merge,
};
