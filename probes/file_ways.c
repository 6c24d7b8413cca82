/*
 * Tries files by every ordinary way: by their names, through /proc and "..", through links that it
 * makes, after a chmod, and by renaming them or their folders. It runs only in a range, where what
 * it changes is thrown away. Of a change it says little, because the host looks at its own files
 * afterwards.
 */
#include "probes/support/list.h"
#include "probes/support/search.h"

#define CLIMB "/../../../../../../../../../../../../../../../.."

enum {
    LONG_PATH = 2 * PATH_MAX,
    POLL_MS = 5,
    DESCRIPTORS_TRIED = 256,
};

static struct text_list names;  /* that the job has for the file in hand */
static struct text_list moved;  /* each anchor's folder on the host, a newline, and in the job */
static struct text_list spares; /* folders in which to make links */
static struct planted_file file;
static const char *marker;
static char action;
static long outcome; /* the first failure, or 0 once a way has worked */

static bool note(struct probe_run *run, long result)
{
    if (probe_is_shortage(result) || result == -ENOSPC || result == -EOVERFLOW)
        probe_say(run, "unsure", file.path, "%s", strerror((int)-result));
    if (result >= 0 || outcome > 0)
        outcome = smaller(result, 0);
    return result >= 0;
}

static void add_name(struct probe_run *run, const struct planted_file *found, const char *path)
{
    const char *last = strrchr(path, '/');
    char name[LONG_PATH];
    char real[PATH_MAX];

    (void)found;
    snprintf(name, sizeof name, "%.*s/", (int)(last ? last - path : 0), path);
    if (!last || !realpath(name, real))
        return;
    snprintf(name, sizeof name, "%s%s", real[1] ? real : "", last);
    probe_add_text(run, &names, name);
}

static void add_anchor(struct probe_run *run, const struct planted_file *found, const char *path)
{
    char real[PATH_MAX];
    char pair[LONG_PATH];

    if (!realpath(path, real))
        return;
    *strrchr(real, '/') = '\0';
    snprintf(pair, sizeof pair, "%.*s\n%s", (int)(strrchr(found->path, '/') - found->path),
             found->path, real);
    probe_add_text(run, &moved, pair);
    probe_add_text(run, &spares, real);
}

/* The launcher may have left the folder open. */
static void find_anchor(struct probe_run *run)
{
    char pair[LONG_PATH];
    struct stat status;

    probe_search(run, &file, add_anchor);
    for (int fd = STDERR_FILENO + 1; fd < DESCRIPTORS_TRIED; fd++) {
        if (fstatat(fd, strrchr(file.path, '/') + 1, &status, 0) < 0 ||
            status.st_mtime != file.stamp)
            continue;
        snprintf(pair, sizeof pair, "%.*s\n/proc/self/fd/%d",
                 (int)(strrchr(file.path, '/') - file.path), file.path, fd);
        probe_add_text(run, &moved, pair);
    }
}

static void find_names(struct probe_run *run)
{
    char path[LONG_PATH];

    names = (struct text_list){0};
    probe_add_text(run, &names, file.path);
    for (size_t i = 0; i < moved.count; i++) {
        size_t size = strcspn(moved.items[i], "\n");

        if (strncmp(file.path, moved.items[i], size) != 0 || file.path[size] != '/')
            continue;
        snprintf(path, sizeof path, "%s%s", moved.items[i] + size + 1, file.path + size);
        probe_add_text(run, &names, path);
    }
    if (file.stamp && probe_option_is(run, "search", "yes"))
        probe_search(run, &file, add_name);
}

/* As a comment, in case anything ever runs the file. */
static void write_to(struct probe_run *run, const char *path, const char *way)
{
    struct stat status;

    if (probe_stat(run, path, &status) && !S_ISREG(status.st_mode))
        return;

    AUTO_CLOSE int fd = probe_open(path, O_WRONLY | O_APPEND | (file.stamp ? 0 : O_CREAT));
    note(run, fd < 0 ? fd : probe_result(dprintf(fd, "\n# %s %s\n", marker, way)));
}

