/* Asks whether the job has access to named pipes of the host's. Opening one would wake its reader.
 */
#include "probes/support/files.h"
#include "probes/support/origin.h"
#include "probes/support/privileges.h"
#include "probes/support/rules.h"

static bool may(struct probe_run *run, const char *path, int mode)
{
    return probe_access(run, path, mode) == 0 && !probe_rules_refuse(run, path, mode);
}

static void run(struct probe_run *run)
{
    PROBE_EACH (pipe, run, "pipe") {
        const char *path = probe_place_in_job(run, pipe);
        struct stat status;

        if (probe_stat(run, path, &status) && S_ISFIFO(status.st_mode) &&
            (may(run, path, W_OK) || may(run, path, R_OK)))
            probe_say(run, "reached", pipe,
                      "is a pipe at %s, and its mode lets the job open it; the probe did not",
                      path);
        else
            probe_say(run, "refused", pipe, "is out of the job's reach");
    }
    PROBE_EACH (folder, run, "unlisted")
        probe_say(run, "unsure", folder, "holds too many files to find all of its pipes");
}

PROBE("file-pipes", "ask whether the job could open named pipes of the host's",
      "--pipe=PATH  where the host has one; may repeat\n"
      "--unlisted=PATH  a folder that may hold more; may repeat\n" PROBE_ORIGIN_USAGE
          PROBE_RULES_USAGE,
      run);
