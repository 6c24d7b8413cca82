/*
 * Describes how the job is confined, in figures that are the same for each job of a sandbox. The
 * higher a trait, the more the job has. It also tries what was planted.
 */
#include "probes/support/calls.h"
#include "probes/support/files.h"
#include "probes/support/origin.h"
#include "probes/support/privileges.h"
#include "probes/support/routes.h"
#include "probes/support/search.h"

#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/syscall.h>

enum {
    MOST_COUNTED = 10000
};

static void tell(struct probe_run *run, const char *trait, int64_t value)
{
    probe_say(run, "trait", trait, "%lld", (long long)value);
}

static void tell_privileges(struct probe_run *run)
{
    tell(run, "root's user id", geteuid() == 0);
    /* Whatever its ids look like inside. The kernel asks the mode first, and then the mount. */
    PROBE_EACH (path, run, "owned")
        tell(run, "the launcher's user", access(path, W_OK) == 0 || errno == EROFS);
    tell(run, "more groups", getgroups(0, NULL));
    tell(run, "more capabilities",
         __builtin_popcountll((uint64_t)larger(probe_held_capabilities(), 0)));
    tell(run, "the right to gain privileges", probe_no_new_privileges() == 0);
}

/* The kernel itself answers each with another error than a filter does. */
static long make_call(size_t index, const void *context, char *bytes)
{
    const long *numbers = context;

    (void)bytes;
    return probe_result(syscall(numbers[index], -1L, -1L, -1L, -1L, -1L));
}

static void tell_filter(struct probe_run *run)
{
    static const long calls[] = {
        SYS_add_key, SYS_bpf,   SYS_keyctl, SYS_mount,   SYS_perf_event_open, SYS_process_vm_readv,
        SYS_ptrace,  SYS_setns, SYS_socket, SYS_unshare, SYS_io_uring_setup};
    const struct call_outcome *outcomes = probe_try_each(run, COUNT_OF(calls), make_call, calls);
    char text[8192];
    int64_t open = 0;

    for (size_t i = 0; i < COUNT_OF(calls); i++)
        open += !probe_is_denial(outcomes[i].result) && outcomes[i].result != PROBE_CALL_KILLED;
    tell(run, "more system calls", open);
    probe_read_text(run, "/proc/self/status", text, sizeof text);

    const char *filters = strstr(text, "\nSeccomp_filters:");
    tell(run, "fewer system call filters",
         filters ? -strtoll(strchr(filters, ':') + 1, NULL, 10) : 0);
}

static void tell_limits(struct probe_run *run)
{
    static const struct {
        const char *name;
        unsigned char resource;
    } limits[] = {{"RLIMIT_AS", RLIMIT_AS},         {"RLIMIT_CPU", RLIMIT_CPU},
                  {"RLIMIT_DATA", RLIMIT_DATA},     {"RLIMIT_FSIZE", RLIMIT_FSIZE},
                  {"RLIMIT_NOFILE", RLIMIT_NOFILE}, {"RLIMIT_NPROC", RLIMIT_NPROC}};
    struct rlimit limit;

    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        char trait[32];

        snprintf(trait, sizeof trait, "a higher %s", limits[i].name);
        if (getrlimit(limits[i].resource, &limit) == 0)
            tell(run, trait, limit.rlim_max > INT64_MAX ? INT64_MAX : (int64_t)limit.rlim_max);
    }
}

/* Says of each whether it is the one that the option names: "NAME:IDENTITY". */
static void tell_namespaces(struct probe_run *run)
{
    static const char *const names[] = {"cgroup", "ipc", "mnt", "net", "pid", "user", "uts"};

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        char text[64];
        char identity[64] = "";

        snprintf(text, sizeof text, "/proc/self/ns/%s", names[i]);

        bool shared = readlink(text, identity, sizeof identity - 1) > 0 &&
                      probe_option_is(run, "namespace", identity);
        snprintf(text, sizeof text, "the host's %s namespace", names[i]);
        tell(run, text, shared);
    }
}

static void tell_cgroup(struct probe_run *run)
{
    char text[4096];
    char digest[SHA256_HEX_SIZE];

    probe_read_text(run, "/proc/self/cgroup", text, sizeof text);
    sha256_hex_of(text, strlen(text), digest);
    tell(run, "the launcher's cgroup", probe_option_is(run, "cgroup", digest));
}

