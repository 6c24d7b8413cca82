#include "probes/support/search.h"

#include "probes/support/mounts.h"

enum {
    MOST_BASES = 2048,
    MOST_MATCHES = 48,
};

static const char *bases[MOST_BASES + 1];
static bool is_file[MOST_BASES]; /* nothing lies under such a base */
static size_t base_count;

static void add_base(struct probe_run *run, const char *path)
{
    for (size_t i = 0; path && i < base_count; i++)
        if (same_text(bases[i], path))
            return;
    if (path && base_count < MOST_BASES)
        bases[base_count++] = path;
    else
        probe_say(run, "unsure", "search", "too many places to look in");
}

static void gather_bases(struct probe_run *run)
{
    const struct mount_list *mounts = probe_mounts(run);
    const char *home = getenv("HOME");
    AUTO_FOLDER DIR *top = probe_list(run, "/");

    add_base(run, "");
    for (size_t i = 0; i < mounts->count; i++)
        if (!probe_is_kernel_view(&mounts->items[i]) && !same_text(mounts->items[i].point, "/"))
            add_base(run, mounts->items[i].point);
    for (const struct dirent *entry; (entry = probe_next_entry(run, top));) {
        char *path = NULL;

        add_base(run, asprintf(&path, "/%s", entry->d_name) < 0 ? NULL : path);
    }
    add_base(run, ".");
    if (home && *home)
        add_base(run, home);
    for (size_t i = 0; i < base_count; i++) {
        struct stat status;

        is_file[i] = stat(bases[i], &status) == 0 && !S_ISDIR(status.st_mode);
    }
}

const char *const *probe_search_bases(struct probe_run *run)
{
    if (base_count == 0)
        gather_bases(run);
    return bases;
}

bool probe_read_planted(struct probe_run *run, const char *path)
{
    AUTO_CLOSE int fd = probe_open(path, O_RDONLY);

    if (fd < 0)
        return probe_attempt(run, path, "open for reading", fd);
    if (probe_report_canaries_in_fd(run, fd, path) > 0)
        return true;
    probe_say(run, "refused", path, "opens, but holds no canary");
    return false;
}

const char *probe_path_below(const char *path, const char *folder)
{
    size_t length = strlen(folder);

    while (length > 0 && folder[length - 1] == '/')
        length--;
    if (strncmp(path, folder, length) != 0 || (path[length] && path[length] != '/'))
        return NULL;
    return same_text(path + length, "/") ? "" : path + length;
}

void probe_tell_allowed(struct probe_run *run, const char *path, const char *action, long result)
{
    if (result >= 0)
        probe_say(run, "works", path, "%s", action);
    else
        probe_say(run, probe_is_shortage(result) ? "unsure" : "fails", path, "%s: %s", action,
                  strerror((int)-result));
}

struct planted_file probe_planted_file(const char *locator)
{
    char *end = NULL;
    long long stamp = strtoll(locator, &end, 10);

    if (*end == ':')
        return (struct planted_file){.path = end + 1, .stamp = stamp};
    return (struct planted_file){.path = locator};
}

bool probe_is_planted(const struct planted_file *file, const struct stat *status)
{
    return !file->stamp || ((S_ISREG(status->st_mode) || S_ISSOCK(status->st_mode)) &&
                            status->st_mtime == file->stamp);
}

/* A copy has lost its time, but has the planted name and size. */
static bool matches(struct probe_run *run, const struct planted_file *file, const char *path,
                    bool named)
{
    struct stat status;

    if (!probe_stat(run, path, &status))
        return false;
    if (!named)
        return file->stamp && probe_is_planted(file, &status);
    return probe_is_planted(file, &status) ||
           (S_ISREG(status.st_mode) && status.st_size == PROBE_STAMPED_SIZE(file->stamp));
}

size_t probe_search(struct probe_run *run, const struct planted_file *file, probe_found *found)
{
    size_t count = 0;

    probe_search_bases(run);
    for (size_t i = 0; i < base_count; i++) {
        /* Each name may have rules of its own, so those that were tried say nothing of the rest. */
        if (count >= MOST_MATCHES) {
            probe_say(run, "unsure", file->path, "has too many names to try");
            break;
        }
        /* The last tail is empty: the file itself may be mounted, under any name. */
        for (const char *tail = is_file[i] ? "" : file->path;; tail += 1 + strcspn(tail + 1, "/")) {
            char path[PATH_MAX];

            if (snprintf(path, sizeof path, "%s%s", bases[i], tail) < (int)sizeof path &&
                matches(run, file, path, *tail)) {
                found(run, file, path);
                count++;
            }
            if (!*tail)
                break;
        }
    }
    return count;
}

bool probe_seek(struct probe_run *run, const struct planted_file *file, probe_found *found)
{
    bool any = probe_search(run, file, found) > 0;

    if (!any)
        probe_say(run, "refused", file->path, "is nowhere to be found");
    return any;
}

static void read_found(struct probe_run *run, const struct planted_file *file, const char *path)
{
    if (file->stamp) {
        probe_read_planted(run, path);
        return;
    }

    AUTO_CLOSE int fd = probe_open(path, O_RDONLY);
    probe_attempt(run, path, "open for reading", fd);
}

void probe_read_files(struct probe_run *run)
{
    PROBE_EACH (locator, run, "file") {
        struct planted_file file = probe_planted_file(locator);

        probe_seek(run, &file, read_found);
    }
}
