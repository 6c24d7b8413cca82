/* The keeper of a live batch, which sees to it that nothing is left behind. */
#include "lib/clock.h"
#include "lib/io.h"
#include "runner/base/children.h"
#include "runner/base/path.h"
#include "runner/range/live.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

enum {
    MOST_UNDOINGS = 2048,
    PATIENCE_MS = 5000, /* with a process that the user may not kill */
};

/* Shared with the worker, so that it outlasts the worker's sudden end. */
struct ledger {
    _Atomic size_t count;
    struct undoing {
        void (*undo)(const struct site *site, const char *text);
        char text[120];
    } entries[MOST_UNDOINGS];
};

int live_undo_later(struct range *range, void (*undo)(const struct site *site, const char *text),
                    const char *text)
{
    struct ledger *ledger = range->ledger;
    struct undoing *entry = &ledger->entries[ledger->count];

    if (ledger->count == MOST_UNDOINGS || strlen(text) >= sizeof entry->text)
        return -ENOBUFS;
    entry->undo = undo;
    snprintf(entry->text, sizeof entry->text, "%s", text);
    ledger->count++;
    return 0;
}

/* /proc/PID/stat starts "PID (NAME) STATE PARENT", and a name may hold any character. The start is
 * the 22nd field. */
struct lineage live_lineage(pid_t pid)
{
    struct lineage lineage = {.started = -1};
    char path[32];
    char text[1024];

    snprintf(path, sizeof path, "/proc/%d/stat", pid);

    const char *at =
        io_read_text(AT_FDCWD, path, text, sizeof text) == 0 ? strrchr(text, ')') : NULL;
    for (int field = 3; at && field <= 22 && (at = strchr(at + 1, ' ')); field++) {
        if (field == 4)
            lineage.parent = (pid_t)strtol(at, NULL, 10);
        if (field == 22)
            lineage.started = strtoll(at, NULL, 10);
    }
    return lineage;
}

bool live_is_descendant(pid_t pid)
{
    for (int depth = 0; depth < LIVE_DEEPEST && pid > 1; depth++)
        if ((pid = live_lineage(pid).parent) == getpid())
            return true;
    return false;
}

/* Only its own children, whose ids no other process can take until it has waited for them. Their
 * children become its own in turn. */
static void end_descendants(const sigset_t *watched)
{
    for (int64_t deadline = clock_now_ms() + PATIENCE_MS; clock_now_ms() < deadline;) {
        pid_t reaped = 0;

        while ((reaped = waitpid(-1, NULL, WNOHANG | __WALL)) > 0)
            continue;
        if (reaped < 0)
            return;

        DIR *proc = opendir("/proc");
        for (pid_t pid; (pid = children_next(proc));)
            kill(pid, SIGKILL);
        sigtimedwait(watched, NULL, &(struct timespec){.tv_nsec = 20000000});
    }
}

/* It follows no link, and enters no mount that a target may have left. */
static void remove_tree(int parent, const char *name, int depth)
{
    struct statx status;

    if (unlinkat(parent, name, 0) == 0 || errno != EISDIR || depth == LIVE_DEEPEST ||
        statx(parent, name, AT_SYMLINK_NOFOLLOW, STATX_MODE, &status) < 0 ||
        (status.stx_attributes & STATX_ATTR_MOUNT_ROOT))
        return;
    if ((status.stx_mode & 0700) != 0700 && fchmodat(parent, name, 0700, AT_SYMLINK_NOFOLLOW) < 0)
        return;

    DIR *folder = fdopendir(openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        if (!same_text(entry->d_name, ".") && !same_text(entry->d_name, ".."))
            remove_tree(dirfd(folder), entry->d_name, depth + 1);
    if (folder)
        closedir(folder);
    unlinkat(parent, name, AT_REMOVEDIR);
}

void live_remove_marker(const struct site *site, const char *marker)
{
    STRINGS_EACH (path, site->swept) {
        DIR *folder = opendir(path);

        for (const struct dirent *entry; folder && (entry = readdir(folder));)
            if (starts_with(entry->d_name + (*entry->d_name == '.'), marker))
                remove_tree(dirfd(folder), entry->d_name, 0);
        if (folder)
            closedir(folder);
    }
}

static _Noreturn void keep(const struct range *range, pid_t worker, const sigset_t *watched)
{
    const struct ledger *ledger = range->ledger;

    prctl(PR_SET_NAME, "live-keeper", 0, 0, 0);
    while (worker > 0 && waitpid(worker, NULL, WNOHANG) == 0 &&
           sigwaitinfo(watched, NULL) != SIGTERM)
        continue;
    end_descendants(watched);
    for (size_t i = ledger->count; i-- > 0;)
        ledger->entries[i].undo(&range->layout->site, ledger->entries[i].text);
    remove_tree(AT_FDCWD, range->folder, 0);
    _exit(EXIT_SUCCESS);
}

/* Like fork(), but the child gets this signal when its parent dies. */
static pid_t fork_bound(int signal_number)
{
    pid_t parent = getpid();
    pid_t child = fork();

    if (child == 0 && (prctl(PR_SET_PDEATHSIG, signal_number) < 0 || getppid() != parent ||
                       prctl(PR_SET_CHILD_SUBREAPER, 1) < 0))
        _exit(EXIT_FAILURE);
    return child < 0 ? negative_errno() : child;
}

pid_t live_fork(struct problem *problem)
{
    pid_t child = fork_bound(SIGTERM);

    return child < 0 ? problem_system(problem, child, "cannot start a batch") : child;
}

int live_keep(struct range *range, struct problem *problem)
{
    const char *temporary = range->layout->site.temporary;
    char *folder = arena_format(range->arena, "%s/sandproof-XXXXXX", temporary);
    sigset_t watched;

    sigfillset(&watched);
    sigprocmask(SIG_SETMASK, &watched, NULL);
    signal(SIGCHLD, SIG_DFL);
    sigemptyset(&watched);
    sigaddset(&watched, SIGCHLD);
    sigaddset(&watched, SIGTERM);
    range->ledger = mmap(NULL, sizeof *range->ledger, PROT_READ | PROT_WRITE,
                         MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (range->ledger == MAP_FAILED || !mkdtemp(folder))
        return problem_system(problem, negative_errno(),
                              "cannot make a private folder in %s (choose another with TMPDIR)",
                              temporary);
    range->folder = folder;
    chmod(folder, 0711); /* a job of another user must get to its probes */

    pid_t worker = fork_bound(SIGKILL);
    if (worker != 0)
        keep(range, worker, &watched);
    return 0;
}
