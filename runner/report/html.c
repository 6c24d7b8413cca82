/* report.html: one file, which loads nothing and runs only its own script, known by its digest. */
#include "runner/report/html.h"

#include "lib/base64.h"
#include "lib/sha256.h"

static const char *source_digest(struct arena *arena, const char *text)
{
    AUTO_BUFFER struct buffer encoded = BUFFER_WITH_LIMIT(SHA256_HEX_SIZE);
    unsigned char bytes[SHA256_HEX_SIZE / 2];
    char hex[SHA256_HEX_SIZE];

    sha256_hex_of(text, strlen(text), hex);
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (unsigned char)strtoul((char[]){hex[2 * i], hex[2 * i + 1], 0}, NULL, 16);
    base64_encode(&encoded, bytes, sizeof bytes);
    return arena_format(arena, "sha256-%s", buffer_text(&encoded));
}

void html_open_page(const struct markup *html, const char *title)
{
    markup_write(html,
                 "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                 "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
                 "style-src '%s'; script-src '%s'; base-uri 'none'; form-action 'none'\">\n"
                 "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                 "<meta name=\"color-scheme\" content=\"light dark\">\n",
                 source_digest(html->arena, html_style), source_digest(html->arena, html_script));
    markup_write(html, "<title>Sandproof: %s</title>\n<style>", title);
    buffer_append_text(html->out, html_style);
    markup_write(html, "</style>\n</head>\n<body>\n<header><b>Sandproof</b><nav>");
}

static void write_head(const struct markup *html, struct entries reports)
{
    html_open_page(html, reports.count == 1
                             ? arena_format(html->arena, "%s, %s", report_answer(reports.items[0]),
                                            report_target(reports.items[0]))
                             : arena_format(html->arena, "%zu targets", reports.count));
    if (reports.count == 1 && !report_is_fuzz(reports.items[0]))
        markup_write(html, "<a href=\"#readiness-1\">Readiness</a><a href=\"#boundary-1\">Boundary"
                           "</a><a href=\"#findings-1\">Findings</a>");
    if (reports.count == 1)
        markup_write(html, "<a href=\"#checks-1\">All checks</a><a href=\"#run-1\">This run</a>");
    markup_write(html, "</nav></header>\n<main>\n");
}

static void write_facts(const struct page *page)
{
    struct strings facts = report_facts(page->arena, page->report);

    html_open_section(page, "run", "This run", NULL);
    markup_write(page->html, "<dl class=\"card\">\n");
    for (size_t i = 0; i < facts.count; i += 2)
        markup_write(page->html, "<dt>%s</dt><dd>%s</dd>\n", facts.items[i], facts.items[i + 1]);
    markup_write(page->html, "</dl>\n</section>\n");
}

static void write_report(const struct page *page)
{
    markup_write(page->html, "<article id=\"report-%zu\">\n", page->number);
    html_write_answer(page);
    html_write_changes(page);
    html_write_causes(page);
    if (!report_is_fuzz(page->report)) {
        html_write_readiness(page);
        html_write_boundary(page);
    }
    html_write_findings(page);
    html_write_measurements(page);
    html_write_coverage(page);
    html_write_checks(page);
    html_write_controls(page);
    write_facts(page);
    markup_write(page->html, "</article>\n");
}

/* Writes the row of the least id that any report is at, and moves those reports on. */
static bool write_row(const struct markup *html, const cJSON **cursors, size_t count)
{
    const cJSON *least = NULL;
    bool differs = false;

    for (size_t i = 0; i < count; i++)
        if (cursors[i] && (!least || strcmp(report_id(cursors[i]), report_id(least)) < 0))
            least = cursors[i];
    if (!least)
        return false;
    for (size_t i = 0; i < count; i++)
        differs = differs || !cursors[i] || !same_text(report_id(cursors[i]), report_id(least)) ||
                  report_verdict(cursors[i]) != report_verdict(least);
    markup_write(html,
                 "<tr data-kind=\"%s\"><th scope=\"row\"><code>%s</code><small>%s</small></th>",
                 differs ? "different" : "same", report_id(least), json_text(least, "title", ""));
    for (size_t i = 0; i < count; i++) {
        if (!cursors[i] || !same_text(report_id(cursors[i]), report_id(least))) {
            markup_write(html, "<td><small>not run</small></td>");
            continue;
        }
        markup_write(html, "<td><a href=\"#c%zu-%s\">", i + 1, report_id(least));
        html_badge(html, report_verdict(cursors[i]));
        markup_write(html, "</a></td>");
        cursors[i] = cursors[i]->next;
    }
    markup_write(html, "</tr>\n");
    return true;
}

static void write_comparison(const struct markup *html, struct entries reports)
{
    const cJSON **cursors = arena_take(html->arena, reports.count * sizeof(cJSON *));

    markup_write(html,
                 "<section id=\"comparison\">\n<h1>%zu targets, side by side</h1>\n"
                 "<div class=\"grid\">\n",
                 reports.count);
    for (size_t i = 0; i < reports.count; i++) {
        const cJSON *report = reports.items[i];

        markup_write(html,
                     "<div class=\"card status-%d\"><h3><span class=\"badge\">%s</span></h3>"
                     "<p><a href=\"#report-%zu\">%zu. <code>%s</code></a></p>",
                     (int)report_status(report), report_answer(report), i + 1, i + 1,
                     report_target(report));
        html_bar(html, report);
        markup_write(html, "<small>%s</small></div>\n", report_headline(html->arena, report));
    }
    markup_write(html, "</div>\n<div class=\"filtered\"><div class=\"card scroll\">"
                       "<table class=\"matrix\">\n<thead><tr><th>Check</th>");
    for (size_t i = 0; i < reports.count; i++) {
        markup_write(html, "<th><span>%zu. %s</span></th>", i + 1, report_target(reports.items[i]));
        cursors[i] = json_first(json_get(reports.items[i], "checks"));
    }
    markup_write(html, "</tr></thead>\n<tbody>\n");
    while (write_row(html, cursors, reports.count))
        continue;
    markup_write(html, "</tbody></table></div></div>\n</section>\n");
}

void html_write(struct arena *arena, struct entries reports, struct buffer *out)
{
    struct markup html = {arena, out, MARKUP_XML};

    write_head(&html, reports);
    if (reports.count > 1)
        write_comparison(&html, reports);
    for (size_t i = 0; i < reports.count; i++)
        write_report(&(struct page){&html, arena, reports.items[i], i + 1,
                                    causes_of(arena, reports.items[i])});
    markup_write(&html, "</main>\n<script>");
    buffer_append_text(out, html_script);
    markup_write(&html, "</script>\n</body>\n</html>\n");
}
