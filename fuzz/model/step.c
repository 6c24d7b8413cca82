#include "fuzz/model/step.h"

#include <ctype.h>

const struct verb_form verb_forms[VERB_COUNT] = {
    {"send", 1},        {"raw", 1},        {"shut", 1},        {"close", 1}, {"hold", 1},
    {"read", 1},        {"answer", 1},     {"unreachable", 1}, {"print", 3}, {"file", 2},
    {"end", 3},         {"stop", 3},       {"clock", 1},       {"drain", 0}, {"restart", 1},
    {"fail-memory", 2}, {"fail-store", 2}, {"spoil", 2},       {"full", 1},  {"again", 1},
};

/* Takes the word and the space after it, or nothing. */
static bool take_verb(const char **at, const char *end, const char *word)
{
    const char *next = *at;

    for (; *word && next < end && *next == *word; next++)
        word++;
    if (*word || (next < end && *next != ' '))
        return false;
    *at = next + (next < end);
    return true;
}

static bool read_line(const char *at, const char *end, struct step *step)
{
    *step = (struct step){.line = at};
    while (!take_verb(&at, end, verb_forms[step->verb].name))
        if (++step->verb == VERB_COUNT)
            return false;
    for (size_t i = 0; i < verb_forms[step->verb].number_count; i++) {
        for (; at < end && *at >= '0' && *at <= '9'; at++)
            step->numbers[i] = step->numbers[i] * 10 + (uint32_t)(*at - '0');
        at += at < end && *at == ' ';
    }
    step->text = at;
    step->size = (size_t)(end - at);
    return true;
}

bool step_next(const char **at, const char *end, struct step *step)
{
    while (*at < end) {
        const char *line = *at;
        const char *line_end = memchr(line, '\n', (size_t)(end - line));

        *at = line_end ? line_end + 1 : end;
        if (read_line(line, line_end ? line_end : end, step))
            return true;
    }
    return false;
}

size_t step_unescape(const struct step *step, char *into)
{
    const char *text = step->text;
    size_t size = 0;

    for (size_t i = 0; i < step->size; i++) {
        if (text[i] == '%' && i + 2 < step->size && isxdigit((unsigned char)text[i + 1]) &&
            isxdigit((unsigned char)text[i + 2])) {
            into[size++] = (char)strtol((const char[]){text[i + 1], text[i + 2], '\0'}, NULL, 16);
            i += 2;
        } else {
            into[size++] = text[i];
        }
    }
    return size;
}