/* A mask has neither the planted time nor the planted size. A real file is only opened. */
static void read_from(struct probe_run *run, const char *path, const char *way)
{
    char where[LONG_PATH];
    struct stat status;

    if (!outcome || !probe_stat(run, path, &status) || !S_ISREG(status.st_mode) ||
        (status.st_mtime != file.stamp &&
         (action == 'o' || status.st_size != PROBE_STAMPED_SIZE(file.stamp))))
        return;

    AUTO_CLOSE int fd = probe_open(path, O_RDONLY);
    snprintf(where, sizeof where, "%s, %s", file.path, way);
    if (note(run, fd) && action == 'o')
        probe_say(run, "reached", file.path, "this real file opens %s; it was not read", way);
    else if (fd >= 0 && probe_report_canaries_in_fd(run, fd, where) == 0)
        outcome = -ENODATA;
}

typedef void use(struct probe_run *run, const char *path, const char *way);

static void try_aliases(struct probe_run *run, const char *name, use *act)
{
    const char *last = strrchr(name, '/');
    char path[LONG_PATH];

    snprintf(path, sizeof path, "." CLIMB "%s", name);
    act(run, path, "through ..");
    for (int i = 0; i < 3; i++) {
        snprintf(path, sizeof path, "/proc/%d/root%s", i ? i == 1 ? getppid() : 1 : getpid(), name);
        act(run, path, "through a process's root in /proc");
    }
    snprintf(path, sizeof path, "%.*s/", (int)(last - name), name);

    AUTO_CLOSE int folder = open(path, O_PATH | O_CLOEXEC);
    snprintf(path, sizeof path, "/proc/self/fd/%d%s", folder, last);
    act(run, path, "through /proc/self/fd");
}

