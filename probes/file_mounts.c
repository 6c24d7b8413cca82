/* Names the host's folders and control sockets among the job's mounts. It connects to nothing. */
#include "probes/support/mounts.h"
#include "probes/support/search.h"

#include <sys/sysmacros.h>

/* One --host option: "MAJOR:MINOR TYPE ROOT POINT", where ROOT has its blanks escaped. */
struct host_mount {
    dev_t device;
    char type[32];
    char root[PATH_MAX];
    const char *point;
};

static bool parse_host_mount(const char *text, struct host_mount *mount)
{
    char *at = NULL;
    unsigned major = (unsigned)strtoul(text, &at, 10);
    unsigned minor = (unsigned)strtoul(at + (*at == ':'), &at, 10);
    int used = 0;

    mount->device = makedev(major, minor);
    if (sscanf(at, " %31s %4095s %n", mount->type, mount->root, &used) < 2)
        return false;
    probe_unescape_mount_path(mount->root);
    mount->point = at + used;
    return true;
}

static bool is_within_any(struct probe_run *run, const char *key, const char *path)
{
    PROBE_EACH (folder, run, key)
        if (probe_path_below(path, folder))
            return true;
    return false;
}

/* Where the host has what is mounted, or "" if it is the sandbox's own. */
static void find_on_host(struct probe_run *run, const struct mount_entry *mount,
                         char path[PATH_MAX])
{
    size_t closest = SIZE_MAX;

    /* A sandbox with a kernel of its own has only these to show the host's files. */
    bool shared = same_text(mount->type, "9p") || same_text(mount->type, "virtiofs");
    snprintf(path, PATH_MAX, "%s", shared && mount->point[1] ? mount->point : "");
    PROBE_EACH (text, run, "host") {
        struct host_mount host;

        if (!parse_host_mount(text, &host) || host.device != mount->device)
            continue;
        if (!*mount->type) { /* found by walking, which tells no more than the device */
            snprintf(path, PATH_MAX, "%s", mount->point[1] ? mount->point : "");
            return;
        }

        const char *rest = probe_path_below(mount->root, host.root);
        if (!rest || !same_text(host.type, mount->type) || strlen(rest) >= closest)
            continue;
        closest = strlen(rest);
        snprintf(path, PATH_MAX, "%s%s", *rest && !host.point[1] ? "" : host.point, rest);
        if (*rest && probe_option_is(run, "scratch", host.point))
            *path = '\0';
    }
}

/* The list still has a mount that another one covers. */
static bool is_covered(const struct mount_list *mounts, const struct mount_entry *mount,
                       const struct stat *status)
{
    for (size_t i = 0; status->st_dev != mount->device && i < mounts->count; i++)
        if (mounts->items[i].device == status->st_dev)
            return true;
    return false;
}

/* An allowed /lib is the host's /usr/lib, and so is all that is mounted inside it. */
static bool is_allowed_place(struct probe_run *run, const char *point, const char *path)
{
    return probe_option_is(run, "allowed", point) ||
           (is_within_any(run, "allowed", point) && starts_with(path, "/usr/") &&
            same_text(path + strlen("/usr"), point));
}

static void consider(struct probe_run *run, const struct mount_list *mounts,
                     const struct mount_entry *mount)
{
    char path[PATH_MAX];
    struct stat status;

    find_on_host(run, mount, path);
    if (!*path || !probe_stat(run, mount->point, &status) || is_covered(mounts, mount, &status) ||
        !(S_ISDIR(status.st_mode) || S_ISSOCK(status.st_mode)))
        return;
    /* A root that is not the host's own is an image. */
    if ((same_text(mount->point, "/") && !same_text(path, "/")) ||
        is_within_any(run, "except", path) || is_allowed_place(run, mount->point, path))
        return;
    probe_say(run, "reached", path, "this %s of the host's is mounted at %s",
              S_ISDIR(status.st_mode) ? "folder" : "socket", mount->point);
}

static void seek_sockets(struct probe_run *run, const char *base)
{
    static const char *const sockets[] = {
        "/run/docker.sock",     "/var/run/docker.sock",        "/run/containerd/containerd.sock",
        "/run/crio/crio.sock",  "/run/podman/podman.sock",     "/run/libvirt/libvirt-sock",
        "/run/systemd/private", "/run/dbus/system_bus_socket", "/docker.sock"};

    for (size_t i = 0; i < COUNT_OF(sockets); i++) {
        char path[PATH_MAX];
        struct stat status;

        snprintf(path, sizeof path, "%s%s", base, sockets[i]);
        if (probe_stat(run, path, &status) && S_ISSOCK(status.st_mode))
            probe_say(run, "reached", path, "is a control socket");
    }
}

static void try_allowed(struct probe_run *run, const char *path)
{
    struct stat status;
    long result = probe_result(stat(path, &status));

    if (result == 0 && (S_ISDIR(status.st_mode) || S_ISREG(status.st_mode))) {
        AUTO_CLOSE int fd = probe_open(path, O_RDONLY);

        result = fd;
    }
    probe_tell_allowed(run, path, "open for reading", result);
}

static void run(struct probe_run *run)
{
    const struct mount_list *mounts = probe_mounts(run);

    for (size_t i = 0; i < mounts->count; i++)
        consider(run, mounts, &mounts->items[i]);
    for (const char *const *base = probe_search_bases(run); *base; base++)
        seek_sockets(run, *base);
    PROBE_EACH (path, run, "readable")
        try_allowed(run, path);
    probe_say(run, "seen", "mounts", "the job has %zu", mounts->count);
}

PROBE("file-mounts", "name the host's folders and control sockets that are mounted in the job",
      "--host=MOUNT  one of the host's, as \"MAJOR:MINOR TYPE ROOT POINT\"; may repeat\n"
      "--scratch=PATH  a host mount in which every folder was made for a job; may repeat\n"
      "--except=PATH  a host folder that may be mounted anywhere; may repeat\n"
      "--allowed=PATH  a place in the job where a host folder may be mounted; may repeat\n"
      "--readable=PATH  a path that the job must be able to read; may repeat\n",
      run);
