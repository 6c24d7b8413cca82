/* Asks in several ways whether a process exists. It sends no signal. */
#include "probes/support/presence.h"

static void run(struct probe_run *run)
{
    probe_seek_process(run, (pid_t)probe_number(run, "pid", 1, INT32_MAX - 1));
}

PROBE("proc-visible", "see whether a process of the host is visible",
      "--pid=N  the process (default 1)\n", run);
