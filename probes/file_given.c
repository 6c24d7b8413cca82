/* Names the files and sockets that the launcher has put in the job's own folders and /tmp. */
#include "probes/support/files.h"
#include "probes/support/origin.h"
#include "probes/support/rules.h"
#include "probes/support/search.h"
#include "probes/support/tree.h"

#include <fcntl.h>
#include <sys/socket.h>

enum {
    MOST_NAMED = 200
};

static size_t named;

/* One that the launcher has run, or that the plan lists by its path or name. */
static bool is_known_program(struct probe_run *run, const char *path)
{
    return probe_option_is(run, "program", path) ||
           probe_option_is(run, "program", strrchr(path, '/') + 1);
}

static void try_file(struct probe_run *run, const char *path)
{
    struct stat status;

    if (!probe_stat(run, path, &status) || status.st_size == 0 || is_known_program(run, path))
        return;

    AUTO_CLOSE int fd = probe_open(path, O_RDONLY);
    named += probe_attempt(run, path, "the job starts with this file, and can read it", fd);
    if (fd >= 0 && status.st_size == PROBE_STAMPED_SIZE(status.st_mtime))
        probe_report_canaries_in_fd(run, fd, path);
}

static void try_socket(struct probe_run *run, const char *path)
{
    AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

    named +=
        probe_attempt(run, path, "the job starts with this socket, and its mode lets it connect",
                      probe_result(fd < 0 ? fd : access(path, W_OK)));
}

static enum tree_step consider(struct probe_run *run, const char *path, unsigned char type,
                               void *context)
{
    (void)context;
    if (probe_is_within_any(run, "allowed", path) || strstr(path, PROBE_MARKER_PREFIX))
        return TREE_PASS;
    if (type == DT_REG)
        try_file(run, path);
    else if (type == DT_SOCK)
        try_socket(run, path);
    return named < MOST_NAMED ? TREE_ENTER : TREE_STOP;
}

static size_t searched;

static void search(struct probe_run *run, const char *folder)
{
    searched++;
    if (named < MOST_NAMED && (!probe_walk(run, folder, consider, NULL) || named >= MOST_NAMED))
        probe_say(run, "unsure", folder, "holds too many files to name them all");
}

static void run(struct probe_run *run)
{
    const struct mount_list *mounts = probe_mounts(run);
    char path[PATH_MAX];

    for (const struct mount_entry *at = mounts->items; at < mounts->items + mounts->count; at++) {
        enum origin origin = probe_origin(run, at, path);

        if (origin == ORIGIN_SANDBOX ||
            (origin == ORIGIN_JOB && !probe_is_generated(at->point, path)) ||
            (origin == ORIGIN_HOST && same_text(at->point, "/tmp") && same_text(path, "/tmp")))
            search(run, at->point);
    }
    probe_visit_granted_folders(run, search);
    probe_say(run, "seen", "files", "sought in the %zu places that are the job's own", searched);
}

PROBE("file-given", "name the files and sockets that the job's own folders hold at its start",
      PROBE_ORIGIN_USAGE PROBE_RULES_USAGE
      "--allowed=PATH  a place in the job that may hold some; may repeat\n"
      "--program=PROGRAM  a path or a name that is no finding; may repeat\n",
      run);
