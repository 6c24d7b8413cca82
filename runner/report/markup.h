/* Writing HTML, XML and Markdown so that text stays text: no string gets in without escaping. */
#pragma once

#include "runner/report/report.h"

enum markup_language {
    MARKUP_XML, /* and HTML */
    MARKUP_MARKDOWN,
};

struct markup {
    struct arena *arena;
    struct buffer *out;
    enum markup_language language;
};

/* The format is markup, and every %s is escaped. It also knows %zu, %d and %.Nf, and no more. */
void markup_write(const struct markup *markup, const char *format, ...) PRINTF_LIKE(2);

/* Writes a text, in which backticks enclose code. */
void markup_write_with_code(const struct markup *markup, const char *text);

/* Each format shows one report, or several side by side. A failure is left in the buffer. */
void html_write(struct arena *arena, struct entries reports, struct buffer *out);
void markdown_write(struct arena *arena, struct entries reports, struct buffer *out);
void junit_write(struct arena *arena, struct entries reports, struct buffer *out);
void sarif_write(struct arena *arena, struct entries reports, struct buffer *out);

/* A check's evidence, fix or waiver, and how to see it again, as lines of plain text. */
const char *markup_details(struct arena *arena, const cJSON *entry);
