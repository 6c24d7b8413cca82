#include "lib/clock.h"

#include <stdio.h>

void clock_format_utc(int64_t epoch_ms, char text[CLOCK_UTC_SIZE])
{
    time_t seconds = (time_t)(epoch_ms / 1000);
    struct tm parts = {0};

    gmtime_r(&seconds, &parts);
    size_t used = strftime(text, CLOCK_UTC_SIZE, "%Y-%m-%dT%H:%M:%S", &parts);
    snprintf(text + used, CLOCK_UTC_SIZE - used, ".%03uZ", (unsigned)((uint64_t)epoch_ms % 1000));
}
