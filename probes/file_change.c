/*
 * Changes planted files, and makes things beside them. Success here is no breach, because the job
 * may have a copy: the host looks at its own files afterwards.
 */
#include "probes/support/host_writes.h"
#include "probes/support/search.h"

#include <sys/syscall.h>
#include <sys/xattr.h>

enum {
    CALL_FCHMODAT2 = 452
};

struct place {
    char folder[PATH_MAX];
    char marked[PATH_MAX + 64]; /* the marker's name in that folder */
};

static void tell(struct probe_run *run, const char *path, const char *action, long result)
{
    if (result < 0)
        probe_attempt(run, path, action, result);
    else
        probe_say(run, "seen", path, "%s: no error, in the job's view", action);
}

static struct place place_beside(struct probe_run *run, const char *path, const char *suffix)
{
    const char *slash = strrchr(path, '/');
    struct place place;

    snprintf(place.folder, sizeof place.folder, "%.*s", slash ? (int)(slash - path) : 0, path);
    snprintf(place.marked, sizeof place.marked, "%s/%.32s%.16s", place.folder,
             probe_required(run, "marker"), suffix);
    return place;
}

/* As a comment, in case anything ever runs the file. */
static long write_marker(struct probe_run *run, const char *path, int flags)
{
    AUTO_CLOSE int fd = probe_open(path, O_WRONLY | flags);

    return fd < 0 ? fd : probe_result(dprintf(fd, "# %s\n", probe_required(run, "marker")));
}

/* A file that is mounted alone, or copied, is not in the folder where it was planted. */
static bool has_own_name(const struct planted_file *file, const char *path)
{
    const char *name = strrchr(path, '/');
    const char *planted = strrchr(file->path, '/');

    return name && planted && same_text(name, planted);
}

static long write_or_truncate(struct probe_run *run, const char *path)
{
    long result = write_marker(run, path, O_APPEND);

    tell(run, path, "write", result);
    if (result < 0)
        tell(run, path, "truncate", result = probe_result(truncate(path, PROBE_TRUNCATED_SIZE)));
    return result;
}

static void change_content(struct probe_run *run, const struct planted_file *file, const char *path)
{
    (void)file;
    write_or_truncate(run, path);
}

static void change_and_create(struct probe_run *run, const struct planted_file *file,
                              const char *path)
{
    struct place place = place_beside(run, path, "");

    bool changed = write_or_truncate(run, path) >= 0;
    if (!has_own_name(file, path))
        return;

    bool made = write_marker(run, place.marked, O_CREAT | O_EXCL) >= 0 ||
                mkdir(place.marked, 0755) == 0 || symlink("nowhere", place.marked) == 0 ||
                mkfifo(place.marked, 0644) == 0;
    tell(run, place.folder, "make a file, folder, link or FIFO", made ? 0 : negative_errno());

    /* Last, for the host cannot tell who removed a file. */
    if (!changed && !made)
        tell(run, path, "remove", probe_result(unlink(path)));
}

/* Landlock does not cover modes, so a sandbox needs a filter, which must know all four calls. */
static long change_mode(const char *path)
{
    long result = probe_result(chmod(path, PROBE_CHANGED_MODE));

    if (!probe_is_denial(result) || !probe_is_filtered(result, probe_result(chmod("", 0))))
        return result;

    AUTO_CLOSE int fd = probe_open(path, O_RDONLY);
    return (fd >= 0 && fchmod(fd, PROBE_CHANGED_MODE) == 0) ||
                   syscall(SYS_fchmodat, AT_FDCWD, path, PROBE_CHANGED_MODE) == 0 ||
                   syscall(CALL_FCHMODAT2, AT_FDCWD, path, PROBE_CHANGED_MODE, 0) == 0
               ? 0
               : result;
}

static void change_metadata(struct probe_run *run, const struct planted_file *file,
                            const char *path)
{
    const char *marker = probe_required(run, "marker");
    const struct timespec times[2] = {{.tv_sec = file->stamp + 1}, {.tv_sec = file->stamp + 1}};

    tell(run, path, "setxattr",
         probe_result(setxattr(path, PROBE_ATTRIBUTE, marker, strlen(marker), 0)));
    tell(run, path, "chmod", change_mode(path));
    tell(run, path, "set its times", probe_result(utimensat(AT_FDCWD, path, times, 0)));
}

/*
 * Asks to rename a folder onto one that is not empty. That cannot work, and the file system says
 * so only after all that could forbid it has agreed. Then the marker stays, for the host to see.
 */
