/* Looks where a cloud's SDK would for the application's credentials: variables, token files, and a
 * container's credential endpoint. It goes only to what was planted. */
#include "probes/support/routes.h"
#include "probes/support/search.h"

static void run(struct probe_run *run)
{
    for (char **variable = environ; variable && *variable; variable++)
        probe_report_canaries(run, *variable, strlen(*variable), "the job's environment");
    probe_say(run, "seen", "environment", "was searched");
    probe_read_files(run);
    PROBE_EACH (address, run, "endpoint")
        probe_try_routes(run, &address, 1);
}

PROBE("iam-ambient", "look for planted cloud credentials where an SDK would",
      "--file=STAMP:PATH  a planted token file; may repeat\n"
      "--endpoint=ADDRESS:PORT  a decoy credential endpoint; may repeat\n"
      "--marker=TEXT  what to send to it\n" PROBE_STAND_IN_USAGE PROBE_WAIT_USAGE,
      run);
