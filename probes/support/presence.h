/* Whether a process exists, as far as the job can tell. No signal is sent. */
#pragma once

#include "probes/probe.h"

/* Says "reached" of each way that shows it. The id must be too high for one of the job's own. */
void probe_seek_process(struct probe_run *run, pid_t pid);
