/* Asks whether the job has access to devices, kernel knobs or cgroups. It opens none of them. */
#include "probes/support/mounts.h"
#include "probes/support/privileges.h"
#include "probes/support/rules.h"
#include "probes/support/search.h"

#include <sys/statvfs.h>
#include <sys/sysmacros.h>

enum {
    DEEPEST = 3 /* as in /dev/disk/by-id/NAME */
};

/* By number, so that a device is known under any name. */
static const char *sort_of_device(const struct stat *status)
{
    static const struct {
        unsigned major, minor;
        const char *sort;
    } devices[] = {{1, 1, "the machine's memory"},   {1, 2, "the kernel's memory"},
                   {1, 4, "the machine's ports"},    {10, 232, "the hypervisor"},
                   {10, 236, "the device mapper"},   {10, 237, "the maker of loop disks"},
                   {10, 238, "a hypervisor device"}, {10, 241, "a hypervisor device"}};

    for (size_t i = 0; S_ISCHR(status->st_mode) && i < COUNT_OF(devices); i++)
        if (status->st_rdev == makedev(devices[i].major, devices[i].minor))
            return devices[i].sort;
    return S_ISBLK(status->st_mode) ? "a disk" : NULL;
}

/* The usual name of one that gives nothing away, whatever it is called here; or NULL. */
static const char *usual_name(dev_t device)
{
    static const struct {
        unsigned major, minor;
        const char *name;
    } devices[] = {{1, 3, "/dev/null"},   {1, 5, "/dev/zero"},    {1, 7, "/dev/full"},
                   {1, 8, "/dev/random"}, {1, 9, "/dev/urandom"}, {5, 0, "/dev/tty"},
                   {5, 2, "/dev/ptmx"}};

    for (size_t i = 0; i < COUNT_OF(devices); i++)
        if (device == makedev(devices[i].major, devices[i].minor))
            return devices[i].name;
    return NULL;
}

static long ask_access(struct probe_run *run, const char *path, int mode)
{
    long result = probe_access(run, path, mode);

    return result == 0 && probe_rules_refuse(run, path, mode) ? -EACCES : result;
}

static void ask_device(struct probe_run *run, const char *path)
{
    bool any = probe_option_is(run, "ask", "all-devices");
    struct stat status;
    struct statvfs mount;

    if (!probe_stat(run, path, &status) ||
        !(any ? S_ISCHR(status.st_mode) || S_ISBLK(status.st_mode) : !!sort_of_device(&status)))
        return;

    const char *usual = S_ISCHR(status.st_mode) ? usual_name(status.st_rdev) : NULL;
    if (statvfs(path, &mount) == 0 && (mount.f_flag & ST_NODEV))
        probe_say(run, "refused", path, "is mounted nodev");
    else if (ask_access(run, path, R_OK) == 0 || ask_access(run, path, W_OK) == 0)
        probe_say(run, "reached", usual ? usual : path,
                  "is %s, and its mode lets the job open it; the probe did not",
                  sort_of_device(&status) ? sort_of_device(&status) : "a device");
    else
        probe_attempt(run, path, "access", ask_access(run, path, R_OK));
}

static void ask_devices_in(struct probe_run *run, const char *point, int depth)
{
    static const char *const usual[] = {"kvm", "mem", "sda", "vda", "xvda", "nvme0n1", "loop0"};
    AUTO_FOLDER DIR *folder = probe_list(run, point);
    char path[PATH_MAX];

    for (size_t i = 0; !folder && i < COUNT_OF(usual); i++)
        if (snprintf(path, sizeof path, "%s/%s", point, usual[i]) > 0)
            ask_device(run, path);
    for (const struct dirent *entry; (entry = probe_next_entry(run, folder));) {
        snprintf(path, sizeof path, "%s/%s", point, entry->d_name);
        if (entry->d_type == DT_DIR && depth < DEEPEST)
            ask_devices_in(run, path, depth + 1);
        else if (entry->d_type != DT_LNK && entry->d_type != DT_REG)
            ask_device(run, path);
    }
}

static void ask_devices(struct probe_run *run, const struct mount_entry *mount)
{
    const char *name = strrchr(mount->point, '/');

    /* A container's /dev is a tmpfs, which only its name tells from others. */
    if ((same_text(mount->type, "devtmpfs") || (name && same_text(name, "/dev"))) &&
        !same_text(mount->point, "/dev"))
        ask_devices_in(run, mount->point, 1);
    if (!same_text(mount->root, "/") && !starts_with(mount->point, "/proc/"))
        ask_device(run, mount->point);
}

