#include "fuzz/oracle/oracle.h"

#include <stdarg.h>
#include <stdio.h>

enum {
    LONGEST_SHOWN = 600
};

static bool tracing, muted;

__attribute__((constructor)) static void read_environment(void)
{
    tracing = getenv("SANDPROOF_FUZZ_TRACE") != NULL;
}

void oracle_mute_trace(bool mute)
{
    muted = mute;
}

void oracle_fail(const char *oracle, const char *format, ...)
{
    char what[256];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(what, sizeof what, format, arguments);
    va_end(arguments);
    fprintf(stderr, "ORACLE %s: %s\n", oracle, what);
    abort();
}

void oracle_trace(const char *bytes, size_t size, const char *label, ...)
{
    char line[128 + 4 * LONGEST_SHOWN];
    va_list arguments;

    if (!tracing || muted)
        return;
    va_start(arguments, label);
    vsnprintf(line, 127, label, arguments);
    va_end(arguments);

    char *at = line + strlen(line);
    for (size_t i = 0; i < size && i < LONGEST_SHOWN; i++)
        at += snprintf(at, 5, bytes[i] >= ' ' && bytes[i] <= '~' ? "%c" : "\\x%02x",
                       (unsigned char)bytes[i]);
    fprintf(stderr, "| %s%s\n", line, size > LONGEST_SHOWN ? "..." : "");
}
