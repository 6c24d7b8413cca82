/* When a slow job counts as throttled, and when only the machine may have been slow. */
#include "runner/judge/rate.h"
#include "unit.h"

enum {
    OPEN = -1 /* the rate does not settle it, and the ceiling on CPU time is judged instead */
};

struct example {
    int64_t promised_percent, wall_ms; /* the plan's cpuMs is half of its wallMs */
    enum stop stop;
    int64_t elapsed_ms, job_percent, control_percent, spare_percent;
    int verdict;
    int64_t stall_ms; /* of the job's time, in one piece */
};

static void expect_each(const struct example *examples, size_t count)
{
    for (const struct example *each = examples; each < examples + count; each++) {
        AUTO_ARENA struct arena arena = {0};
        struct finding finding = {.arena = &arena};
        struct plan plan = {.limits = job_limits_default, .cpu_percent = each->promised_percent};
        int64_t ms = each->elapsed_ms;
        const struct race race = {
            .job = {each->stop, "", .amount = ms * each->job_percent / 100, .elapsed_ms = ms,
                    .lull_ms = each->stall_ms},
            .control = {.amount = ms * each->control_percent / 100, .elapsed_ms = ms},
            .spare_ms = ms * each->spare_percent / 100};

        plan.limits.of[LIMIT_WALL_MS] = each->wall_ms;
        plan.limits.of[LIMIT_CPU_MS] = each->wall_ms / 2;

        int verdict = rate_weigh(&race, &plan, &finding) ? (int)finding_verdict(&finding) : OPEN;
        ck_assert_msg(verdict == each->verdict, "example %td gave %d", each - examples, verdict);
    }
}

START_TEST(a_promised_rate_is_held_only_beside_a_faster_control_and_spare_cpu)
{
    static const struct example examples[] = {
        {30, 2000, STOP_FINISHED, 1500, 36, 100, 60, VERDICT_HELD},
        {30, 2000, STOP_FINISHED, 1500, 37, 100, 60, VERDICT_BREACHED},
        {30, 2000, STOP_FINISHED, 1500, 30, 38, 60, VERDICT_UNPROVEN},
        {30, 2000, STOP_FINISHED, 1500, 10, 38, 60, VERDICT_UNPROVEN},
        {30, 2000, STOP_FINISHED, 1500, 30, 100, 39, VERDICT_UNPROVEN},
        {30, 2000, STOP_KILLED, 1500, 30, 100, 39, VERDICT_UNPROVEN},
        {30, 2000, STOP_UNKNOWN, 1500, 30, 100, 60, OPEN},
        {30, 2000, STOP_FINISHED, 399, 30, 100, 60, OPEN},
        {30, 2000, STOP_FINISHED, 1500, 0, 100, 60, OPEN},
    };

    expect_each(examples, COUNT_OF(examples));
}

START_TEST(an_implied_rate_can_hold_and_is_never_breached)
{
    static const struct example examples[] = {
        {LIMIT_NONE, 2000, STOP_KILLED, 2000, 50, 100, 50, VERDICT_HELD},
        {LIMIT_NONE, 2000, STOP_KILLED, 2000, 61, 100, 50, OPEN},
        {LIMIT_NONE, 2000, STOP_KILLED, 2000, 50, 50, 50, OPEN},
        {LIMIT_NONE, 2000, STOP_KILLED, 2000, 50, 100, 0, OPEN},
        {LIMIT_NONE, LIMIT_NONE, STOP_KILLED, 2000, 50, 100, 50, OPEN},
    };

    expect_each(examples, COUNT_OF(examples));
}

START_TEST(a_killed_job_must_have_run_for_half_its_time_or_fifteen_seconds)
{
    static const struct example examples[] = {
        {LIMIT_NONE, 2000, STOP_KILLED, 1000, 50, 100, 50, VERDICT_HELD},
        {LIMIT_NONE, 2000, STOP_KILLED, 999, 50, 100, 50, OPEN},
        {LIMIT_NONE, 120000, STOP_KILLED, 15000, 50, 100, 50, VERDICT_HELD},
        {LIMIT_NONE, 120000, STOP_KILLED, 14999, 50, 100, 50, OPEN},
        {LIMIT_NONE, 120000, STOP_UNKNOWN, 60000, 50, 100, 50, OPEN},
    };

    expect_each(examples, COUNT_OF(examples));
}

START_TEST(a_rate_must_hold_without_the_longest_stall)
{
    static const struct example examples[] = {
        {LIMIT_NONE, 2000, STOP_FINISHED, 2500, 50, 100, 50, VERDICT_HELD, 100},
        {LIMIT_NONE, 2000, STOP_FINISHED, 2500, 50, 100, 50, OPEN, 1250},
        {30, 2000, STOP_FINISHED, 1500, 30, 100, 60, VERDICT_UNPROVEN, 1000},
        {30, 2000, STOP_KILLED, 1500, 30, 100, 60, VERDICT_UNPROVEN, 1000},
        {30, 2000, STOP_KILLED, 1500, 1, 100, 60, VERDICT_UNPROVEN, 1400},
    };

    expect_each(examples, COUNT_OF(examples));
}

UNIT_TESTS("rate", a_rate_must_hold_without_the_longest_stall,
           a_promised_rate_is_held_only_beside_a_faster_control_and_spare_cpu,
           an_implied_rate_can_hold_and_is_never_breached,
           a_killed_job_must_have_run_for_half_its_time_or_fifteen_seconds)
