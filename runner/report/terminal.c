#include "runner/report/terminal.h"

#include "runner/plan/check.h"
#include "runner/report/console.h"

#include <inttypes.h>

enum {
    LABEL_COLUMN = 10,
    TEXT_COLUMN = 21,
    SHOWN_EVIDENCE = 4,
};

static const enum verdict worst_first[] = {VERDICT_BREACHED, VERDICT_BROKEN, VERDICT_UNPROVEN,
                                           VERDICT_WAIVED,   VERDICT_HELD,   VERDICT_SKIPPED};

static void print_label(const char *label)
{
    console_print(stdout, COLOUR_FAINT, "%*s%-*s", LABEL_COLUMN, "", TEXT_COLUMN - LABEL_COLUMN,
                  label);
}

static void print_field(const char *label, const char *text)
{
    print_label(label);
    console_wrap(stdout, TEXT_COLUMN, text);
}

static void print_verdict(struct arena *arena, enum verdict verdict)
{
    char *name = arena_format(arena, "%-*s", LABEL_COLUMN, verdict_names[verdict]);

    for (char *letter = name; *letter != ' '; letter++)
        *letter = (char)(*letter - 'a' + 'A');
    console_print(stdout, console_colour_of(verdict), "%s", name);
}

static void print_evidence(struct arena *arena, const cJSON *entry)
{
    struct strings lines = strings_from_json(arena, json_get(entry, "evidence"));
    size_t shown = lines.count > SHOWN_EVIDENCE + 1 ? SHOWN_EVIDENCE : lines.count;

    for (size_t i = 0; i < shown; i++)
        print_field(i ? "" : "evidence", lines.items[i]);
    if (shown < lines.count)
        print_field("", arena_format(arena, "and %zu more in the report", lines.count - shown));
}

static void print_finding(struct arena *arena, const cJSON *report, const cJSON *entry)
{
    enum verdict verdict = report_verdict(entry);
    int64_t repeat = json_integer(report, "repeat", 1);
    const cJSON *waiver = json_get(entry, "waiver");

    print_verdict(arena, verdict);
    console_print(stdout, COLOUR_BOLD, "%-10s", json_text(entry, "id", ""));
    console_print(stdout, COLOUR_NONE, " %s", json_text(entry, "finding", ""));
    console_end_line(stdout);
    print_evidence(arena, entry);
    if (repeat > 1)
        print_field("seen",
                    arena_format(arena, "in %" PRId64 " of %" PRId64 " runs",
                                 json_integer(json_get(entry, "runs"), verdict_names[verdict], 0),
                                 repeat));
    if (verdict == VERDICT_WAIVED)
        print_field("waiver", arena_format(arena, "%s (until %s)", json_text(waiver, "reason", ""),
                                           json_text(waiver, "until", "further notice")));
    else
        print_field("fix", json_text(entry, "fix", ""));
    print_label("again");
    console_print(stdout, COLOUR_NONE, "%s", json_text(entry, "again", ""));
    fputs("\n\n", stdout);
}

static bool is_alike(const cJSON *a, const cJSON *b)
{
    return report_verdict(a) == report_verdict(b) &&
           same_text(json_text(a, "reason", ""), json_text(b, "reason", ""));
}

/* One cause often leaves many checks unproven or skipped, and is told once. */
static void print_grouped(struct arena *arena, const cJSON *report, const cJSON *entry)
{
    struct strings ids = {0};

    JSON_EACH (other, json_get(report, "checks")) {
        if (!is_alike(entry, other))
            continue;
        if (ids.count == 0 && other != entry)
            return;
        strings_add(arena, &ids,
                    arena_format(arena, "%s%s", json_text(other, "id", ""),
                                 report_verdict(other) == VERDICT_SKIPPED &&
                                         json_flag(other, "required", false)
                                     ? " (required)"
                                     : ""));
    }
    print_verdict(arena, report_verdict(entry));
    console_wrap(stdout, LABEL_COLUMN, strings_join(arena, ids, ", "));
    print_field("because", json_text(entry, "reason", ""));
    if (report_verdict(entry) == VERDICT_UNPROVEN) {
        print_label("again");
        console_print(stdout, COLOUR_NONE, "%s", json_text(entry, "again", ""));
        console_end_line(stdout);
    }
    console_end_line(stdout);
}

static void print_findings(struct arena *arena, const cJSON *report)
{
    for (size_t i = 0; i < COUNT_OF(worst_first); i++) {
        JSON_EACH (entry, json_get(report, "checks")) {
            if (report_verdict(entry) != worst_first[i] || worst_first[i] == VERDICT_HELD)
                continue;
            if (worst_first[i] == VERDICT_UNPROVEN || worst_first[i] == VERDICT_SKIPPED)
                print_grouped(arena, report, entry);
            else
                print_finding(arena, report, entry);
        }
    }
}

static void print_table(const cJSON *report)
{
    console_print(stdout, COLOUR_BOLD, "%-12s", "area");
    for (size_t i = 0; i < COUNT_OF(worst_first); i++)
        console_print(stdout, COLOUR_BOLD, "%10s", verdict_names[worst_first[i]]);
    console_end_line(stdout);
    for (const char *const *area = check_areas; *area; area++) {
        struct tally tally = report_tally(report, *area);

        if (tally.total == 0)
            continue;
        console_print(stdout, COLOUR_NONE, "%-12s", *area);
        for (size_t i = 0; i < COUNT_OF(worst_first); i++) {
            if (tally.of[worst_first[i]])
                console_print(stdout, console_colour_of(worst_first[i]), "%10zu",
                              tally.of[worst_first[i]]);
            else
                console_print(stdout, COLOUR_FAINT, "%10s", "-");
        }
        console_end_line(stdout);
    }
}

const char *terminal_headline(struct arena *arena, const cJSON *report)
{
    struct tally tally = report_tally(report, NULL);
    struct strings counts = {0};

    for (size_t i = 0; i < COUNT_OF(worst_first); i++)
        if (tally.of[worst_first[i]] || worst_first[i] == VERDICT_SKIPPED)
            strings_add(arena, &counts,
                        arena_format(arena, "%zu %s", tally.of[worst_first[i]],
                                     verdict_names[worst_first[i]]));
    return arena_format(arena, "%s: %s",
                        json_text(json_get(report, "target"), "name", "the target"),
                        strings_join(arena, counts, ", "));
}

void terminal_print_report(struct arena *arena, const cJSON *report)
{
    static const enum colour colours[] = {[STATUS_HELD] = COLOUR_GREEN,
                                          [STATUS_BREACHED] = COLOUR_RED,
                                          [STATUS_UNPROVEN] = COLOUR_YELLOW};
    static const char *const answers[] = {
        [STATUS_HELD] = "HELD", [STATUS_BREACHED] = "FAILED", [STATUS_UNPROVEN] = "NOT PROVEN"};
    enum exit_status status = report_status(report);

    print_findings(arena, report);
    print_table(report);
    console_end_line(stdout);
    console_print(stdout, colours[status], "%s", answers[status]);
    console_print(stdout, COLOUR_NONE, "  %s (%.1f s)", terminal_headline(arena, report),
                  (double)json_integer(report, "durationMs", 0) / 1000);
    console_end_line(stdout);
}
