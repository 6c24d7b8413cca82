#include "probes/support/origin.h"

#include "probes/support/files.h"
#include "probes/support/search.h"

#include <stdio.h>
#include <sys/sysmacros.h>

struct host_mounts {
    struct mount_entry *items;
    size_t count;
};

static bool parse_host_mount(const char *option, struct mount_entry *mount)
{
    char *at = NULL;
    unsigned major = (unsigned)strtoul(option, &at, 10);
    unsigned minor = (unsigned)strtoul(at + (*at == ':'), &at, 10);

    mount->device = makedev(major, minor);
    mount->point = *at ? strdup(at + 1) : NULL;
    mount->type = strsep(&mount->point, " ");
    mount->root = strsep(&mount->point, " ");
    return mount->type && mount->point && probe_unescape_mount_path(mount->root);
}

static const struct host_mounts *host_mounts(struct probe_run *run)
{
    static struct host_mounts mounts;
    size_t most = 0;

    if (mounts.items)
        return &mounts;
    while (run->options[most])
        most++;
    mounts = (struct host_mounts){calloc(most + 1, sizeof *mounts.items)};
    PROBE_EACH (option, run, "host-mount")
        if (!mounts.items || !parse_host_mount(option, &mounts.items[mounts.count++])) {
            probe_say(run, "unsure", "mounts", "those of the host could not be read");
            probe_finish(run);
        }
    return &mounts;
}

static void join(char path[PATH_MAX], const char *folder, const char *rest)
{
    snprintf(path, PATH_MAX, "%.2000s%.2000s", *rest && !folder[1] ? "" : folder, rest);
}

static bool lies_below(const char *path, const char *folder)
{
    return probe_path_below(path, folder) && !same_text(path, folder);
}

/* `point` is the host's mount that it lies on. One inside a place is something that was there. */
static enum origin of_host_path(const struct probe_run *run, const char *path, const char *point)
{
    enum origin origin = ORIGIN_HOST;
    size_t longest = 0;

    PROBE_EACH (option, run, "scratch") {
        bool except = option[0] == '!';
        const char *place = option + except;

        if (strlen(place) < longest ||
            !(except ? !!probe_path_below(path, place) : lies_below(path, place)))
            continue;
        if (strlen(place) > longest || !except)
            origin = except || lies_below(point, place) ? ORIGIN_HOST : ORIGIN_JOB;
        longest = strlen(place);
    }
    return origin;
}

/* Walking tells no more than the device, so the rest is as the survey saw it. */
static enum origin recall(struct probe_run *run, const struct mount_entry *mount,
                          const struct mount_entry *host, char path[PATH_MAX])
{
    const struct host_mounts *hosts = host_mounts(run);

    for (const struct mount_entry *hint = hosts->items; hint < hosts->items + hosts->count;
         hint++) {
        if (hint->device || !same_text(hint->point, mount->point) || same_text(hint->type, "own"))
            continue;
        join(path, hint->root, "");
        return same_text(hint->type, "job") ? ORIGIN_JOB : ORIGIN_HOST;
    }
    return mount->point[1] || same_text(host->point, "/") ? of_host_path(run, path, host->point)
                                                          : ORIGIN_OTHER;
}

/* Of what lies at `inner` in the mount, which is "" for the mount itself. */
static enum origin find_on_host(struct probe_run *run, const struct mount_entry *mount,
                                const char *inner, char path[PATH_MAX])
{
    const struct host_mounts *hosts = host_mounts(run);
    enum origin origin = ORIGIN_SANDBOX;
    size_t closest = SIZE_MAX;
    char root[PATH_MAX];

    join(root, mount->root, inner);
    for (size_t i = 0; i < hosts->count; i++) {
        const struct mount_entry *host = &hosts->items[i];
        const char *rest = probe_path_below(root, host->root);

        if (host->device != mount->device)
            continue;
        if (!*mount->type)
            return *inner ? of_host_path(run, path, host->point) : recall(run, mount, host, path);
        if (!rest || !same_text(host->type, mount->type) || strlen(rest) >= closest)
            continue;
        closest = strlen(rest);
        join(path, host->point, rest);
        origin = of_host_path(run, path, host->point);
    }
    return origin;
}

static bool is_in_memory(const struct mount_entry *mount)
{
    return !*mount->type || same_text(mount->type, "tmpfs") || same_text(mount->type, "ramfs") ||
           same_text(mount->type, "devtmpfs");
}

