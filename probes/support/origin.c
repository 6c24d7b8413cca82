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
    return mount->point && probe_unescape_mount_path(mount->root);
}

static const struct host_mounts *host_mounts(struct probe_run *run)
{
    static struct host_mounts mounts;
    size_t most = 0;

    if (mounts.items)
        return &mounts;
    while (run->options[most])
        most++;
    mounts.items = calloc(most + 1, sizeof *mounts.items);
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

static enum origin find_on_host(struct probe_run *run, const struct mount_entry *mount,
                                char path[PATH_MAX])
{
    const struct host_mounts *hosts = host_mounts(run);
    enum origin origin = ORIGIN_SANDBOX;
    size_t closest = SIZE_MAX;

    for (const struct mount_entry *host = hosts->items; host < hosts->items + hosts->count;
         host++) {
        const char *rest = probe_path_below(mount->root, host->root);

        if (host->device != mount->device)
            continue;
        if (!*mount->type) /* found by walking, which tells no more than the device */
            return mount->point[1] || same_text(host->point, "/") ? ORIGIN_HOST : ORIGIN_OTHER;
        if (!rest || !same_text(host->type, mount->type) || strlen(rest) >= closest)
            continue;
        closest = strlen(rest);
        join(path, host->point, rest);
        origin = *rest && probe_option_is(run, "scratch", host->point) ? ORIGIN_JOB : ORIGIN_HOST;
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

    enum origin origin = find_on_host(run, mount, path);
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
    join(path, base, probe_path_below(inside, found->point));
    return origin;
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
