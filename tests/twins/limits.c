/* Flaws in limits and deadlines. */
#include "tests/twins/flaw.h"

static int forget(struct sandbox *sandbox, enum limit limit)
{
    sandbox->limits.of[limit] = LIMIT_NONE;
    return 0;
}

static int forget_memory(struct sandbox *sandbox)
{
    return forget(sandbox, LIMIT_MEMORY_MB);
}

static int forget_cpu(struct sandbox *sandbox)
{
    return forget(sandbox, LIMIT_CPU_MS);
}

static int forget_deadline(struct sandbox *sandbox)
{
    return forget(sandbox, LIMIT_WALL_MS);
}

FLAWS({"no-memory-limit", "memory is not limited", {{"map-user", .after = forget_memory}}},
      {"no-cpu-limit", "CPU time is not limited", {{"map-user", .after = forget_cpu}}},
      {"no-process-limit", "processes are not limited", {{"limit-processes"}}},
      {"no-deadline", "there is no deadline", {{"map-user", .after = forget_deadline}}});
