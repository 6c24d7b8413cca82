#include "runner/report/report.h"

#include "lib/io.h"
#include "runner/base/path.h"

struct tally report_tally(const cJSON *report, const char *area)
{
    struct tally tally = {0};

    JSON_EACH (entry, json_get(report, "checks")) {
        if (area && !same_text(json_text(entry, "area", ""), area))
            continue;
        tally.of[report_verdict(entry)]++;
        tally.total++;
        tally.required_skipped +=
            report_verdict(entry) == VERDICT_SKIPPED && json_flag(entry, "required", false);
    }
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

int report_prepare_folder(const char *folder, struct problem *problem)
{
    int result = io_make_folders(folder, 0777);

    if (result == 0 && access(folder, W_OK | X_OK) < 0)
        result = negative_errno();
    return result < 0
               ? problem_system(problem, result,
                                "cannot write reports to %s (choose a folder with --out)", folder)
               : 0;
}

int report_write(struct arena *arena, const cJSON *report, const char *folder,
                 struct problem *problem)
{
    AUTO_BUFFER struct buffer text = BUFFER_WITH_LIMIT(256 * MIB);
    const char *path = path_from(arena, folder, "report.json");

    int result = json_append(&text, report, true);
    if (result == 0)
        result = io_replace_file(path, text.data, text.size);
    return result < 0 ? problem_system(problem, result, "cannot write %s", path) : 0;
}
