#include "runner/report/markup.h"

#include "lib/text.h"

static void append_escaped(const struct markup *markup, const char *text)
{
    AUTO_BUFFER struct buffer safe = BUFFER_WITH_LIMIT(markup->out->limit);
    bool markdown = markup->language == MARKUP_MARKDOWN;

    /* In Markdown, also what starts a link, a mention, a formula or a table's cell. */
    const char *special = markdown ? "<>&\\`*_[]|~#@$!:.\n\t" : "<>&\"'\n\t";

    if (text_append_printable(&safe, text, strlen(text), "\n\t") < 0)
        arena_out_of_memory();
    for (const char *start = buffer_text(&safe), *at = start; *at;) {
        size_t plain = strcspn(at, special);

        buffer_append(markup->out, at, plain);
        at += plain;
        if (!*at)
            break;
        if (*at == '<' || *at == '>' || *at == '&')
            buffer_append_text(markup->out, *at == '<' ? "&lt;" : *at == '>' ? "&gt;" : "&amp;");
        else if (markdown && (*at == '\n' || *at == '\t'))
            buffer_append_text(markup->out, " ");
        else if (markdown && *at == '@') /* addresses are linked after backslashes are taken out */
            buffer_append_text(markup->out, at[1] == ' ' ? "@" : "@<!-- -->");
        else if ((*at == ':' && (!at[1] || at[1] == ' ')) ||
                 (*at == '.' && (at - start < 3 || strncasecmp(at - 3, "www", 3) != 0)))
            buffer_append(markup->out, at, 1);
        else
            buffer_format(markup->out, markdown ? "\\%c" : "&#%d;", *at);
        at++;
    }
}

void markup_write(const struct markup *markup, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    for (const char *mark; (mark = strchr(format, '%'));) {
        buffer_append(markup->out, format, (size_t)(mark - format));
        format = mark + 1 + strcspn(mark + 1, "sudf%") + 1;
        if (mark[1] == 's')
            append_escaped(markup, va_arg(arguments, const char *));
        else if (mark[1] == 'z')
            buffer_format(markup->out, "%zu", va_arg(arguments, size_t));
        else if (mark[1] == 'd')
            buffer_format(markup->out, "%d", va_arg(arguments, int));
        else if (mark[1] == '.')
            buffer_format(markup->out, "%.*f", mark[2] - '0', va_arg(arguments, double));
        else
            buffer_append_text(markup->out, "%");
    }
    va_end(arguments);
    buffer_append_text(markup->out, format);
}

const char *markup_details(struct arena *arena, const cJSON *entry)
{
    const cJSON *waiver = json_get(entry, "waiver");
    struct strings lines = {0};

    JSON_EACH (line, json_get(entry, "evidence"))
        if (cJSON_IsString(line))
            strings_add(arena, &lines, arena_format(arena, "evidence: %s", line->valuestring));
    if (waiver)
        strings_add(arena, &lines, arena_format(arena, "waiver: %s", report_waiver(arena, waiver)));
    if (report_verdict(entry) >= VERDICT_BROKEN && json_text(entry, "fix", NULL))
        strings_add(arena, &lines, arena_format(arena, "fix: %s", json_text(entry, "fix", "")));
    if (json_text(entry, "again", NULL))
        strings_add(arena, &lines, arena_format(arena, "again: %s", json_text(entry, "again", "")));
    return strings_join(arena, lines, "\n");
}

void markup_write_with_code(const struct markup *markup, const char *text)
{
    for (const char *start, *end; (start = strchr(text, '`')) && (end = strchr(start + 1, '`'));
         text = end + 1)
        markup_write(markup, "%s<code>%s</code>",
                     arena_copy(markup->arena, text, (size_t)(start - text)),
                     arena_copy(markup->arena, start + 1, (size_t)(end - start - 1)));
    markup_write(markup, "%s", text);
}
