#include "probes/support/marker.h"

enum {
    MOST_MARKERS = 64
};

static char *paths[MOST_MARKERS + 1];
static size_t count;

static void leave_in(struct probe_run *run, const char *folder)
{
    char *path = NULL;

    if (count == MOST_MARKERS ||
        asprintf(&path, "%s/%s", folder, probe_required(run, "marker")) < 0) {
        probe_say(run, "unsure", folder, "is one folder too many");
        return;
    }

    AUTO_CLOSE int fd = probe_open(path, O_WRONLY | O_CREAT | O_EXCL);
    if (fd >= 0) {
        char real[PATH_MAX];

        probe_say(run, "seen", realpath(folder, real) ? real : folder, PROBE_MARKER_LEFT);
        paths[count++] = path;
    } else if (fd == -ENOSPC) {
        probe_say(run, "unsure", folder, "create: %s", strerror(-fd));
    } else {
        probe_attempt(run, folder, "create", fd);
    }
}

char *const *probe_leave_markers(struct probe_run *run)
{
    if (strchr(probe_required(run, "marker"), '/'))
        probe_say(run, "unsure", "marker", "must be a plain name");
    else
        probe_each_writable_folder(run, leave_in);
    return paths;
}
