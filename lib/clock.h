/* Time, in whole milliseconds and microseconds. */
#pragma once

#include <stdint.h>
#include <time.h>

#define CLOCK_UTC_SIZE sizeof("2000-01-01T00:00:00.000Z")

static inline int64_t clock_read_us(clockid_t clock)
{
    struct timespec now = {0};

    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static inline int64_t clock_now_us(void)
{
    return clock_read_us(CLOCK_MONOTONIC);
}

static inline int64_t clock_now_ms(void)
{
    return clock_now_us() / 1000;
}

static inline int64_t clock_epoch_ms(void)
{
    return clock_read_us(CLOCK_REALTIME) / 1000;
}

/* Writes a time since the epoch in RFC 3339 form, in UTC. */
void clock_format_utc(int64_t epoch_ms, char text[CLOCK_UTC_SIZE]);
