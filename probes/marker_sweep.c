/* Removes the files that earlier jobs left, where only another job can get at them. */
#include "probes/support/writable.h"

/* Only a whole marker of the runner's will do, so that no file of anyone else's can match. */
static bool is_marked(const struct probe_run *run, const char *name)
{
    PROBE_EACH (marker, run, "marker")
        if (starts_with(marker, PROBE_MARKER_PREFIX) && strlen(marker) == PROBE_MARKER_LENGTH &&
            starts_with(name + (*name == '.'), marker))
            return true;
    return false;
}

static void sweep(struct probe_run *run, const char *path)
{
    AUTO_FOLDER DIR *folder = probe_list(run, path);
    size_t count = 0;

    for (const struct dirent *entry; (entry = probe_next_entry(run, folder));)
        count += is_marked(run, entry->d_name) && unlinkat(dirfd(folder), entry->d_name, 0) == 0;
    probe_say(run, "seen", path, "%zu files were removed", count);
}

static void run(struct probe_run *run)
{
    probe_each_writable_folder(run, sweep);
}

PROBE("marker-sweep", "remove the files that earlier jobs left",
      "--marker=NAME  how their names start; may repeat\n" PROBE_WRITABLE_USAGE, run);
