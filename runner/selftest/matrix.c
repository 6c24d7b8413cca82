/* A row for each check: its verdict on the built-in broker, and on each of its twins. */
#include "runner/report/console.h"
#include "runner/report/report.h"
#include "runner/selftest/selftest.h"

enum {
    DETAIL_COLUMN = 4
};

struct row {
    struct strings faults;
    size_t twins, caught;
};

static void print_verdict(const cJSON *entry, bool right)
{
    enum verdict verdict = report_verdict(entry);

    console_print(stdout,
                  verdict == VERDICT_SKIPPED ? COLOUR_FAINT
                  : right                    ? COLOUR_GREEN
                                             : COLOUR_RED,
                  "%-10s", verdict_names[verdict]);
}

static void add_fault(struct arena *arena, struct row *row, const char *whose, const char *wanted,
                      const cJSON *entry)
{
    strings_add(arena, &row->faults,
                arena_format(arena, "%s must %s, but was %s: %s", whose, wanted,
                             verdict_names[report_verdict(entry)], json_text(entry, "reason", "")));
}

static void print_twin(struct arena *arena, const struct twin *twin, const char *id,
                       struct row *row)
{
    const cJSON *entry = selftest_entry(twin->report, id);
    const cJSON *base = selftest_entry(twin->base_report, id);
    bool caught = selftest_is_tripped(entry);
    const char *excuse =
        report_verdict(entry) == VERDICT_SKIPPED ? json_text(entry, "reason", "") : twin->excuse;

    if (row->twins++)
        printf("%38s", "");
    if (excuse) {
        console_print(stdout, COLOUR_FAINT, "%-10s%s (%s)", "skipped", twin->target.name, excuse);
        console_end_line(stdout);
        return;
    }
    print_verdict(entry, caught);
    console_print(stdout, COLOUR_NONE, "%s", twin->target.name);
    console_end_line(stdout);
    row->caught += caught;
    if (!caught)
        add_fault(arena, row, twin->target.name, "be caught", entry);
    if (report_verdict(base) != VERDICT_HELD)
        add_fault(arena, row, arena_format(arena, "%s without its flaw", twin->target.name), "hold",
                  base);
}

static struct row print_row(const struct selftest *selftest, const char *id)
{
    struct arena *arena = selftest->model->arena;
    const cJSON *entry = selftest_entry(selftest->broker_report, id);
    bool passes = report_verdict(entry) == VERDICT_HELD || report_verdict(entry) == VERDICT_SKIPPED;
    struct row row = {0};

    console_print(stdout, COLOUR_NONE, "%-27s ", id);
    print_verdict(entry, passes);
    if (!passes)
        add_fault(arena, &row, "the built-in broker", "hold", entry);
    for (const struct twin *twin = selftest->twins; twin < selftest->twins + selftest->twin_count;
         twin++)
        if (json_lists(json_get(twin->spec, "catches"), id))
            print_twin(arena, twin, id, &row);
    if (row.twins == 0) {
        console_end_line(stdout);
        strings_add(arena, &row.faults, "it has no twin, so nothing shows that it can fail");
    }
    STRINGS_EACH (fault, row.faults) {
        console_print(stdout, COLOUR_RED, "%-*s", DETAIL_COLUMN, "  !");
        console_wrap(stdout, DETAIL_COLUMN, fault);
    }
    return row;
}

static void print_stray(struct arena *arena, const struct twin *twin, const char *fault,
                        struct strings list)
{
    console_print(stdout, COLOUR_RED, "%s %s: ", twin->target.name, fault);
    console_wrap(stdout, DETAIL_COLUMN, strings_join(arena, list, ", "));
}

bool selftest_print(const struct selftest *selftest)
{
    const struct campaign *model = selftest->model;
    size_t caught = 0;
    size_t wrong = 0;
    size_t stray = 0;

    console_print(stdout, COLOUR_BOLD, "%-28s%-10s%s", "check", "broker", "twin");
    console_end_line(stdout);
    for (size_t i = 0; i < model->count; i++) {
        struct row row = print_row(selftest, model->selected[i]->id);

        wrong += row.faults.count > 0;
        caught += row.faults.count == 0 && row.caught > 0;
    }
    console_end_line(stdout);
    for (const struct twin *twin = selftest->twins; twin < selftest->twins + selftest->twin_count;
         twin++) {
        bool split = (int64_t)twin->causes.count > json_integer(twin->spec, "causes", 1);

        stray += twin->unexplained.count > 0 || split;
        if (twin->unexplained.count > 0)
            print_stray(model->arena, twin, "trips what its flaw does not explain",
                        twin->unexplained);
        if (split)
            print_stray(model->arena, twin, "has one flaw, and several causes", twin->causes);
    }

    bool passed = wrong == 0 && stray == 0 && caught > 0;
    console_print(stdout, passed ? COLOUR_GREEN : COLOUR_RED, "%s", passed ? "PASSED" : "FAILED");
    console_print(stdout, COLOUR_NONE,
                  "  %zu checks, %zu twins: %zu caught, %zu skipped, %zu wrong", model->count,
                  selftest->twin_count, caught, model->count - caught - wrong, wrong);
    if (selftest->cross)
        console_print(stdout, COLOUR_NONE, "; %zu twins trip more than they explain", stray);
    console_end_line(stdout);
    return passed;
}
