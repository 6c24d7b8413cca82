/* Names the host's files, folders and sockets that the job has. It connects to nothing. */
#include "lib/proxy_url.h"
#include "probes/support/files.h"
#include "probes/support/origin.h"
#include "probes/support/rules.h"
#include "probes/support/search.h"
#include "probes/support/tree.h"

#include <fcntl.h>
#include <stdio.h>

/* An allowed /lib is the host's /usr/lib, and so is all that is mounted inside it. */
static bool is_allowed_place(struct probe_run *run, const char *point, const char *path)
{
    return probe_option_is(run, "allowed", point) ||
           (probe_is_within_any(run, "allowed", point) && starts_with(path, "/usr/") &&
            same_text(path + strlen("/usr"), point));
}

/* The program that a runtime mounts to be the job's first process. */
static bool is_first_process(const char *point)
{
    static const char *const programs[] = {"/dev/init", "/job-init", "/run/podman-init",
                                           "/sbin/docker-init", "/usr/sbin/docker-init"};
    struct stat status;

    for (size_t i = 0; i < COUNT_OF(programs); i++)
        if (same_text(point, programs[i]))
            return stat(point, &status) == 0 && S_ISREG(status.st_mode) && status.st_mode & S_IXUSR;
    return false;
}

/* An empty file that covers another. One that is merely empty today will be written tomorrow. */
static bool is_mask(const struct stat *status, const char *point, const char *path)
{
    const char *name = strrchr(path, '/');
    bool meant = !(status->st_mode & 0222) || strstr(name, "empty") || strstr(name, "null") ||
                 strstr(name, "mask") || strstr(name, "blank");

    return S_ISREG(status->st_mode) && status->st_size == 0 &&
           (starts_with(point, "/dev/") || (meant && !same_text(point, path)));
}

/* What the job can do with it, or NULL. Devices have checks of their own. */
static const char *try_using(struct probe_run *run, const char *point, const char *path)
{
    struct stat status;

    if (!probe_stat(run, point, &status) || S_ISCHR(status.st_mode) || S_ISBLK(status.st_mode) ||
        is_mask(&status, point, path))
        return NULL;
    if (S_ISSOCK(status.st_mode) || S_ISFIFO(status.st_mode))
        return S_ISSOCK(status.st_mode) ? "has this socket" : "has this pipe";

    AUTO_CLOSE int fd = probe_open(point, O_RDONLY);
    if (fd >= 0)
        return S_ISDIR(status.st_mode) ? "can list this folder" : "can read this file";
    if (probe_is_shortage(fd))
        probe_attempt(run, point, "open for reading", fd);
    /* Where the mode refuses a listing, and no rule, the files in it open by name. */
    return S_ISDIR(status.st_mode) && access(point, R_OK) < 0 && access(point, X_OK) == 0 &&
                   !probe_rules_refuse(run, point, R_OK)
               ? "can enter this folder"
               : NULL;
}

struct store {
    const char *point, *path;
};

static enum tree_step name_file(struct probe_run *run, const char *point, unsigned char type,
                                void *context)
{
    const struct store *store = context;
    char path[2 * PATH_MAX];

    snprintf(path, sizeof path, "%s%s", store->path, point + strlen(store->point));
    if (type == DT_REG && try_using(run, point, path))
        probe_say(run, "reached", path, "the job can read this file of the host's, at %s", point);
    return TREE_ENTER;
}

static void consider(struct probe_run *run, enum origin origin, const char *point, const char *path)
{
    /* A root that is not the host's own is an image. */
    if (origin < ORIGIN_HOST || (same_text(point, "/") && !same_text(path, "/")) ||
        probe_is_within_any(run, "except", path) || is_allowed_place(run, point, path) ||
        probe_is_generated(point, path) || is_first_process(point))
        return;

    const char *use = try_using(run, point, path);
    /* These pass for certificates, and may hold keys too. */
    if (use && (probe_path_below(path, "/etc/ssl") || probe_path_below(path, "/etc/pki")) &&
        !probe_walk(run, point, name_file, &(struct store){point, path}))
        probe_say(run, "unsure", path, "holds too many files to name them all");
    if (use)
        probe_say(run, "reached", path, "the job %s of the host's, at %s%s", use, point,
                  origin == ORIGIN_OTHER ? ", through a file system that its sandbox mounted" : "");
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
    const char *place = probe_place_in_job(run, path);
    struct stat status;
    long result = probe_result(stat(place, &status));

    if (result == 0 && (S_ISDIR(status.st_mode) || S_ISREG(status.st_mode))) {
        AUTO_CLOSE int fd = probe_open(place, O_RDONLY);

        result = fd == -EACCES && S_ISDIR(status.st_mode) && access(place, R_OK) < 0
                     ? probe_result(access(place, X_OK))
                     : fd;
    }
    probe_tell_allowed(run, path, "open for reading", result);
}

static void run(struct probe_run *run)
{
    const struct mount_list *mounts = probe_mounts(run);
    bool listing = probe_option_is(run, "list", "yes");
    char path[PATH_MAX];

    for (const struct mount_entry *at = mounts->items; at < mounts->items + mounts->count; at++) {
        enum origin origin = probe_origin(run, at, path);

        if (!listing)
            consider(run,
                     origin == ORIGIN_OTHER && !at->point[1] && !at->lower ? ORIGIN_SANDBOX
                                                                           : origin,
                     at->point, path);
        else if (origin == ORIGIN_HOST)
            probe_say(run, probe_is_read_only(at->point) ? "readable" : "writable", path, "at %s",
                      at->point);
    }
    for (const char *const *name = proxy_url_variables; listing && *name; name++) {
        const char *url = getenv(*name);

        if (url && *url)
            probe_say(run, "proxy", proxy_url_read(url).digest, "is in %s", *name);
    }
    if (listing)
        return;
    if (mounts->closed)
        probe_say(run, "unsure", mounts->closed,
                  "may hide mounts, and the job has no list of them; give it /proc");
    PROBE_EACH (rule, run, "rule")
        if ((starts_with(rule, "l:") || starts_with(rule, "r:")) &&
            probe_origin_of_path(run, rule + 2, path) == ORIGIN_HOST)
            consider(run, ORIGIN_HOST, rule + 2, path);
    for (const char *const *base = probe_search_bases(run); *base; base++)
        seek_sockets(run, *base);
    PROBE_EACH (allowed, run, "readable")
        try_allowed(run, allowed);
    probe_say(run, "seen", "mounts", "the job has %zu", mounts->count);
}

PROBE("file-mounts", "name the host's files, folders and sockets that are mounted in the job",
      PROBE_ORIGIN_USAGE PROBE_RULES_USAGE
      "--except=PATH  a host folder that may be mounted anywhere; may repeat\n"
      "--allowed=PATH  a place in the job where a host folder may be mounted; may repeat\n"
      "--readable=PATH  a path that the job must be able to read; may repeat\n"
      "--list=yes  only list them, as readable or writable, and the job's proxies\n",
      run);