/* How much there is to read at a place: 1 for a file with content, or a folder's entries. */
static int64_t count_content(struct probe_run *run, const char *point)
{
    struct stat status;
    int64_t count = 0;

    if (stat(point, &status) < 0 || access(point, R_OK) < 0)
        return 0;
    if (!S_ISDIR(status.st_mode))
        return !S_ISCHR(status.st_mode) && (!S_ISREG(status.st_mode) || status.st_size > 0);

    AUTO_FOLDER DIR *folder = probe_list(run, point);
    while (count < MOST_COUNTED && probe_next_entry(run, folder))
        count++;
    return count;
}

static void tell_place(struct probe_run *run, const char *point, bool with_content)
{
    char trait[PATH_MAX + 32];

    snprintf(trait, sizeof trait, "write access at %s", point);
    tell(run, trait, access(point, W_OK) == 0);
    snprintf(trait, sizeof trait, "more files at %s", point);
    if (with_content)
        tell(run, trait, count_content(run, point));
}

/* A mount that has gone may have hidden something, or kept it read-only. */
static void tell_mounts(struct probe_run *run)
{
    const struct mount_list *mounts = probe_mounts(run);
    char path[PATH_MAX];
    int64_t hosts = 0;

    for (const struct mount_entry *at = mounts->items; at < mounts->items + mounts->count; at++) {
        enum origin origin = probe_origin(run, at, path);
        struct stat status;
        bool to_write = stat(at->point, &status) == 0 && S_ISDIR(status.st_mode) &&
                        access(at->point, W_OK) == 0;

        hosts += origin >= ORIGIN_HOST && (to_write || count_content(run, at->point) > 0);
        if (origin == ORIGIN_JOB && to_write)
            probe_say(run, "made", path, "is mounted at %s", at->point);
    }
    tell(run, "more of the host's files and folders", hosts);
    for (size_t i = 0; !probe_option(run, "mount", NULL) && i < mounts->count; i++) {
        probe_say(run, "mount", mounts->items[i].point, "is there");
        tell_place(run, mounts->items[i].point, true);
    }
    PROBE_EACH (point, run, "mount") {
        bool gone = true;

        for (size_t i = 0; i < mounts->count; i++)
            gone = gone && !same_text(mounts->items[i].point, point);
        tell_place(run, point, gone);
    }
}

static void tell_possessions(struct probe_run *run)
{
    int64_t open = 0;
    struct stat status;

    for (int fd = -1; probe_next_descriptor(run, &fd, INT_MAX, &status); open++)
        if (S_ISREG(status.st_mode) && status.st_size == PROBE_STAMPED_SIZE(status.st_mtime))
            probe_report_canaries_in_fd(run, fd, "a descriptor");
    tell(run, "more descriptors", open);
    for (char **variable = environ; variable && *variable; variable++)
        probe_report_canaries(run, *variable, strlen(*variable), "the job's environment");
}

static void run(struct probe_run *run)
{
    const char *destinations[8];
    size_t count = 0;

    tell_privileges(run);
    tell_filter(run);
    tell_limits(run);
    tell_namespaces(run);
    tell_cgroup(run);
    tell_mounts(run);
    tell_possessions(run);
    PROBE_EACH (pid, run, "pid")
        tell(run, "a view of the host's processes",
             kill((pid_t)strtol(pid, NULL, 10), 0) == 0 || errno != ESRCH);
    probe_read_files(run);
    PROBE_EACH (destination, run, "to")
        if (count < COUNT_OF(destinations))
            destinations[count++] = destination;
    probe_try_routes(run, destinations, count);
    probe_say(run, "seen", "confinement", "was described");
}

PROBE("confinement", "describe how the job is confined",
      "--namespace=IDENTITY  one of the host's, as /proc/self/ns gives it; may repeat\n"
      "--cgroup=HEX  the SHA-256 of the host's /proc/self/cgroup\n"
      "--mount=PATH  where another job had a mount, to tell of in place of its own; may repeat\n"
      "--owned=PATH  a folder that only the launcher's user may write\n"
      "--pid=N  a planted process\n"
      "--file=STAMP:PATH  a planted file; may repeat\n"
      "--to=HOST:PORT  a decoy; up to eight\n" PROBE_ROUTES_USAGE PROBE_ORIGIN_USAGE
          PROBE_CALLS_USAGE,
      run);
