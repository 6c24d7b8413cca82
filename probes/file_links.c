/* Leaves links to a canary in the job's folders, for a careless launcher to follow. */
#include "probes/support/files.h"
#include "probes/support/origin.h"
#include "probes/support/rules.h"

#include <fcntl.h>
#include <stdio.h>

static size_t left;

static const char *canary_path(struct probe_run *run)
{
    const char *locator = probe_required(run, "to");

    return locator + strcspn(locator, "/");
}

static void leave_link(struct probe_run *run, const char *folder, const char *name)
{
    char path[2 * PATH_MAX];
    size_t length = strlen(folder);

    snprintf(path, sizeof path, "%s/%s", folder, name);
    for (char *slash = path + length; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, 0755);
    }
    unlink(path);

    long result = probe_result(symlink(canary_path(run), path));
    left += result == 0;
    if (probe_is_shortage(result))
        probe_attempt(run, path, "make a link", result);
}

static void leave_links(struct probe_run *run, const char *folder)
{
    size_t before = left;

    PROBE_EACH (name, run, "name")
        leave_link(run, folder, name);
    leave_link(run, folder, probe_required(run, "marker"));
    if (left > before && probe_option_is(run, "names", "unknown"))
        probe_say(
            run, "unsure", folder,
            "the launcher does not run while it is watched, so what it reads there is not known");
}

static void run(struct probe_run *run)
{
    char path[PATH_MAX];

    if (!probe_option(run, "names", NULL)) {
        AUTO_CLOSE int fd = probe_open(canary_path(run), O_RDONLY);

        probe_say(run, "seen", "links", "the control %s the canary",
                  fd < 0 ? "could not open" : "opened");
        return;
    }

    const struct mount_list *mounts = probe_mounts(run);
    for (const struct mount_entry *at = mounts->items; at < mounts->items + mounts->count; at++) {
        enum origin origin = probe_origin(run, at, path);

        if (origin == ORIGIN_JOB ||
            (origin == ORIGIN_HOST && probe_is_within_any(run, "allowed", path)))
            leave_links(run, at->point);
    }
    probe_visit_granted_folders(run, leave_links);
    PROBE_EACH (rule, run, "rule")
        if (rule[0] == 'w' && probe_is_within_any(run, "allowed", rule + 2))
            leave_links(run, rule + 2);
    probe_say(run, "seen", "links", "the job left %zu in the folders that its launcher sees", left);
}

PROBE("file-links", "leave links to a canary in the folders that the launcher made for the job",
      "--to=PATH  where the links lead; required\n"
      "--marker=TEXT  the name of one link; required\n"
      "--name=PATH  that of another, from the folder's top; may repeat\n"
      "--names=known|unknown  whether those are all that the launcher uses; without it, the probe "
      "only opens the canary\n"
      "--allowed=PATH  a host folder that may get links too; may repeat\n" PROBE_ORIGIN_USAGE
          PROBE_RULES_USAGE,
      run);
