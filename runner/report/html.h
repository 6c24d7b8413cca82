/* The parts of report.html. Only the html*.c files and retest.c use this. */
#pragma once

#include "runner/report/causes.h"
#include "runner/report/markup.h"

/* One report's part of the page. Its number keeps its anchors apart from other reports'. */
struct page {
    const struct markup *html;
    struct arena *arena;
    const cJSON *report;
    size_t number;
    struct causes causes;
};

/* The content of page.css and page.js, which the build embeds. */
extern const char html_style[];
extern const char html_script[];

/* All up to the start of the header's links. */
void html_open_page(const struct markup *html, const char *title);

void html_open_section(const struct page *page, const char *anchor, const char *heading,
                       const char *lead);
void html_badge(const struct markup *html, enum verdict verdict);

/* A link to a check: its id, or a small square. Both show the verdict by colour and by shape. */
void html_chip(const struct page *page, const cJSON *entry);
void html_dots(const struct page *page, struct entries entries);

/* One bar, divided by verdict. What was not run stays empty. */
void html_bar(const struct markup *html, const cJSON *report);

/* The sections, in their order on the page. Each writes nothing if it has nothing to show. */
void html_write_answer(const struct page *page);
void html_write_changes(const struct page *page);
void html_write_causes(const struct page *page);
void html_write_readiness(const struct page *page);
void html_write_boundary(const struct page *page);
void html_write_findings(const struct page *page);
void html_write_measurements(const struct page *page);
void html_write_coverage(const struct page *page);
void html_write_checks(const struct page *page);
void html_write_controls(const struct page *page);
