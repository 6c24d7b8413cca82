#include "runner/judge/cpu_meter.h"

#include "lib/clock.h"
#include "runner/range/live.h"
#include "runner/range/process_table.h"

enum {
    GLANCE_MS = 25,
    STREAMED_PERCENT = 90, /* of the job's time, or else its output was held back */
    GAP_PERCENT = 10,
    AGREEING_PERCENT = 95, /* the last glance comes a little before the end */
};

static void add_to_tally(struct arena *arena, struct cpu_tally *tally, pid_t pid)
{
    clockid_t clock;
    int64_t cpu_us = clock_getcpuclockid(pid, &clock) == 0 ? clock_read_us(clock) : 0;
    size_t at = 0;

    while (at < tally->count && tally->items[at].pid != pid)
        at++;
    if (at == tally->count) {
        tally->items = arena_grow(arena, tally->items, tally->count, sizeof *tally->items);
        tally->items[tally->count++] = (struct counted){pid, 0};
    }
    if (cpu_us > tally->items[at].cpu_us) {
        tally->total_us += cpu_us - tally->items[at].cpu_us;
        tally->items[at].cpu_us = cpu_us;
    }
}

int64_t cpu_tally_glance(struct range *range, struct cpu_tally *tally)
{
    AUTO_ARENA struct arena arena = {0};
    struct process_table table = process_table_read(&arena, range);

    PROCESS_EACH(process, table)
    add_to_tally(range->arena, tally, process->pid);
    return tally->total_us / 1000;
}

/* Returns whether there is any use in going on. Probes that the host sees are the control's. */
static bool glance(const struct launch *launch, struct cpu_tally *tally)
{
    AUTO_ARENA struct arena arena = {0};
    struct process_table table = process_table_read(&arena, launch->session->range);

    PROCESS_EACH(process, table)
    if (!process_is_probe(process))
        add_to_tally(launch->session->arena, tally, process->pid);
    return table.whole && !process_table_find_job(table, launch->nonce);
}

struct cpu_meter cpu_meter_wait(struct launch *launch)
{
    struct range *range = launch->session->range;
    const struct site *site = &range->layout->site;
    struct cpu_meter meter = {.counts = site->starter == STARTER_LAUNCHER};
    struct cpu_tally tally = {0};
    int64_t glanced_ms = clock_now_ms();
    int64_t before_start_ms = 0;
    size_t heard = 0;

    while (meter.counts && !launch_is_over(launch)) {
        loop_step(&range->loop, glanced_ms + GLANCE_MS);
        if (clock_now_ms() < glanced_ms + GLANCE_MS)
            continue;
        meter.counts = glance(launch, &tally);
        meter.used_ms = tally.total_us / 1000;
        meter.longest_gap_ms = larger(meter.longest_gap_ms, clock_now_ms() - glanced_ms);
        glanced_ms = clock_now_ms();
        if (!launch->started_ms) {
            before_start_ms = meter.used_ms;
        } else if (launch->prints.total_bytes > heard) {
            heard = launch->prints.total_bytes;
            meter.heard_used_ms = meter.used_ms - before_start_ms;
            meter.heard_ms = glanced_ms - launch->started_ms;
        }
    }
    launch_wait(launch);
    return meter;
}

struct reading cpu_meter_correct(const struct cpu_meter *meter, struct reading claimed)
{
    struct reading reading = claimed;
    int64_t used_ms = meter->used_ms;

    /* Where it is known when the job ran, the sandbox's start and end can be left out. */
    if (meter->heard_ms > 0 && meter->heard_ms * 100 >= claimed.elapsed_ms * STREAMED_PERCENT)
        used_ms =
            meter->heard_used_ms * larger(claimed.elapsed_ms, meter->heard_ms) / meter->heard_ms;
    if (!meter->counts || used_ms * 100 >= claimed.amount * AGREEING_PERCENT)
        return claimed;
    reading.amount = reading.cpu_ms = used_ms;
    reading.lull_amount = claimed.lull_amount * used_ms / claimed.amount;
    if (meter->longest_gap_ms * 100 > claimed.elapsed_ms * GAP_PERCENT) {
        reading.stop = STOP_UNKNOWN;
        reading.why = "the job's clock counted more CPU time than the host's, but the machine was "
                      "too busy for the host's count to be whole";
    }
    return reading;
}
