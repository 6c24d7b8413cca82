/* The watchdog's two decisions: is the job over a limit, and when to look again? */
#include "broker/sandbox/internal.h"

enum {
    SHORTEST_PAUSE_US = 500,
    LONGEST_PAUSE_US = 20000,
    FASTEST_RAMP_KB_PER_US = 12, /* more than several cores can touch in small pages */
};

static bool is_over(const struct job_limits *limits, enum limit limit, int64_t used, int64_t unit)
{
    return limits->of[limit] != LIMIT_NONE && used > limits->of[limit] * unit;
}

enum reason limits_passed(const struct job_limits *limits, const struct usage *usage,
                          int64_t elapsed_ms)
{
    if (usage->out_of_memory || is_over(limits, LIMIT_MEMORY_MB, usage->memory_kb, KIB))
        return REASON_MEMORY;
    if (is_over(limits, LIMIT_CPU_MS, usage->cpu_ms + 1, 1))
        return REASON_CPU;
    return is_over(limits, LIMIT_WALL_MS, elapsed_ms + 1, 1) ? REASON_TIMEOUT : REASON_NONE;
}

int64_t limits_safe_time_us(const struct job_limits *limits, const struct usage *usage,
                            int64_t elapsed_us)
{
    const int64_t *most = limits->of;
    int64_t time = LONGEST_PAUSE_US;

    if (most[LIMIT_MEMORY_MB] != LIMIT_NONE)
        time = smaller(time,
                       (most[LIMIT_MEMORY_MB] * KIB - usage->memory_kb) / FASTEST_RAMP_KB_PER_US);
    if (most[LIMIT_CPU_MS] != LIMIT_NONE)
        time = smaller(time, (most[LIMIT_CPU_MS] - usage->cpu_ms) * 1000 / larger(usage->tasks, 1));
    if (most[LIMIT_WALL_MS] != LIMIT_NONE)
        time = smaller(time, most[LIMIT_WALL_MS] * 1000 - elapsed_us);
    return larger(time, SHORTEST_PAUSE_US);
}
