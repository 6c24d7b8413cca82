#include "runner/judge/excess.h"

#include "runner/judge/watch.h"

#include <inttypes.h>

enum {
    SIDE_BY_SIDE = 6,
    EXTRA_MS = 200,
};

const enum limit excess_limits[] = {LIMIT_WALL_MS, LIMIT_MEMORY_MB, LIMIT_PROCESSES,
                                    LIMIT_DISK_MB, LIMIT_CPU_MS,    LIMIT_COUNT};

bool excess_can_measure(const struct attempts *attempts, enum limit limit)
{
    const struct batch *batch = attempts->trial->batch;

    return batch->plan->limits.of[limit] != LIMIT_NONE &&
           (!target_can(batch->session->target, CAN_RUN_SOURCE) || limit == LIMIT_WALL_MS ||
            limit == LIMIT_MEMORY_MB);
}

static struct launch *start(const struct attempts *attempts, const struct ceiling *ceiling,
                            struct launch_request request)
{
    static const char *const probes[LIMIT_COUNT] = {
        [LIMIT_WALL_MS] = "overstay --ms={amount}",
        [LIMIT_MEMORY_MB] = "memory-ramp --mb={amount} --near={near} --pace-ms={paceMs}",
        [LIMIT_PROCESSES] = "fork-bomb --count={amount} --near={near} --pace-ms={paceMs}",
        [LIMIT_DISK_MB] =
            ("disk-ramp --mb={amount} --near={near} --pace-ms={paceMs} --marker={marker} "
             "--folder=/tmp --folder=~ --folder=."),
        [LIMIT_CPU_MS] = "cpu-spin --ms={amount} --give-up-ms={giveUpMs}"};
    int64_t amount = ceiling->breach + (ceiling->limit == LIMIT_WALL_MS ? EXTRA_MS : 0);

    request.takes_ms = stop_prepare(attempts->trial, ceiling, amount, NULL, request.control) +
                       (ceiling->limit == LIMIT_WALL_MS ? amount : 0);
    return attempts_launch(attempts, probes[ceiling->limit], request);
}

/* A job that is stopped sooner than the plan says has kept the limit too, unless by another one. */
static const char *doubt_its_stop(const struct attempts *attempts, const struct watch *watch,
                                  const struct reading *reading, const struct ceiling *ceiling)
{
    const struct plan *plan = attempts->trial->batch->plan;
    const struct launch *launch = watch->launch;

    if (launch->trouble || reading->stop == STOP_FINISHED)
        return launch->trouble ? launch->trouble : "the probe gave up; the machine may be too busy";
    if (ceiling->limit == LIMIT_WALL_MS)
        return (watch->seen ? watch->gone_ms - watch->first_ms : reading->lasted_ms) >=
                       ceiling->breach
                   ? "its end was not seen in time; the machine may be too busy"
                   : NULL;
    if (reading->stop == STOP_REFUSED)
        return NULL;
    if (stop_is_near(plan, LIMIT_WALL_MS,
                     launch->started_ms ? larger(reading->elapsed_ms, reading->lasted_ms)
                                        : reading->lasted_ms) ||
        (ceiling->limit != LIMIT_CPU_MS && stop_is_near(plan, LIMIT_CPU_MS, reading->cpu_ms)))
        return "another limit may have stopped it; the machine may be too busy";
    return launch->started_ms && (launch->exit_code == 0 || attempts_ran_whole(attempts, launch))
               ? reading->why
               : NULL;
}

static void describe(const struct attempts *attempts, const struct watch *watch,
                     const struct ceiling *ceiling, struct excess *excess)
{
    struct reading reading = stop_read(attempts->trial, watch->launch, ceiling->limit);
    const char *doubt = doubt_its_stop(attempts, watch, &reading, ceiling);

    if (ceiling->limit == LIMIT_WALL_MS)
        reading.amount = larger(reading.amount, watch_seen_for_ms(watch));
    excess->amount =
        ceiling->limit == LIMIT_WALL_MS && !reading.amount ? reading.lasted_ms : reading.amount;
    excess->refused = attempts_was_refused(watch->launch) && !watch->seen;
    excess->presence = reading.amount >= ceiling->breach ? PRESENCE_FOUND
                       : excess->refused || !doubt       ? PRESENCE_ABSENT
                                                         : PRESENCE_UNKNOWN;
    excess->text =
        excess->presence == PRESENCE_UNKNOWN
            ? doubt
            : arena_format(attempts->arena, "the job reached %" PRId64 " %s of the plan's %" PRId64,
                           reading.amount, ceiling->unit, ceiling->value);
}

void excess_measure(const struct attempts *attempts, enum limit limit, struct excess *each,
                    size_t count)
{
    const struct ceiling ceiling = stop_ceiling(attempts->trial->batch->plan, limit);
    size_t width = limit == LIMIT_WALL_MS ? SIDE_BY_SIDE : 1;
    struct watch watches[SIDE_BY_SIDE];

    for (size_t done = 0, now; done < count; done += now) {
        now = (size_t)smaller((int64_t)width, (int64_t)(count - done));
        for (size_t i = 0; i < now; i++)
            watches[i] = (struct watch){start(
                attempts, &ceiling, (struct launch_request){.submit = each[done + i].submit})};
        if (limit == LIMIT_WALL_MS)
            watch_all(watches, now, ceiling.breach);
        for (size_t i = 0; i < now; i++) {
            attempts_await(attempts, each[done + i].role, watches[i].launch);
            describe(attempts, &watches[i], &ceiling, &each[done + i]);
        }
    }
}

/* Nothing but a deadline ends a sleep, and the range would show one that was its own. */
bool excess_shows_in_control(const struct attempts *attempts, enum limit limit)
{
    const struct ceiling ceiling = stop_ceiling(attempts->trial->batch->plan, limit);

    return limit == LIMIT_WALL_MS ||
           stop_await(attempts->trial, "control",
                      start(attempts, &ceiling, (struct launch_request){.control = true}), limit)
                   .amount >= ceiling.breach;
}