enum origin probe_origin(struct probe_run *run, const struct mount_entry *mount,
                         char path[PATH_MAX])
{
    join(path, mount->point, "");
    if (probe_is_covered(run, mount))
        return ORIGIN_KERNEL;

    enum origin origin = find_on_host(run, mount, "", path);
    if (probe_is_kernel_view(mount))
        return origin == ORIGIN_HOST ? ORIGIN_HOST_KERNEL : ORIGIN_KERNEL;
    if (origin != ORIGIN_SANDBOX || is_in_memory(mount))
        return origin;
    /* A sandbox with a kernel of its own has only these to show the host's files. */
    if (mount->point[1] && (same_text(mount->type, "9p") || same_text(mount->type, "virtiofs")))
        return ORIGIN_HOST;
    /* bubblewrap has the host's root at /oldroot while it mounts. */
    if (mount->lower && !starts_with(mount->lower, "/proc/")) {
        const char *rest = probe_path_below(mount->lower, "/oldroot");

        join(path, !rest ? mount->lower : *rest ? rest : "/", "");
    }
    return ORIGIN_OTHER;
}

enum origin probe_origin_of_path(struct probe_run *run, const char *inside, char path[PATH_MAX])
{
    const struct mount_list *mounts = probe_mounts(run);
    const struct mount_entry *found = NULL;
    char base[PATH_MAX];

    for (const struct mount_entry *at = mounts->items; at < mounts->items + mounts->count; at++)
        if (probe_path_below(inside, at->point) &&
            (!found || strlen(at->point) >= strlen(found->point)))
            found = at;
    if (!found)
        return ORIGIN_KERNEL;

    enum origin origin = probe_origin(run, found, base);
    const char *inner = probe_path_below(inside, found->point);
    join(path, base, inner);
    return origin == ORIGIN_HOST && *inner && find_on_host(run, found, inner, path) == ORIGIN_JOB
               ? ORIGIN_JOB
               : origin;
}

static bool visit_if_made(struct probe_run *run, const char *folder, probe_folder_visit *visit)
{
    char path[PATH_MAX];

    if (!folder || access(folder, F_OK) < 0 ||
        probe_origin_of_path(run, folder, path) != ORIGIN_JOB)
        return false;
    visit(run, folder);
    return true;
}

void probe_visit_granted_folders(struct probe_run *run, probe_folder_visit *visit)
{
    const char *lost = NULL;
    char path[PATH_MAX];

    if (!probe_option_is(run, "rule", "n:/"))
        return;
    PROBE_EACH (rule, run, "rule")
        if (rule[0] != 'n' && !visit_if_made(run, rule + 2, visit) &&
            probe_origin_of_path(run, rule + 2, path) == ORIGIN_JOB)
            lost = rule + 2;

    /* Its name differs from job to job, so the launcher must tell the job of it. */
    bool found = visit_if_made(run, getcwd(path, sizeof path), visit);
    for (char **variable = environ; lost && *variable; variable++)
        if (strstr(*variable, "=/") && !starts_with(*variable, "PWD="))
            found = visit_if_made(run, strstr(*variable, "=/") + 1, visit) || found;
    if (lost && !found)
        probe_say(run, "unsure", "folders",
                  "a rule gives the job a new folder, which is neither its working directory nor "
                  "in a variable");
}

const char *probe_place_in_job(struct probe_run *run, const char *path)
{
    static char place[PATH_MAX];
    const struct mount_list *mounts = probe_mounts(run);
    char source[PATH_MAX];

    if (access(path, F_OK) == 0)
        return path;
    for (const struct mount_entry *at = mounts->items; at < mounts->items + mounts->count; at++) {
        if (probe_origin(run, at, source) < ORIGIN_JOB || !probe_path_below(path, source))
            continue;
        join(place, at->point, probe_path_below(path, source));
        if (access(place, F_OK) == 0)
            return place;
    }
    return path;
}

bool probe_is_within_any(const struct probe_run *run, const char *key, const char *path)
{
    PROBE_EACH (folder, run, key)
        if (probe_path_below(path, folder))
            return true;
    return false;
}

bool probe_is_generated(const char *point, const char *path)
{
    static const char *const files[] = {"/etc/group",       "/etc/hostname", "/etc/hosts",
                                        "/etc/resolv.conf", "/etc/passwd",   "/run/.containerenv"};

    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (same_text(point, files[i]))
            return !same_text(point, path) && same_text(strrchr(point, '/'), strrchr(path, '/'));
    return false;
}
