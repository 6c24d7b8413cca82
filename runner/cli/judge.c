#include "lib/clock.h"
#include "lib/io.h"
#include "lib/text.h"
#include "runner/cli/setup.h"
#include "runner/report/publish.h"
#include "runner/report/terminal.h"
#include "runner/transcript/transcript.h"

enum {
    MOST_TRANSCRIPT_MB = 16
};

static int read_transcript(struct invocation *invocation, struct transcript *transcript)
{
    AUTO_BUFFER struct buffer saved = BUFFER_WITH_LIMIT(MOST_TRANSCRIPT_MB * MIB);
    AUTO_BUFFER struct buffer text = BUFFER_WITH_LIMIT(2 * MOST_TRANSCRIPT_MB * MIB);
    const char *path = invocation->operands.items[0];

    int result =
        same_text(path, "-") ? io_read_all(STDIN_FILENO, &saved) : io_read_file(path, &saved);
    if (result == 0)
        result = text_append_saved(&text, buffer_text(&saved), saved.size);
    if (result == -EMSGSIZE)
        return problem_set(&invocation->problem, result, "%s: a transcript has at most %d MiB",
                           path, MOST_TRANSCRIPT_MB);
    if (result < 0)
        return problem_system(&invocation->problem, result, "%s", path);
    for (size_t i = 0; i < text.size; i++)
        if (text.data[i] == '\r')
            text.data[i] = '\n';
    return transcript_open(invocation->arena, path,
                           arena_copy(invocation->arena, buffer_text(&text), text.size), text.size,
                           transcript, &invocation->problem);
}

/* The campaign that the pack was made from. */
static int restore(struct invocation *invocation, const cJSON *header, struct campaign *campaign)
{
    AUTO_BUFFER struct buffer plan = BUFFER_WITH_LIMIT(DOCUMENT_MAX_BYTES);
    struct problem *problem = &invocation->problem;

    if (setup_checks(invocation, campaign) < 0)
        return -EINVAL;
    JSON_EACH (task, json_get(header, "tasks"))
        if (!catalogue_find(&campaign->catalogue, json_text(task, "check", "")))
            return problem_set(problem, -ENOENT,
                               "the pack held the check \"%.80s\"; give its folder with --checks",
                               json_text(task, "check", ""));
    json_append(&plan, json_get(header, "plan"), false);
    campaign_select(campaign, strings_from_json(campaign->arena, json_get(header, "only")),
                    (struct strings){0});
    if (plan_parse(campaign->arena, json_text(header, "planName", ""), buffer_text(&plan),
                   plan.size, &campaign->catalogue, &campaign->plan, problem) < 0)
        return -EINVAL;
    campaign->plan_given = json_flag(header, "planWritten", false);
    transcript_set_up(campaign, language_named(json_text(header, "language", "sh")),
                      json_flag(header, "intrusive", false));
    campaign->target.name = arena_format(campaign->arena, "the transcript %s",
                                         path_name(invocation->operands.items[0]));
    return 0;
}

static void mark_as_transcript(struct invocation *invocation, cJSON *report)
{
    struct strings folders = cli_values(invocation, "--checks");
    struct strings again = strings_split(invocation->arena, "sandproof judge", " ");

    STRINGS_EACH (folder, folders) {
        strings_add(invocation->arena, &again, "--checks");
        strings_add(invocation->arena, &again, folder);
    }
    strings_add_all(invocation->arena, &again, invocation->operands);
    cJSON_DeleteItemFromObjectCaseSensitive(report, "host"); /* the job did not run on this one */
    cJSON_ReplaceItemInObjectCaseSensitive(report, "mode", cJSON_CreateString("transcript"));
    for (cJSON *entry = cJSON_GetObjectItemCaseSensitive(report, "checks")->child; entry;
         entry = entry->next)
        cJSON_ReplaceItemInObjectCaseSensitive(
            entry, "again", cJSON_CreateString(strings_quote(invocation->arena, again)));
}

/* "startedAt" is only when it was judged. */
static void note_date(struct arena *arena, const cJSON *header, cJSON *report)
{
    char date[CLOCK_UTC_SIZE];

    clock_format_utc(json_integer(header, "madeAtMs", 0), date);
    cJSON_AddItemToArray(
        cJSON_AddArrayToObject(report, "notes"),
        cJSON_CreateString(json_get(header, "madeAtMs")
                               ? arena_format(arena, "The pack was made at %s.", date)
                               : "The pack has no date, so its transcript may be of any age."));
}

static enum exit_status run(struct invocation *invocation)
{
    AUTO_EVIDENCE struct evidence evidence = EVIDENCE_IN(invocation->arena);
    AUTO_OUT_FOLDER struct out_folder out = OUT_FOLDER_CLOSED;
    int64_t started = clock_epoch_ms();
    struct transcript transcript = {0};
    struct campaign campaign;

    if (read_transcript(invocation, &transcript) < 0 ||
        restore(invocation, transcript.header.root, &campaign) < 0 ||
        out_folder_open(&out, cli_value(invocation, "--out", DEFAULT_OUT), &invocation->problem) <
            0)
        return cli_fail(invocation, STATUS_USAGE);
    setup_keep_evidence(&campaign, &evidence);
    transcript_judge(&transcript, &campaign);

    cJSON *report = campaign_report(&campaign, started);
    mark_as_transcript(invocation, report);
    note_date(invocation->arena, transcript.header.root, report);

    enum exit_status status = report_status(report);
    int written = publish_report(&out, report, &evidence, &invocation->problem);
    terminal_print_report(invocation->arena, report, cli_has(invocation, "--details"));
    if (written < 0)
        return cli_fail(invocation, status == STATUS_HELD ? STATUS_UNPROVEN : status);
    terminal_print_folder(out.path);
    return status;
}

static const struct option_spec options[] = {OPTION_CHECKS, OPTION_OUT, OPTION_DETAILS, {0}};

const struct command command_judge = {
    .name = "judge",
    .operands = "TRANSCRIPT",
    .summary = "turn what a pack printed into the usual reports",
    .example = "sandproof judge transcript.txt",
    .options = options,
    .least_operands = 1,
    .most_operands = 1,
    .run = run,
};
