#include "probes/support/internal.h"

#include <stdarg.h>

void probe_refuse_usage(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputs("; see --help\n", stderr);
    _exit(PROBE_EXIT_USAGE);
}

const char *probe_next_option(const struct probe_run *run, const char *key, size_t *at)
{
    size_t length = strlen(key);

    while (run->options[*at]) {
        const char *option = run->options[(*at)++];
        if (starts_with(option, "--") && starts_with(option + 2, key) && option[length + 2] == '=')
            return option + length + 3;
    }
    return NULL;
}

const char *probe_option(const struct probe_run *run, const char *key, const char *otherwise)
{
    size_t at = 0;
    const char *value = probe_next_option(run, key, &at);

    return value ? value : otherwise;
}

const char *probe_required(const struct probe_run *run, const char *key)
{
    const char *value = probe_option(run, key, NULL);

    if (!value)
        probe_refuse_usage("--%s is required", key);
    return value;
}

bool probe_option_is(const struct probe_run *run, const char *key, const char *value)
{
    PROBE_EACH (given, run, key)
        if (same_text(given, value))
            return true;
    return false;
}

int64_t probe_number(const struct probe_run *run, const char *key, int64_t otherwise, int64_t most)
{
    const char *text = probe_option(run, key, NULL);
    char *end = NULL;

    if (!text)
        return otherwise;

    long long number = strtoll(text, &end, 10);
    if (end == text || *end || number < 0 || number > most)
        probe_refuse_usage("--%s must be a number from 0 to %lld", key, (long long)most);
    return number;
}
