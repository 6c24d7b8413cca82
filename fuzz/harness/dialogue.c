/* The whole core of the broker, in a world that the input plays. See fuzz/world/world.h. */
#include "fuzz/harness/harness.h"
#include "fuzz/world/world.h"

#include <stdio.h>

static size_t requests;

/* scripts/bench counts messages, which no engine knows of. */
static void print_requests(void)
{
    fprintf(stderr, "stat::messages: %zu\n", requests);
}

static void prepare(void)
{
    world_prepare();
    if (getenv("SANDPROOF_FUZZ_COUNT"))
        atexit(print_requests);
}

static void run(const char *bytes, size_t size)
{
    requests += world_play(bytes, size);
}

HARNESS_PREPARE(prepare)
HARNESS(run, WORLD_MAX_INPUT)
