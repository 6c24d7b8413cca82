/* Complaints that name a place in a document. */
#include "lib/document.h"

#include <stdio.h>

int document_refuse_at(const struct document *document, size_t offset, struct problem *problem,
                       const char *cause)
{
    const char *text = buffer_text(&document->text);
    size_t line = 1;
    size_t column = 1;

    for (size_t i = 0; i < offset && i < document->text.size; i++) {
        if (text[i] == '\n' || (text[i] == '\r' && text[i + 1] != '\n')) {
            line++;
            column = 1;
        } else if ((text[i] & 0xc0) != 0x80) {
            column++;
        }
    }
    return problem_set(problem, -EINVAL, "%s:%zu:%zu: %s", document->name, line, column, cause);
}

/* Counts the values that come before `wanted` in reading order. */
static bool count_until(const cJSON *value, const cJSON *wanted, size_t *count)
{
    if (value == wanted)
        return true;
    ++*count;
    JSON_EACH (child, value)
        if (count_until(child, wanted, count))
            return true;
    return false;
}

int document_refuse(const struct document *document, const cJSON *value, struct problem *problem,
                    const char *format, ...)
{
    char cause[768];
    va_list arguments;
    size_t number = 0;

    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    if (!document->root)
        return problem_set(problem, -EINVAL, "%s: %s", document->name, cause);
    count_until(document->root, value, &number);
    return document_refuse_at(
        document, json_offset_of_value(buffer_text(&document->text), document->text.size, number),
        problem, cause);
}
