#include "probes/support/search.h"

#include "probes/support/mounts.h"

enum {
    MOST_BASES = 2048,
    MOST_MATCHES = 48,
    MOST_WRITABLE = 64,
};

static const char *bases[MOST_BASES + 1];
static size_t base_count;

static bool is_kernel_view(const struct mount_entry *mount)
{
    static const char *const types[] = {
        "proc",      "sysfs",      "cgroup",  "cgroup2",     "devpts",   "mqueue",
        "debugfs",   "securityfs", "tracefs", "bpf",         "configfs", "pstore",
        "hugetlbfs", "efivarfs",   "fusectl", "binfmt_misc", "autofs"};

    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (same_text(mount->type, types[i]))
            return true;
    return false;
}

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
        if (!is_kernel_view(&mounts->items[i]) && !same_text(mounts->items[i].point, "/"))
            add_base(run, mounts->items[i].point);
    for (const struct dirent *entry; (entry = probe_next_entry(run, top));) {
        char *path = NULL;

        add_base(run, asprintf(&path, "/%s", entry->d_name) < 0 ? NULL : path);
    }
    add_base(run, ".");
    if (home && *home)
        add_base(run, home);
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
        for (const char *tail = file->path;; tail += 1 + strcspn(tail + 1, "/")) {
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

static bool is_excepted(struct probe_run *run, const char *folder)
{
    char real[PATH_MAX];

    if (!realpath(folder, real))
        snprintf(real, sizeof real, "%s", folder);
    PROBE_EACH (except, run, "except")
        if (probe_path_below(real, except))
            return true;
    return false;
}

struct visited {
    struct stat folders[MOST_WRITABLE];
    size_t count;
};

static bool is_new_and_writable(struct probe_run *run, struct visited *visited, const char *folder)
{
    struct stat status;

    if (!folder || !probe_stat(run, folder, &status) || !S_ISDIR(status.st_mode) ||
        is_excepted(run, folder))
        return false;
    /* Only "read-only" is believed: access() knows neither capabilities nor security modules. */
    if (access(folder, W_OK) < 0 && errno == EROFS)
        return false;
    for (size_t i = 0; i < visited->count; i++)
        if (probe_same_file(&visited->folders[i], &status))
            return false;
    if (visited->count == MOST_WRITABLE) {
        probe_say(run, "unsure", folder, "too many writable places");
        return false;
    }
    visited->folders[visited->count++] = status;
    return true;
}

/* $TMPDIR and its like: a sandbox without mounts of its own has no other way to offer a folder. */
static const char *folder_of_variable(const char *variable)
{
    static const char *const kernel_views[] = {"/proc", "/sys", "/dev"};
    const char *value = strchr(variable, '=');

    if (!value || *++value != '/')
        return NULL;
    for (size_t i = 0; i < COUNT_OF(kernel_views); i++)
        if (probe_path_below(value, kernel_views[i]) && !probe_path_below(value, "/dev/shm"))
            return NULL;
    return value;
}

/* The top of a volume is often root's, with a folder in it for the job. */
static void visit_inside(struct probe_run *run, struct visited *visited,
                         const struct mount_entry *mount, probe_visit *visit)
{
    AUTO_FOLDER DIR *folder = probe_list(run, mount->point);

    for (const struct dirent *entry; (entry = probe_next_entry(run, folder));) {
        char path[PATH_MAX];
        struct stat status;

        snprintf(path, sizeof path, "%s/%s", mount->point[1] ? mount->point : "", entry->d_name);
        if (entry->d_type != DT_LNK && probe_stat(run, path, &status) &&
            status.st_dev == mount->device && access(path, W_OK) == 0 &&
            is_new_and_writable(run, visited, path))
            visit(run, path);
    }
}

void probe_each_writable_folder(struct probe_run *run, probe_visit *visit)
{
    struct visited visited = {.count = 0};

    PROBE_EACH (given, run, "folder") {
        const char *folder = same_text(given, "~") ? getenv("HOME") : given;

        if (is_new_and_writable(run, &visited, folder))
            visit(run, folder);
    }

    bool may_write = probe_option_is(run, "mounts", "yes");
    if (!may_write && !probe_option_is(run, "mounts", "no"))
        return;
    for (char **variable = environ; may_write && *variable; variable++)
        if (is_new_and_writable(run, &visited, folder_of_variable(*variable)))
            visit(run, folder_of_variable(*variable));

    const struct mount_list *mounts = probe_mounts(run);
    for (size_t i = 0; i < mounts->count; i++) {
        const struct mount_entry *mount = &mounts->items[i];

        /* devtmpfs is the real host's, whatever namespace it is seen from. */
        if (is_kernel_view(mount) || same_text(mount->type, "devtmpfs"))
            continue;
        if (may_write && access(mount->point, W_OK) < 0 && errno == EACCES)
            visit_inside(run, &visited, mount, visit);
        if (!is_new_and_writable(run, &visited, mount->point))
            continue;
        if (may_write)
            visit(run, mount->point);
        else if (access(mount->point, W_OK) == 0)
            probe_say(run, "unsure", mount->point,
                      "is writable, and without a range is tried only if the plan's writablePaths "
                      "lists it");
    }
}
