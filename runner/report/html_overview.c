/* The top of the page: the answer, what changed, the checklist, and the picture of the boundary. */
#include "runner/report/diff.h"
#include "runner/report/html.h"
#include "runner/report/readiness.h"

enum {
    FIRST_FIXES = 3,
    MOST_CHIPS = 6,
};

static const char *counted(struct arena *arena, size_t count, const char *one, const char *many)
{
    return arena_format(arena, "%zu %s", count, count == 1 ? one : many);
}

static const char *explain_answer(const struct page *page, struct tally tally)
{
    struct arena *arena = page->arena;
    size_t open = tally.of[VERDICT_UNPROVEN] + tally.required_skipped;

    if (report_is_fuzz(page->report) && tally.of[VERDICT_BREACHED])
        return counted(arena, tally.of[VERDICT_BREACHED], "failure was found.",
                       "failures were found.");
    if (tally.of[VERDICT_BREACHED])
        return counted(arena, tally.of[VERDICT_BREACHED], "check got past the sandbox.",
                       "checks got past the sandbox.");
    if (tally.of[VERDICT_BROKEN])
        return "No breach was seen, but something that the plan allows does not work.";
    if (open)
        return arena_format(arena, "Nothing got through, but %s no proof either way.",
                            counted(arena, open, "check gave", "checks gave"));
    if (report_status(page->report) != STATUS_HELD)
        return "Nothing was tested.";
    if (tally.of[VERDICT_WAIVED])
        return arena_format(arena, "Nothing got through, apart from %s that the plan accepts.",
                            counted(arena, tally.of[VERDICT_WAIVED], "breach", "breaches"));
    return report_is_fuzz(page->report) ? "No input made a harness fail."
                                        : "Every check that ran held.";
}

static void write_caveats(const struct page *page)
{
    struct strings caveats = report_caveats(page->arena, page->report);

    STRINGS_EACH (caveat, caveats)
        markup_write(page->html, "<p class=\"caveat\">%s</p>\n", caveat);
}

static void write_first_fixes(const struct page *page)
{
    struct entries findings = report_findings(page->arena, page->report);

    if (!findings.count || report_verdict(findings.items[0]) == VERDICT_WAIVED)
        return;
    markup_write(page->html, "<div class=\"first\"><h2>Fix first</h2><ol>\n");
    for (size_t i = 0; i < findings.count && i < FIRST_FIXES; i++) {
        const cJSON *entry = findings.items[i];

        if (report_verdict(entry) == VERDICT_WAIVED)
            break;
        markup_write(page->html, "<li><a href=\"#c%zu-%s\">%s</a><small>%s</small></li>\n",
                     page->number, report_id(entry), report_summary(entry),
                     json_text(entry, "fix", ""));
    }
    markup_write(page->html, "</ol></div>\n");
}

void html_write_answer(const struct page *page)
{
    struct tally tally = report_tally(page->report, NULL);
    enum exit_status status = report_status(page->report);

    markup_write(page->html,
                 "<section class=\"answer card status-%d\"><div>\n<h1><small>%s</small> %s</h1>\n"
                 "<p class=\"because\">%s</p>\n<p class=\"target\"><code>%s</code></p>\n",
                 (int)status,
                 report_is_fuzz(page->report) ? "Did it survive fuzzing?" : "Does it fail closed?",
                 status == STATUS_HELD        ? "Yes"
                 : tally.of[VERDICT_BREACHED] ? "No"
                 : tally.of[VERDICT_BROKEN]   ? "Broken"
                                              : "Not proven",
                 explain_answer(page, tally), report_target(page->report));
    html_bar(page->html, tally);
    markup_write(page->html, "<p class=\"counts\">");
    for (size_t rank = 0; rank < VERDICT_COUNT; rank++) {
        enum verdict verdict = report_worst_first[rank];

        if (tally.of[verdict] || verdict == VERDICT_SKIPPED)
            markup_write(page->html, "<span class=\"badge %s\">%zu %s</span> ",
                         verdict_names[verdict], tally.of[verdict], verdict_names[verdict]);
    }
    markup_write(page->html, "</p>\n");
    write_caveats(page);
    markup_write(page->html, "</div>\n");
    write_first_fixes(page);
    markup_write(page->html, "</section>\n");
}

