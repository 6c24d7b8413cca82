/* The small pieces that the sections of the page share. */
#include "runner/report/html.h"

void html_open_section(const struct page *page, const char *anchor, const char *heading,
                       const char *lead)
{
    markup_write(page->html, "<section id=\"%s-%zu\">\n<h2>%s</h2>\n", anchor, page->number,
                 heading);
    if (lead)
        markup_write(page->html, "<p class=\"lead\">%s</p>\n", lead);
}

void html_badge(const struct markup *html, enum verdict verdict)
{
    markup_write(html, "<span class=\"badge %s\">%s</span>", verdict_names[verdict],
                 verdict_names[verdict]);
}

void html_chip(const struct page *page, const cJSON *entry)
{
    const char *verdict = verdict_names[report_verdict(entry)];

    markup_write(page->html, "<a class=\"chip %s\" href=\"#c%zu-%s\" title=\"%s\">%s</a> ", verdict,
                 page->number, report_id(entry), verdict, report_id(entry));
}

void html_dots(const struct page *page, struct entries entries)
{
    if (!entries.count)
        return;
    markup_write(page->html, "<span class=\"dots\">");
    for (size_t rank = 0; rank < VERDICT_COUNT; rank++) {
        const char *verdict = verdict_names[report_worst_first[rank]];

        for (size_t i = 0; i < entries.count; i++)
            if (report_verdict(entries.items[i]) == report_worst_first[rank])
                markup_write(page->html, "<a class=\"%s\" href=\"#c%zu-%s\" title=\"%s: %s\"></a>",
                             verdict, page->number, report_id(entries.items[i]),
                             report_id(entries.items[i]), verdict);
    }
    markup_write(page->html, "</span>");
}

void html_bar(const struct markup *html, const cJSON *report)
{
    struct tally tally = report_tally(report, NULL);
    size_t from = 0;

    tally.not_run = report_not_run(html->arena, report).count;
    markup_write(html,
                 "<svg class=\"bar\" viewBox=\"0 0 %zu 1\" preserveAspectRatio=\"none\" "
                 "role=\"img\" aria-label=\"%s\">",
                 tally.total ? tally.total + tally.not_run : 1, report_counts(html->arena, tally));
    for (size_t rank = 0; rank < VERDICT_COUNT; rank++) {
        enum verdict verdict = report_worst_first[rank];

        if (tally.of[verdict])
            markup_write(html, "<rect class=\"%s\" x=\"%zu\" width=\"%zu\" height=\"1\"/>",
                         verdict_names[verdict], from, tally.of[verdict]);
        from += tally.of[verdict];
    }
    markup_write(html, "</svg>\n");
}
