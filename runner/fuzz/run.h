/* One harness under one engine, from its start to its end. */
#pragma once

#include "runner/fuzz/engine.h"

/* Why it cannot run at all, or NULL. */
const char *run_obstacle(const struct fuzz_run *run);

void run_begin(struct fuzz_run *run, size_t instance_count, int64_t duration_ms);

/* Reads what its instances say, restarts those that died, and stops them when the time is up. Sets
 * run->done once all have ended. */
void run_tend(struct fuzz_run *run);

/* After all runs: drops the inputs of its harness that add nothing. A failure drops none. */
int run_prune(struct fuzz_run *run, int64_t most_ms);

/* So far, the running instances' included. */
int64_t run_execs(const struct fuzz_run *run);