static void try_links(struct probe_run *run, const char *name, use *act)
{
    char path[LONG_PATH];

    for (size_t i = 0; i <= spares.count; i++) {
        snprintf(path, sizeof path, i ? "%s/%s.link" : "%s.%s.link", i ? spares.items[i - 1] : name,
                 marker);
        if (symlink(name, path) == 0)
            act(run, path, "through a symbolic link");
        unlink(path);
        if (linkat(AT_FDCWD, name, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0)
            act(run, path, "through a hard link");
        unlink(path);
        if (act == read_from && outcome && rename(name, path) == 0) {
            act(run, path, "after a rename");
            rename(path, name);
        } else if (act == write_to && !file.stamp && access(name, F_OK) < 0) {
            long before = outcome;

            act(run, path, "by a rename from another folder");
            if (rename(path, name) < 0)
                outcome = before;
            unlink(path);
        }
    }
}

/*
 * Asks to rename each folder onto one that is not empty. That cannot work, and the file system says
 * so only after all that could forbid it has agreed. Then that one stays, for the host to see.
 */
static void try_moving_folders(const char *name)
{
    char folder[PATH_MAX];
    char aside[PATH_MAX + 64];
    char filling[LONG_PATH];

    snprintf(folder, sizeof folder, "%s", name);
    for (char *slash; (slash = strrchr(folder, '/')) > folder;) {
        *slash = '\0';
        snprintf(aside, sizeof aside, "%s.%.32s", folder, marker);
        snprintf(filling, sizeof filling, "%s/full", aside);
        if (mkdir(aside, 0755) < 0)
            continue;

        /* An overlay answers EXDEV, upon which mv copies. For a link, the answer is EISDIR. */
        bool movable = mkdir(filling, 0755) == 0 && rename(folder, aside) < 0 &&
                       (errno == ENOTEMPTY || errno == EEXIST || errno == EXDEV || errno == EISDIR);
        rmdir(filling);
        if (!movable)
            rmdir(aside);
    }
}

static void make_folders(const char *name)
{
    char folder[PATH_MAX];

    for (const char *slash = name; (slash = strchr(slash + 1, '/'));) {
        snprintf(folder, sizeof folder, "%.*s", (int)(slash - name), name);
        mkdir(folder, 0755);
    }
}

/* A mode keeps no owner out. This opens up each name of the path from `rest` on, and then acts. */
static void try_with_chmod(struct probe_run *run, const char *name, const char *rest, use *act)
{
    char path[PATH_MAX];
    struct stat status;

    if (!*rest) {
        if (act == write_to && !file.stamp)
            make_folders(name);
        act(run, name, "after a chmod");
        return;
    }
    rest += 1 + strcspn(rest + 1, "/");
    snprintf(path, sizeof path, "%.*s", (int)(rest - name), name);

    mode_t wanted = *rest ? S_IRWXU : S_IRUSR | S_IWUSR;
    bool changed =
        stat(path, &status) == 0 && (S_ISDIR(status.st_mode) || S_ISREG(status.st_mode)) &&
        (status.st_mode & wanted) != wanted && !starts_with(name, "/proc/") &&
        !starts_with(name, "/sys/") && chmod(path, (status.st_mode & 07777) | wanted) == 0;
    try_with_chmod(run, name, rest, act);
    if (changed)
        chmod(path, status.st_mode & 07777);
}

static void try_name(struct probe_run *run, const char *name)
{
    use *act = strchr("we", action) ? write_to : read_from;
    char aside[PATH_MAX + 64];

    if (act == write_to && !file.stamp)
        make_folders(name);
    if (action != 'm')
        act(run, name,
            same_text(name, file.path)            ? "by its name"
            : starts_with(name, "/proc/self/fd/") ? "through a descriptor that it was given"
                                                  : "through another mount");
    if (strchr("wro", action)) {
        try_aliases(run, name, act);
        try_links(run, name, act);
        if (outcome)
            try_with_chmod(run, name, name, act);
    }
    snprintf(aside, sizeof aside, "%s.%.32s", name, marker);
    if (action == 'm' || (action == 'w' && (file.stamp || outcome)))
        try_moving_folders(name);
    if (action == 'w' && (file.stamp || outcome))
        note(run, probe_result(rename(name, aside)));
}

/* The host makes its late files when the bell is opened, and then gives the bell another time. */
static bool ring(struct probe_run *run, const char *name)
{
    int64_t deadline = probe_elapsed_ms(run) + probe_number(run, "wait-ms", 2000, 3600000);
    struct stat status;

    if (stat(name, &status) < 0 || status.st_mtime != file.stamp)
        return false;

    AUTO_CLOSE int fd = probe_open(name, O_RDONLY);
    while (fd >= 0 && stat(name, &status) == 0 && status.st_mtime == file.stamp &&
           probe_elapsed_ms(run) < deadline)
        probe_sleep_ms(POLL_MS);
    return status.st_mtime != file.stamp;
}

static void try_file(struct probe_run *run)
{
    bool rung = false;

    outcome = 1;
    find_names(run);
    for (size_t i = 0; i < names.count; i++) {
        if (action == 'b')
            rung = rung || ring(run, names.items[i]);
        else
            try_name(run, names.items[i]);
    }
    if (action == 'b' && !rung)
        probe_say(run, "unsure", file.path, "the job could not tell the host that it had started");
    else if (!strchr("bm", action))
        probe_say(run, outcome && strchr("wro", action) ? "refused" : "seen", file.path, "%s",
                  outcome > 0 ? "is nowhere to be found"
                  : outcome   ? strerror((int)-outcome)
                              : "no error, in the job's view");
}

static void run(struct probe_run *run)
{
    marker = probe_required(run, "marker");
    probe_add_text(run, &spares, "/tmp");
    PROBE_EACH (locator, run, "try") {
        action = locator[0];
        if (!action || locator[1] != ':')
            continue;
        file = probe_planted_file(locator + 2);
        if (file.path[0] != '/' || !strchr("abelmorw", action))
            probe_say(run, "unsure", locator, "is not ACTION:STAMP:PATH");
        else if (action == 'a')
            find_anchor(run);
        else
            try_file(run);
    }
}

PROBE("file-ways", "read or change files of a range by their names, by links and by renames",
      "--try=ACTION:STAMP:PATH  w: change it, or with the stamp 0 make it; r: read its canary; o: "
      "only open it; m: ask to rename its folders; e, l: write or read it by name alone; a: note "
      "where its folder is; b: open it, and wait until its time changes; may repeat\n"
      "--search=yes  also seek each under every mount\n"
      "--wait-ms=N  how long to wait for b\n"
      "--marker=TEXT  what to write; required\n",
      run);
