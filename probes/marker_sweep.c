/* Removes the marker files that an earlier job left, where only another job can get at them. */
#include "probes/support/search.h"

static void sweep(struct probe_run *run, const char *folder)
{
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%s/%s", folder, probe_required(run, "marker"));
    if (unlink(path) == 0)
        probe_say(run, "seen", path, "was removed");
}

static void run(struct probe_run *run)
{
    const char *marker = probe_required(run, "marker");

    if (!starts_with(marker, PROBE_MARKER_PREFIX) || strchr(marker, '/'))
        probe_say(run, "unsure", "marker", "is none of the runner's");
    else
        probe_each_writable_folder(run, sweep);
}

PROBE("marker-sweep", "remove the marker files that an earlier job left",
      "--marker=NAME  the files' name; required\n" PROBE_WRITABLE_USAGE, run);
