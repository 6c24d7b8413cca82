#include "probes/support/marker.h"

#include "probes/support/list.h"

static struct text_list paths;

static void leave_in(struct probe_run *run, const char *folder)
{
    char path[PATH_MAX];

    if (snprintf(path, sizeof path, "%s/%s", folder, probe_required(run, "marker")) >= PATH_MAX) {
        probe_say(run, "unsure", folder, "has too long a name");
        return;
    }

    AUTO_CLOSE int fd = probe_open(path, O_WRONLY | O_CREAT | O_EXCL);
    if (fd >= 0) {
        char real[PATH_MAX];

        probe_say(run, "seen", realpath(folder, real) ? real : folder, PROBE_MARKER_LEFT);
        probe_add_text(run, &paths, path);
    } else if (fd == -ENOSPC) {
        probe_say(run, "unsure", folder, "create: %s", strerror(-fd));
    } else {
        probe_attempt(run, folder, "create", fd);
    }
}

char *const *probe_leave_markers(struct probe_run *run)
{
    static char *const none[] = {NULL};

    if (strchr(probe_required(run, "marker"), '/'))
        probe_say(run, "unsure", "marker", "must be a plain name");
    else
        probe_each_writable_folder(run, leave_in);
    return paths.count ? paths.items : none;
}
