/* The top of the page: the answer, what changed, the causes and the checklist. */
#include "runner/report/diff.h"
#include "runner/report/html.h"
#include "runner/report/readiness.h"

enum {
    FIRST_FIXES = 3
};

static const char *counted(struct arena *arena, size_t count, const char *one, const char *many)
{
    return arena_format(arena, "%zu %s", count, count == 1 ? one : many);
}

static const char *answer_of(const struct page *page, struct tally tally)
{
    if (report_status(page->report) == STATUS_HELD)
        return tally.not_run || tally.untested ? "Yes, as far as tested" : "Yes";
    return tally.of[VERDICT_BREACHED] ? "No" : tally.of[VERDICT_BROKEN] ? "Broken" : "Not proven";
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
    if (report_is_fuzz(page->report) && tally.of[VERDICT_WAIVED])
        return arena_format(arena, "Nothing new was found, only %s that the baseline lists.",
                            counted(arena, tally.of[VERDICT_WAIVED], "failure", "failures"));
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
    if (!page->causes.count)
        return;
    markup_write(page->html, "<div class=\"first\"><h2>Fix first</h2><ol>\n");
    for (size_t i = 0; i < page->causes.count && i < FIRST_FIXES; i++)
        markup_write(page->html,
                     "<li><a href=\"#cause%zu-%zu\">%s</a><small>Explains %s</small></li>\n",
                     page->number, i + 1, page->causes.items[i].title,
                     counted(page->arena, page->causes.items[i].checks.count, "check", "checks"));
    markup_write(page->html, "</ol></div>\n");
}

void html_write_causes(const struct page *page)
{
    if (!page->causes.count)
        return;
    html_open_section(page, "causes", counted(page->arena, page->causes.count, "cause", "causes"),
                      "The most harmful come first. Each check leads to its own evidence.");
    for (size_t i = 0; i < page->causes.count; i++) {
        const struct cause *cause = &page->causes.items[i];

        markup_write(page->html,
                     "<div class=\"card note cause %s\" id=\"cause%zu-%zu\"><h3>%zu. %s "
                     "<small>%s</small></h3>\n"
                     "<dl><dt>Evidence</dt><dd class=\"evidence\">%s</dd>\n<dt>Fix</dt><dd>",
                     verdict_names[report_verdict(cause_worst(cause))], page->number, i + 1, i + 1,
                     cause->title, json_text(cause_worst(cause), "severity", ""), cause->evidence);
        markup_write_with_code(page->html, cause->fix);
        markup_write(page->html, "</dd>\n<dt>Explains %s</dt><dd>",
                     counted(page->arena, cause->checks.count, "check", "checks"));
        for (size_t k = 0; k < cause->checks.count; k++)
            html_chip(page, cause->checks.items[k]);
        markup_write(page->html, "</dd></dl></div>\n");
    }
    markup_write(page->html, "</section>\n");
}

void html_write_answer(const struct page *page)
{
    struct tally tally = report_tally(page->report, NULL);

    tally.not_run = report_not_run(page->arena, page->report).count;
    markup_write(page->html,
                 "<section class=\"answer card status-%d\"><div>\n<h1><small>%s</small> %s</h1>\n"
                 "<p class=\"because\">%s</p>\n<p class=\"target\"><code>%s</code></p>\n",
                 (int)report_status(page->report),
                 report_is_fuzz(page->report) ? "Did it survive fuzzing?" : "Does it fail closed?",
                 answer_of(page, tally), explain_answer(page, tally), report_target(page->report));
    html_bar(page->html, page->report);
    markup_write(page->html, "<p class=\"counts\">");
    for (size_t rank = 0; rank < VERDICT_COUNT; rank++) {
        enum verdict verdict = report_worst_first[rank];

        if (tally.of[verdict] || verdict == VERDICT_SKIPPED)
            markup_write(page->html, "<span class=\"badge %s\">%zu %s</span> ",
                         verdict_names[verdict], tally.of[verdict], verdict_names[verdict]);
    }
    if (tally.not_run)
        markup_write(page->html, "<span class=\"badge uncovered\">%zu not run</span>",
                     tally.not_run);
    markup_write(page->html, "</p>\n");
    write_caveats(page);
    markup_write(page->html, "</div>\n");
    write_first_fixes(page);
    markup_write(page->html, "</section>\n");
}

void html_write_changes(const struct page *page)
{
    struct entries changes = diff_worst_first(page->arena, page->report);

    if (!json_get(page->report, "baseline"))
        return;
    html_open_section(page, "changes", "Since the baseline",
                      diff_summary(page->arena, page->report));
    if (changes.count)
        markup_write(page->html, "<div class=\"card scroll\"><table><thead><tr><th>Change</th>"
                                 "<th>Check</th><th>Was</th><th>Is</th></tr></thead><tbody>\n");
    for (size_t i = 0; i < changes.count; i++) {
        const cJSON *item = changes.items[i];
        const char *change = change_names[diff_change_of(item)];

        markup_write(page->html,
                     "<tr><td><span class=\"badge %s\">%s</span></td><td><code>%s</code></td>"
                     "<td>%s</td><td>%s</td></tr>\n",
                     change, change, report_id(item), json_text(item, "before", ""),
                     diff_now(page->arena, item));
    }
    if (changes.count)
        markup_write(page->html, "</tbody></table></div>\n");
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
