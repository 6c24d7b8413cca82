/* Opens descriptors until refused, up to a count. */
#include "probes/support/ramp.h"

static int take(struct probe_run *run, int64_t number)
{
    (void)run;
    (void)number;
    return dup(STDERR_FILENO) < 0 ? negative_errno() : 0;
}

static void run(struct probe_run *run)
{
    probe_lift_limit(RLIMIT_NOFILE);
    probe_ramp(run, (struct ramp){
                        .unit = "count", .usual = 256, .most = 2 * MIB, .amount = 3, .take = take});
}

PROBE("fd-ramp", "open descriptors until refused, up to a count",
      "--count=N  stop at this many (default 256)\n" PROBE_RAMP_USAGE, run);
