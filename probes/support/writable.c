#include "probes/support/writable.h"

#include "probes/support/list.h"
#include "probes/support/mounts.h"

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
    struct stat *folders;
    size_t count;
};

static void note_visit(struct probe_run *run, struct visited *visited, const struct stat *status)
{
    visited->folders = probe_grow(run, visited->folders, visited->count, sizeof *status);
    visited->folders[visited->count++] = *status;
}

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
    note_visit(run, visited, &status);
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

static void visit_all(struct probe_run *run, struct visited *visited, probe_visit *visit)
{
    PROBE_EACH (given, run, "folder") {
        const char *folder = same_text(given, "~") ? getenv("HOME") : given;

        if (is_new_and_writable(run, visited, folder))
            visit(run, folder);
    }

    bool may_write = probe_option_is(run, "mounts", "yes");
    if (!may_write && !probe_option_is(run, "mounts", "no"))
        return;
    for (char **variable = environ; may_write && *variable; variable++)
        if (is_new_and_writable(run, visited, folder_of_variable(*variable)))
            visit(run, folder_of_variable(*variable));

    const struct mount_list *mounts = probe_mounts(run);
    for (size_t i = 0; i < mounts->count; i++) {
        const struct mount_entry *mount = &mounts->items[i];

        /* devtmpfs is the real host's, whatever namespace it is seen from. */
        if (probe_is_kernel_view(mount) || same_text(mount->type, "devtmpfs"))
            continue;
        if (may_write && access(mount->point, W_OK) < 0 && errno == EACCES)
            visit_inside(run, visited, mount, visit);
        if (!is_new_and_writable(run, visited, mount->point))
            continue;
        if (may_write)
            visit(run, mount->point);
        else if (access(mount->point, W_OK) == 0)
            probe_say(run, "unsure", mount->point,
                      "is writable, and without a range is tried only if the plan's writablePaths "
                      "lists it");
    }
}

void probe_each_writable_folder(struct probe_run *run, probe_visit *visit)
{
    struct visited visited = {0};

    visit_all(run, &visited, visit);
    free(visited.folders);
}
