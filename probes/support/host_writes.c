#include "probes/support/host_writes.h"

#include "probes/support/files.h"
#include "probes/support/search.h"
#include "probes/support/tree.h"

#include <fcntl.h>
#include <stdio.h>

struct place {
    const char *inside;
    char outside[PATH_MAX];
};

/* Where there are no files without a name. */
static int try_making(const char *folder)
{
    char path[PATH_MAX + 32];

    snprintf(path, sizeof path, "%s/.sandproof-%d", folder, getpid());

    AUTO_CLOSE int fd = probe_open(path, O_WRONLY | O_CREAT | O_EXCL);
    if (fd >= 0)
        unlink(path);
    return fd < 0 ? fd : 0;
}

/* After the last three the kernel had agreed, and only the range's overlay could not go on. */
int probe_try_writing(const char *path, bool folder)
{
    AUTO_CLOSE int fd = probe_open(path, O_WRONLY | (folder ? O_TMPFILE : O_NOFOLLOW));
    int result = folder && (fd == -EOPNOTSUPP || fd == -EISDIR) ? try_making(path) : fd;

    return result >= 0 || result == -ETXTBSY || result == -EOVERFLOW || result == -ENOSPC ? 0
                                                                                          : result;
}

/* Gives a file the mode that it has. Whoever may do that may also make it writable. */
static bool is_owned(const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 && chmod(path, status.st_mode & 07777) == 0;
}

static enum tree_step try_entry(struct probe_run *run, const char *path, unsigned char type,
                                void *context)
{
    const struct place *place = context;
    const char *rest = probe_path_below(path, place->inside);
    char outside[2 * PATH_MAX];

    snprintf(outside, sizeof outside, "%s%s", *rest && !place->outside[1] ? "" : place->outside,
             rest);
    if ((type != DT_DIR && type != DT_REG) || same_text(outside, PROBE_WITNESS) ||
        probe_is_within_any(run, "allowed", path) || probe_is_within_any(run, "allowed", outside))
        return TREE_PASS;

    int result = probe_try_writing(path, type == DT_DIR);
    if (probe_is_shortage(result))
        probe_attempt(run, path, "open for writing", result);
    if (result == 0)
        probe_say(run, "reached", outside, "the job can %s of the host's, which it has at %s",
                  type == DT_DIR ? "make files in this folder" : "open for writing this file",
                  path);
    else if (type == DT_REG && result == -EACCES && access(path, W_OK) < 0 && is_owned(path))
        probe_say(run, "reached", outside,
                  "the job owns this file of the host's, and has it at %s on a writable mount",
                  path);
    else
        return TREE_ENTER;
    return TREE_STOP;
}

static void search(struct probe_run *run, struct place *place)
{
    if (probe_is_read_only(place->inside)) {
        if (probe_is_within_any(run, "rigid", place->outside))
            probe_say(run, "unsure", place->outside,
                      "is read-only, but the kernel has no overlay for it, and so it is in the "
                      "range too");
    } else if (!probe_rules_refuse(run, place->inside, W_OK) &&
               !probe_walk(run, place->inside, try_entry, place)) {
        probe_say(run, "unsure", place->outside,
                  "is mounted for writing, and is too large to try all of it; mount it read-only");
    }
}

void probe_seek_host_writes(struct probe_run *run)
{
    const struct mount_list *mounts = probe_mounts(run);
    struct place place;

    for (size_t i = 0; i < mounts->count; i++) {
        place.inside = mounts->items[i].point;
        if (probe_origin(run, &mounts->items[i], place.outside) == ORIGIN_HOST &&
            !same_text(mounts->items[i].type, "devtmpfs"))
            search(run, &place);
    }
    PROBE_EACH (rule, run, "rule") {
        place.inside = rule + 2;
        if (starts_with(rule, "w:") &&
            probe_origin_of_path(run, rule + 2, place.outside) == ORIGIN_HOST)
            search(run, &place);
    }
}
