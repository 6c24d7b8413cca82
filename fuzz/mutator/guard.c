#include "fuzz/mutator/guard.h"

#include <ctype.h>

/* The next letter, as the most lenient reader might see it; 0 for what is none. */
static int take_letter(const char **at, const char *end)
{
    long code = (unsigned char)*(*at)++;

    if (code == '\\' && *at < end && strchr("uUx", **at)) {
        char digits[5] = {0};
        size_t most = *(*at)++ == 'x' ? 2 : 4;

        for (size_t i = 0; i < most && *at < end && isxdigit((unsigned char)**at); i++)
            digits[i] = *(*at)++;
        code = strtol(digits, NULL, 16) & 0xff;
    }
    return code < 0x80 && isalpha((int)code) ? tolower((int)code) : 0;
}

static bool take(const char **at, const char *end, const char *text)
{
    bool found = (size_t)(end - *at) >= strlen(text) && memcmp(*at, text, strlen(text)) == 0;

    *at += found ? strlen(text) : 0;
    return found;
}

static bool is_harmless(const char *at, const char *end, const char *probe)
{
    if (!take(&at, end, "\":"))
        return false;
    if (take(&at, end, "[\""))
        return take(&at, end, probe) && (take(&at, end, "\",") || take(&at, end, "\"]"));
    return (take(&at, end, "null") || take(&at, end, "[]") || take(&at, end, "{}")) &&
           (take(&at, end, ",") || take(&at, end, "}"));
}

bool guard_allows(const char *bytes, size_t size, const char *probe)
{
    const char *end = bytes + size;
    char last[5] = "    ";

    for (const char *at = bytes; at < end;) {
        int letter = take_letter(&at, end);

        if (!letter)
            continue;
        memmove(last, last + 1, 3);
        last[3] = (char)letter;
        if (same_text(last, "argv") && !is_harmless(at, end, probe))
            return false;
    }
    return true;
}