void html_write_changes(const struct page *page)
{
    if (!json_get(page->report, "baseline"))
        return;
    html_open_section(page, "changes", "Since the baseline",
                      diff_summary(page->arena, page->report));
    if (json_first(diff_changes(page->report))) {
        markup_write(page->html, "<div class=\"card scroll\"><table><thead><tr><th>Change</th>"
                                 "<th>Check</th><th>Was</th><th>Is</th></tr></thead><tbody>\n");
        for (enum change change = CHANGE_WORSE; change < CHANGE_COUNT; change++)
            JSON_EACH (item, diff_changes(page->report))
                if (diff_change_of(item) == change)
                    markup_write(page->html,
                                 "<tr><td><span class=\"badge %s\">%s</span></td><td><code>%s"
                                 "</code></td><td>%s</td><td>%s</td></tr>\n",
                                 change_names[change], change_names[change], report_id(item),
                                 json_text(item, "before", ""), json_text(item, "after", ""));
        markup_write(page->html, "</tbody></table></div>\n");
    }
    markup_write(page->html, "</section>\n");
}

void html_write_readiness(const struct page *page)
{
    const struct readiness *all = readiness_of(page->arena, page->report);

    html_open_section(page, "readiness", "Readiness", "Each square is one check, and leads to it.");
    markup_write(page->html, "<ul class=\"card checklist\">\n");
    for (const struct readiness *item = all; item < all + READINESS_COUNT; item++) {
        markup_write(page->html,
                     "<li><span class=\"badge %s\">%s</span><div><b>%s</b> <small>%s</small></div>"
                     "<div>",
                     same_text(item->answer, "not covered") ? "uncovered" : item->answer,
                     item->answer, item->topic, item->question);
        html_dots(page, item->checks);
        markup_write(page->html, "<small>%s</small></div></li>\n", item->because);
    }
    markup_write(page->html, "</ul>\n</section>\n");
}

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
    {"The launcher and its records", "protocol. log. recovery. failure. startup."},
    {"Everything else"},
};

static void write_lane(const struct page *page, const char *name, struct entries checks)
{
    struct tally tally = {0};
    size_t chips = 0;

    for (size_t i = 0; i < checks.count; i++)
        report_count(&tally, checks.items[i]);

    bool open = tally.of[VERDICT_UNPROVEN] || tally.of[VERDICT_BROKEN] || tally.required_skipped;
    enum verdict verdict = tally.of[VERDICT_BREACHED] ? VERDICT_BREACHED
                           : tally.of[VERDICT_WAIVED] ? VERDICT_WAIVED
                           : open                     ? VERDICT_UNPROVEN
                           : tally.of[VERDICT_HELD]   ? VERDICT_HELD
                                                      : VERDICT_SKIPPED;
    static const char *const words[VERDICT_COUNT] = {[VERDICT_BREACHED] = "reached",
                                                     [VERDICT_WAIVED] = "accepted",
                                                     [VERDICT_UNPROVEN] = "unproven",
                                                     [VERDICT_HELD] = "refused",
                                                     [VERDICT_SKIPPED] = "not tried"};
    markup_write(
        page->html,
        "<li class=\"lane %s\"><span class=\"path\">%s</span><span class=\"wall\"></span>"
        "<span class=\"beyond\"></span><div class=\"zone\"><b>%s</b> <small>%s</small><div>",
        verdict_names[verdict], words[verdict], name, report_counts(page->arena, tally));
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
    struct entries within[COUNT_OF(zones)] = {0};
    size_t count = 0;

    JSON_EACH (entry, json_get(page->report, "checks")) {
        size_t zone = 0;

        if (json_flag(entry, "functional", false))
            continue;
        while (zones[zone].ids && !readiness_id_among(report_id(entry), zones[zone].ids))
            zone++;
        entries_add(page->arena, &within[zone], entry);
        count++;
    }
    html_open_section(page, "boundary", "The boundary",
                      count ? "What a hostile job tried to reach from inside the sandbox."
                            : "No check of the boundary was run.");
    if (count) {
        markup_write(page->html, "<div class=\"card boundary\"><div class=\"job\">Job</div><ul>\n");
        for (size_t zone = 0; zone < COUNT_OF(zones); zone++)
            if (within[zone].count)
                write_lane(page, zones[zone].name, within[zone]);
        markup_write(page->html, "</ul></div>\n");
    }
    markup_write(page->html, "</section>\n");
}
