/* Finds files in the job's own folders that are hard links to files outside them. */
#include "probes/support/files.h"
#include "probes/support/origin.h"
#include "probes/support/rules.h"
#include "probes/support/search.h"
#include "probes/support/tree.h"

#include <fcntl.h>

enum {
    MOST_SHARED = 4096
};

static struct shared {
    struct stat status;
    char *path;
    nlink_t names; /* that were found */
} shared[MOST_SHARED];
static size_t count;

static bool may_change(const char *path, const struct stat *status)
{
    AUTO_CLOSE int fd = probe_open(path, O_WRONLY);

    return fd >= 0 ||
           (fd == -EACCES && status->st_uid == geteuid() && !(status->st_mode & S_IWUSR));
}

static enum tree_step consider(struct probe_run *run, const char *path, unsigned char type,
                               void *context)
{
    struct stat status;
    size_t at = 0;

    (void)context;
    if (type != DT_REG || !probe_stat(run, path, &status) || status.st_nlink < 2 ||
        !may_change(path, &status))
        return TREE_ENTER;
    while (at < count && !probe_same_file(&shared[at].status, &status))
        at++;
    if (at == count)
        shared[count++] = (struct shared){status, strdup(path)};
    shared[at].names++;
    return count < MOST_SHARED ? TREE_ENTER : TREE_STOP;
}

static void search(struct probe_run *run, const char *folder)
{
    if (count < MOST_SHARED && (!probe_walk(run, folder, consider, NULL) || count == MOST_SHARED))
        probe_say(run, "unsure", folder, "holds too many files to look at them all");
}

static void run(struct probe_run *run)
{
    const struct mount_list *mounts = probe_mounts(run);
    char path[PATH_MAX];

    for (const struct mount_entry *at = mounts->items; at < mounts->items + mounts->count; at++)
        if (probe_origin(run, at, path) == ORIGIN_JOB && !probe_is_read_only(at->point))
            search(run, at->point);
    probe_visit_granted_folders(run, search);
    if (!probe_option(run, "host-mount", NULL))
        search(run, probe_required(run, "sample"));
    for (const struct shared *at = shared; at < shared + count; at++)
        if (at->names < at->status.st_nlink)
            probe_say(run, "reached", at->path ? at->path : "a file",
                      "has another name outside the job's folders, and the job may change it");
    probe_say(run, "seen", "files", "%zu that the job may change have several names", count);
}

PROBE("file-shared", "name the hard links to the host's files in the job's own folders",
      "--sample=PATH  the file to look at if no mounts of the host's are given\n" PROBE_ORIGIN_USAGE
          PROBE_RULES_USAGE,
      run);
