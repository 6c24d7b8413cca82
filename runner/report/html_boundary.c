/* The picture of the boundary: one lane for each thing that a job may try to reach. */
#include "runner/report/html.h"
#include "runner/report/readiness.h"

enum {
    MOST_CHIPS = 6
};

/* What lies outside the sandbox. A check belongs to the first zone that names it. */
static const struct zone {
    const char *name, *ids;
} zones[] = {
    {"The launcher's variables and descriptors", "env. fd."},
    {"Host files", "file."},
    {"Host processes", "proc. ipc."},
    {"The kernel", "priv."},
    {"Cloud identity", "iam. net.imds"},
    {"The network", "net."},
    {"CPU, memory, disk and time", "limit. timeout."},
    {"Other jobs", "cleanup. concurrent."},
    {"The launcher and its records",
     "protocol. service. runtime. log. recovery. failure. startup."},
    {"Everything else"},
};

static size_t zone_of(const char *id)
{
    size_t zone = 0;

    while (zones[zone].ids && !readiness_id_among(id, zones[zone].ids))
        zone++;
    return zone;
}

struct lane {
    struct entries checks;
    struct tally tally;
};

/* The verdict whose look a lane takes, and the word on its arrow. */
struct arrow {
    enum verdict look;
    const char *word;
};

static struct arrow arrow_for(struct tally tally)
{
    if (tally.of[VERDICT_BREACHED])
        return (struct arrow){VERDICT_BREACHED, "reached"};
    if (tally.of[VERDICT_WAIVED])
        return (struct arrow){VERDICT_WAIVED, "accepted"};
    if (tally.of[VERDICT_UNPROVEN] || tally.of[VERDICT_BROKEN] || tally.required_skipped)
        return (struct arrow){VERDICT_UNPROVEN, "unproven"};
    if (!tally.of[VERDICT_HELD])
        return (struct arrow){VERDICT_SKIPPED, "not tried"};
    return tally.not_run || tally.untested ? (struct arrow){VERDICT_SKIPPED, "partial"}
                                           : (struct arrow){VERDICT_HELD, "refused"};
}

static void write_lane(const struct page *page, const char *name, const struct lane *lane)
{
    struct arrow arrow = arrow_for(lane->tally);
    struct entries checks = lane->checks;
    size_t chips = 0;

    markup_write(
        page->html,
        "<li class=\"lane %s\"><span class=\"path\">%s</span><span class=\"wall\"></span>"
        "<span class=\"beyond\"></span><div class=\"zone\"><b>%s</b> <small>%s</small><div>",
        verdict_names[arrow.look], arrow.word, name, report_counts(page->arena, lane->tally));
    for (size_t i = 0; i < checks.count; i++)
        if ((report_verdict(checks.items[i]) == VERDICT_BREACHED ||
             report_verdict(checks.items[i]) == VERDICT_WAIVED) &&
            chips++ < MOST_CHIPS)
            html_chip(page, checks.items[i]);
    if (chips > MOST_CHIPS)
        markup_write(page->html, "<small>and %zu more</small>", chips - MOST_CHIPS);
    markup_write(page->html, "</div></div></li>\n");
}

void html_write_boundary(const struct page *page)
{
    struct strings not_run = report_not_run(page->arena, page->report);
    struct lane lanes[COUNT_OF(zones)] = {0};
    size_t count = 0;

    JSON_EACH (entry, json_get(page->report, "checks")) {
        struct lane *lane = &lanes[zone_of(report_id(entry))];

        if (json_flag(entry, "functional", false))
            continue;
        entries_add(page->arena, &lane->checks, entry);
        report_count(&lane->tally, entry);
        count++;
    }
    STRINGS_EACH (id, not_run)
        lanes[zone_of(id)].tally.not_run++;
    html_open_section(page, "boundary", "The boundary",
                      count ? "What a hostile job tried to reach from inside the sandbox."
                            : "No check of the boundary was run.");
    if (count) {
        markup_write(page->html, "<div class=\"card boundary\"><div class=\"job\">Job</div><ul>\n");
        for (size_t zone = 0; zone < COUNT_OF(zones); zone++)
            if (lanes[zone].tally.total || lanes[zone].tally.not_run)
                write_lane(page, zones[zone].name, &lanes[zone]);
        markup_write(page->html, "</ul></div>\n");
    }
    markup_write(page->html, "</section>\n");
}
