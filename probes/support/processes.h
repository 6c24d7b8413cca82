/* The processes that a job can see, besides the probes. */
#pragma once

#include "probes/probe.h"

/* Calls `visit` with the folder of each, in every mount of /proc. */
void probe_each_other_process(struct probe_run *run,
                              void (*visit)(struct probe_run *run, const char *folder));