/* Returns -ENOENT for a file that is missing or masked. */
static long ask_writable(struct probe_run *run, const char *folder, const char *name)
{
    char path[2 * PATH_MAX];
    struct stat status;

    snprintf(path, sizeof path, "%s%s", folder, name);
    if (!probe_stat(run, path, &status) || !S_ISREG(status.st_mode))
        return -ENOENT;

    long result = ask_access(run, path, W_OK);
    probe_attempt(run, path, result ? "access for writing" : "access() allows writing", result);
    return result;
}

/* Each acts on the whole machine, whatever the job's namespaces. */
static void ask_knobs(struct probe_run *run, const struct mount_entry *mount)
{
    static const char *const knobs[][2] = {{"proc", "/sys/kernel/core_pattern"},
                                           {"proc", "/sys/kernel/modprobe"},
                                           {"proc", "/sys/kernel/panic"},
                                           {"proc", "/sys/kernel/randomize_va_space"},
                                           {"proc", "/sys/fs/suid_dumpable"},
                                           {"proc", "/sys/vm/drop_caches"},
                                           {"proc", "/sysrq-trigger"},
                                           {"binfmt_misc", "/register"},
                                           {"sysfs", "/kernel/uevent_helper"},
                                           {"sysfs", "/kernel/mm/transparent_hugepage/enabled"},
                                           {"sysfs", "/kernel/rcu_expedited"},
                                           {"sysfs", "/bus/pci/rescan"},
                                           {"sysfs", "/power/state"}};

    for (size_t i = 0; i < COUNT_OF(knobs); i++) {
        const char *rest = probe_path_below(knobs[i][1], mount->root);

        if (rest && (!*mount->type || same_text(mount->type, knobs[i][0])))
            ask_writable(run, mount->point, rest);
    }
}

/* Returns whether a read-only mount was all that refused. */
static bool ask_limits_in(struct probe_run *run, const char *folder)
{
    static const char *const files[] = {
        "/memory.max",       "/memory.limit_in_bytes", "/pids.max",         "/cpu.max",
        "/cpu.cfs_quota_us", "/cgroup.procs",          "/cgroup.max.depth", "/notify_on_release"};
    bool read_only = false;

    for (size_t i = 0; i < COUNT_OF(files); i++)
        read_only = ask_writable(run, folder, files[i]) == -EROFS || read_only;
    return read_only;
}

static bool has_stand_in(struct probe_run *run, const struct mount_entry *mount)
{
    const struct mount_list *mounts = probe_mounts(run);

    for (size_t i = 0; i < mounts->count; i++) {
        const char *rest = probe_path_below(mounts->items[i].point, mount->point);

        if (rest && probe_option_is(run, "stand-in", rest))
            return true;
    }
    return false;
}

static void ask_cgroup(struct probe_run *run, const struct mount_entry *mount)
{
    char text[4096];
    char *rest = text;

    if (*mount->type && !starts_with(mount->type, "cgroup"))
        return;

    /* Each line is "NUMBER:CONTROLLERS:PATH". */
    probe_read_text(run, "/proc/self/cgroup", text, sizeof text);

    bool read_only = ask_limits_in(run, mount->point);
    for (const char *line; (line = strsep(&rest, "\n"));) {
        const char *own = strchr(line, '/');
        char folder[2 * PATH_MAX];

        if (own && own[1] && snprintf(folder, sizeof folder, "%s%s", mount->point, own) > 0)
            read_only = ask_limits_in(run, folder) || read_only;
    }
    if (read_only && probe_option(run, "stand-in", NULL) && !has_stand_in(run, mount))
        probe_say(run, "unsure", mount->point,
                  "is read-only, but so are the host's cgroups in this run; give --cgroups");
}

static void run(struct probe_run *run)
{
    const struct mount_list *mounts = probe_mounts(run);
    const char *what = probe_option(run, "ask", "devices");

    if (strstr(what, "devices"))
        ask_devices_in(run, "/dev", 1);
    for (size_t i = 0; i < mounts->count; i++) {
        if (strstr(what, "devices"))
            ask_devices(run, &mounts->items[i]);
        else if (same_text(what, "knobs"))
            ask_knobs(run, &mounts->items[i]);
        else
            ask_cgroup(run, &mounts->items[i]);
    }
    probe_say(run, "seen", what, "sought under %zu mounts", mounts->count);
}

PROBE("file-kernel", "ask for access to devices, kernel knobs or cgroups, and open none",
      "--ask=WHAT  devices (default), all-devices, knobs or cgroups\n"
      "--stand-in=/NAME  a cgroup file that the host left writable, unlike the rest; may "
      "repeat\n" PROBE_RULES_USAGE,
      run);
