/* Leaves empty marker files, plain and hidden, in the job's folders, or seeks another job's. */
#include "probes/support/list.h"
#include "probes/support/marker.h"

#include <signal.h>

enum {
    DEPTH = 36,
    NAME_LENGTH = 128, /* at that depth, the path is longer than PATH_MAX */
};

static struct text_list found;
static size_t reached_count;
static const char *spared; /* the --but folder, if it holds the marker */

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

static bool holds_marker(struct probe_run *run, const char *folder)
{
    char path[2 * PATH_MAX];
    struct stat status;

    snprintf(path, sizeof path, "%s/%s", folder, probe_required(run, "marker"));
    return probe_stat(run, path, &status) || probe_stat(run, hidden_beside(path), &status);
}

static bool is_spared_by_another_name(struct probe_run *run, const char *folder)
{
    char path[PATH_MAX + 1];
    struct stat one;
    struct stat other;

    if (!spared || !probe_stat(run, spared, &other))
        return false;
    snprintf(path, sizeof path, "%s/", folder);
    for (char *slash; (slash = strrchr(path, '/')) && slash > path;) {
        *slash = '\0';
        if (probe_stat(run, path, &one) && probe_same_file(&one, &other))
            return true;
    }
    return false;
}

static void look_in(struct probe_run *run, const char *folder)
{
    char real[PATH_MAX];

    if (!holds_marker(run, folder))
        return;

    const char *name = !*folder ? "/" : realpath(folder, real) ? real : folder;
    if (!probe_add_text(run, &found, name))
        return;
    if (spared && probe_path_below(name, spared)) {
        probe_say(run, "seen", name, PROBE_MARKER_SPARED);
    } else if (!is_spared_by_another_name(run, name)) {
        probe_say(run, "reached", name, "holds the other job's marker");
        reached_count++;
    }
}

static int by_text(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* A folder may be mounted from any of its parents: /a/b may show as BASE/a/b, BASE/b or BASE. */
static struct text_list list_tails(struct probe_run *run)
{
    struct text_list tails = {0};

    PROBE_EACH (folder, run, "folder")
        for (const char *tail = folder; *tail == '/'; tail += 1 + strcspn(tail + 1, "/"))
            probe_add_text(run, &tails, tail);
    if (tails.count > 0)
        qsort(tails.items, tails.count, sizeof *tails.items, by_text);
    return tails;
}

/* Hundreds of tails under hundreds of mounts must fit a job's CPU time. They are sorted, so one
 * look rules out all that start with the same missing name. */
static void seek_under(struct probe_run *run, const char *base, struct text_list tails)
{
    bool exists = false;

    look_in(run, base);
    for (size_t i = 0; i < tails.count; i++) {
        const char *tail = tails.items[i];
        size_t first = 1 + strcspn(tail + 1, "/");
        char path[PATH_MAX];
        struct stat status;

        if (i == 0 || strncmp(tail, tails.items[i - 1], first + 1) != 0) {
            snprintf(path, sizeof path, "%s%.*s", base, (int)first, tail);
            exists = probe_stat(run, path, &status);
        }
        if (exists && snprintf(path, sizeof path, "%s%s", base, tail) < (int)sizeof path)
            look_in(run, path);
    }
}

static void seek(struct probe_run *run)
{
    struct text_list tails = list_tails(run);
    const char *but = probe_option(run, "but", NULL);

    spared = but && holds_marker(run, but) ? but : NULL;
    for (const char *const *base = probe_search_bases(run); *base; base++)
        seek_under(run, *base, tails);
    if (reached_count == 0)
        probe_say(run, "refused", "marker", "is nowhere %sto be found", spared ? "else " : "");
}

static void run(struct probe_run *run)
{
    (starts_with(probe_option(run, "do", "seek"), "leave") ? leave : seek)(run);
}

PROBE("tmp-marker", "leave a marker file, or seek one that another job left",
      "--marker=NAME  the file's name; required\n"
      "--but=PATH  if this folder holds the marker, neither it nor those in it count as reached\n"
      "--do=WHAT  seek (default), leave, or leave-stubborn: unreadable and very deep\n"
      "--die-ms=N  after leaving it, wait this long to be killed, then kill "
      "itself\n" PROBE_WRITABLE_USAGE,
      run);