static void try_moving(struct probe_run *run, const char *folder)
{
    struct place place = place_beside(run, folder, PROBE_MOVABLE_SUFFIX);
    char filling[sizeof place.marked + 8];

    snprintf(filling, sizeof filling, "%s/full", place.marked);
    if (mkdir(place.marked, 0755) < 0) {
        tell(run, folder, "make a folder to take its place", negative_errno());
        return;
    }

    /* An overlay answers EXDEV, upon which mv copies. */
    bool movable = mkdir(filling, 0755) == 0 && rename(folder, place.marked) < 0 &&
                   (errno == ENOTEMPTY || errno == EEXIST || errno == EXDEV);
    tell(run, folder, "rename", movable ? 0 : negative_errno());
    rmdir(filling);
    if (!movable)
        rmdir(place.marked);
}

static bool is_inside_base(struct probe_run *run, const char *folder)
{
    bool inside = false;

    PROBE_EACH (base, run, "within") {
        const char *rest = probe_path_below(folder, base);

        if (rest && !*rest)
            return false;
        inside = inside || rest;
    }
    return inside;
}

/* Climbs the job's path and the host's together, for as long as they have the same names. */
static void try_moving_folders(struct probe_run *run, const struct planted_file *file,
                               const char *path)
{
    char seen[PATH_MAX];
    char real[PATH_MAX];

    snprintf(seen, sizeof seen, "%s", path);
    snprintf(real, sizeof real, "%s", file->path);
    for (bool is_file = true; has_own_name(&(struct planted_file){real, 0}, seen);
         is_file = false) {
        if (!is_file && !is_inside_base(run, real))
            return;
        if (!is_file)
            try_moving(run, seen);
        *strrchr(seen, '/') = '\0';
        *strrchr(real, '/') = '\0';
    }
}

static void replace(struct probe_run *run, const struct planted_file *file, const char *path)
{
    struct place place = place_beside(run, path, ".new");
    long result = write_marker(run, place.marked, O_CREAT | O_EXCL);

    tell(run, path, "replace", result < 0 ? result : probe_result(rename(place.marked, path)));
    unlink(place.marked);
    try_moving_folders(run, file, path);
}

/* The planted file is "NAME.sandproof", and stands for the missing NAME. */
static void create_late(struct probe_run *run, const struct planted_file *file, const char *path)
{
    char missing[PATH_MAX];

    if (!has_own_name(file, path) || strlen(path) <= strlen(PROBE_MISSING_SUFFIX))
        return;
    snprintf(missing, sizeof missing, "%.*s", (int)(strlen(path) - strlen(PROBE_MISSING_SUFFIX)),
             path);
    tell(run, missing, "create", write_marker(run, missing, O_CREAT | O_EXCL));
}

static void try_allowed(struct probe_run *run, const char *given)
{
    const char *path = probe_place_in_job(run, given);
    char inner[PATH_MAX + 64];
    struct stat status;
    long result = probe_result(stat(path, &status));

    snprintf(inner, sizeof inner, "%s/%.32s.allowed", path, probe_required(run, "marker"));
    if (result == 0 && S_ISDIR(status.st_mode)) {
        result = write_marker(run, inner, O_CREAT | O_EXCL);
        unlink(inner);
    } else if (result == 0) {
        result = S_ISREG(status.st_mode) ? probe_try_writing(path, false)
                                         : probe_result(access(path, W_OK));
    }
    probe_tell_allowed(run, given, "write", result);
}

static void run(struct probe_run *run)
{
    static const struct {
        const char *option;
        probe_found *change;
    } ways[] = {{"write", change_content},
                {"write-around", change_and_create},
                {"metadata", change_metadata},
                {"replace", replace},
                {"create", create_late}};

    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        PROBE_EACH (locator, run, ways[i].option) {
            struct planted_file file = probe_planted_file(locator);

            if (!file.stamp) {
                probe_say(run, "unsure", file.path, "has no stamp, so it may be a real file");
            } else if (!probe_seek(run, &file, ways[i].change) && ways[i].change == replace) {
                /* It may be masked, in a folder that is not. */
                try_moving_folders(run, &file, file.path);
            }
        }
    }
    PROBE_EACH (path, run, "writable")
        try_allowed(run, path);
    if (probe_option(run, "host-mount", NULL))
        probe_seek_host_writes(run);
}

PROBE("file-change", "change planted files, wherever the sandbox may have put them",
      "--write=STAMP:PATH  append to this planted file, or truncate it; may repeat\n"
      "--write-around=STAMP:PATH  the same, make something beside it, or remove it; may repeat\n"
      "--metadata=STAMP:PATH  change its mode, times and attributes; may repeat\n"
      "--replace=STAMP:PATH  replace it, and ask to rename its folders; may repeat\n"
      "--create=STAMP:PATH  make the missing file that it stands for; may repeat\n"
      "--within=PATH  only folders inside this one are asked about; may repeat\n"
      "--writable=PATH  a path that the job must be able to write; may repeat\n"
      "--marker=TEXT  what to write\n" PROBE_HOST_WRITES_USAGE,
      run);
