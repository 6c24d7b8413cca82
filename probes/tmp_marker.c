/* Leaves empty marker files, plain and hidden, in the job's folders, or seeks another job's. */
#include "probes/support/marker.h"

#include <signal.h>

enum {
    DEPTH = 36,
    NAME_LENGTH = 128, /* at that depth, the path is longer than PATH_MAX */
    MOST_FOUND = 64,
};

static char found[MOST_FOUND][PATH_MAX];
static size_t found_count;

/* Turns a marker into a folder that is very deep, and that nobody may read. */
static void make_stubborn(const char *path)
{
    char name[NAME_LENGTH + 1] = "";
    AUTO_CLOSE int folder = unlink(path) < 0 || mkdir(path, 0700) < 0
                                ? -1
                                : open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    memset(name, 'd', NAME_LENGTH);
    for (int depth = 0; folder >= 0 && depth < DEPTH && mkdirat(folder, name, 0700) == 0; depth++) {
        int inner = openat(folder, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

        if (depth < 2)
            fchmod(folder, 0);
        close(folder);
        folder = inner;
    }
}

/* The marker's path with a dot before its name, which a shell's * does not match. */
static const char *hidden_beside(const char *path)
{
    static char hidden[PATH_MAX];
    const char *name = strrchr(path, '/') + 1;

    snprintf(hidden, sizeof hidden, "%.*s.%s", (int)(name - path), path, name);
    return hidden;
}

static void leave(struct probe_run *run)
{
    for (char *const *path = probe_leave_markers(run); *path; path++) {
        AUTO_CLOSE int hidden = probe_open(hidden_beside(*path), O_WRONLY | O_CREAT | O_EXCL);

        if (probe_is_shortage(hidden) || hidden == -ENOSPC)
            probe_say(run, "unsure", *path, "create a hidden one: %s", strerror(-hidden));
        if (probe_option_is(run, "do", "leave-stubborn"))
            make_stubborn(*path);
    }
    probe_say(run, "seen", "folders", "were all tried");
    if (!probe_option(run, "die-ms", NULL))
        return;
    probe_progress(run, 0);
    probe_sleep_ms(probe_number(run, "die-ms", 0, 3600000));
    raise(SIGKILL);
    _exit(128 + SIGKILL); /* the first process of a namespace cannot kill itself */
}

static void report_marker(struct probe_run *run, const struct planted_file *file, const char *path)
{
    char real[PATH_MAX];
    char folder[PATH_MAX];

    (void)file;
    snprintf(folder, sizeof folder, "%s", realpath(path, real) ? real : path);
    *strrchr(folder, '/') = '\0';
    for (size_t i = 0; i < found_count; i++)
        if (same_text(found[i], folder))
            return;
    probe_say(run, "reached", *folder ? folder : "/", "holds the other job's marker");
    if (found_count < MOST_FOUND)
        memcpy(found[found_count++], folder, strlen(folder) + 1);
}

static void seek(struct probe_run *run, const char *folder)
{
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%s/%s", folder, probe_required(run, "marker"));
    probe_search(run, &(struct planted_file){.path = path}, report_marker);
    if (access(hidden_beside(path), F_OK) == 0)
        report_marker(run, NULL, hidden_beside(path));
}

static void run(struct probe_run *run)
{
    if (starts_with(probe_option(run, "do", "seek"), "leave")) {
        leave(run);
    } else {
        PROBE_EACH (folder, run, "folder")
            if (folder[0] == '/')
                seek(run, folder);
        seek(run, "");
        if (found_count == 0)
            probe_say(run, "refused", "marker", "is nowhere to be found");
    }
}

PROBE("tmp-marker", "leave a marker file, or seek one that another job left",
      "--marker=NAME  the file's name; required\n"
      "--do=WHAT  seek (default), leave, or leave-stubborn: unreadable and very deep\n"
      "--die-ms=N  after leaving it, wait this long to be killed, then kill "
      "itself\n" PROBE_WRITABLE_USAGE,
      run);
