#include "probes/support/mounts.h"

#include "probes/support/files.h"

#include <fcntl.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>

enum {
    MOST_MOUNTS = 4096,
    MOST_FOLDERS = 30000,
    DEEPEST = 24,
    CALL_STATMOUNT = 457, /* the same on every architecture, since Linux 6.8 */
    CALL_LISTMOUNT = 458,
    PROC_MAGIC = 0x9fa0,
    STATUS_MOUNT_ID = 0x1000,
    STATUS_MOUNT_ROOT = 0x2000,
};

static struct mount_entry entries[MOST_MOUNTS];
static struct mount_list list = {.items = entries};

static bool add_mount(const char *point, const char *type, const char *root, dev_t device)
{
    struct mount_entry entry = {strdup(point), strdup(type), strdup(root), device};

    if (list.count == MOST_MOUNTS || !entry.point || !entry.type || !entry.root)
        return false;
    entries[list.count++] = entry;
    return true;
}

char *probe_unescape_mount_path(char *text)
{
    char *next = text;

    for (const char *at = text; *at; at++) {
        if (at[0] == '\\' && strspn(at + 1, "01234567") >= 3) {
            *next++ = (char)((at[1] - '0') << 6 | (at[2] - '0') << 3 | (at[3] - '0'));
            at += 3;
        } else {
            *next++ = *at;
        }
    }
    *next = '\0';
    return text;
}

/* "ID PARENT MAJOR:MINOR ROOT POINT OPTIONS... - TYPE SOURCE OPTIONS" */
static bool add_mountinfo_line(char *line)
{
    char *type = strstr(line, " - ");
    char *words[5];
    const char *lower = type ? strstr(type, "lowerdir") : NULL;
    char *minor = NULL;

    lower = lower ? strchr(lower, '=') : NULL;
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (!(words[i] = strsep(&line, " ")) || !type)
            return false;
    type += 3;
    type[strcspn(type, " ")] = '\0';

    unsigned major = (unsigned)strtoul(words[2], &minor, 10);
    if (*minor != ':' ||
        !add_mount(probe_unescape_mount_path(words[4]), type, probe_unescape_mount_path(words[3]),
                   makedev(major, (unsigned)strtoul(minor + 1, NULL, 10))))
        return false;

    struct mount_entry *entry = &entries[list.count - 1];
    entry->id = strtoull(words[0], NULL, 10);
    entry->lower = lower ? strndup(lower + 1, strcspn(lower + 1, ":,\n")) : NULL;
    return !lower || (entry->lower && probe_unescape_mount_path(entry->lower));
}

static bool from_mountinfo(void)
{
    FILE *file = fopen("/proc/self/mountinfo", "re");
    AUTO_FREE char *line = NULL;
    size_t capacity = 0;
    bool whole = true;

    if (!file)
        return false;
    while (whole && getline(&line, &capacity, file) > 0)
        whole = add_mountinfo_line(line);
    whole = whole && feof(file);
    fclose(file);
    return whole && list.count > 0;
}

/* The kernel's struct mnt_id_req and struct statmount, as far as they are used here. */
struct mount_request {
    uint32_t size, spare;
    uint64_t id, parameter;
};

struct mount_answer {
    uint32_t size, options;
    uint64_t mask;
    uint32_t major, minor;
    uint64_t magic;
    uint32_t flags, type;
    uint64_t unused[8];
    uint32_t root, point;
    uint64_t spare[50];
    char texts[3 * PATH_MAX];
};

static bool from_listmount(void)
{
    static uint64_t ids[MOST_MOUNTS];
    static struct mount_answer answer;
    const uint64_t wanted = 0x1 | 0x8 | 0x10 | 0x20; /* device, root, mount point, type */
    struct mount_request request = {.size = sizeof request, .id = UINT64_MAX};

    long count = syscall(CALL_LISTMOUNT, &request, ids, COUNT_OF(ids), 0);
    for (long i = 0; i < count; i++) {
        request.id = ids[i];
        request.parameter = wanted;
        if (syscall(CALL_STATMOUNT, &request, &answer, sizeof answer, 0) < 0 ||
            (answer.mask & wanted) != wanted ||
            !add_mount(answer.texts + answer.point, answer.texts + answer.type,
                       answer.texts + answer.root, makedev(answer.major, answer.minor)))
            return false;
    }
    return count > 0 && count < MOST_MOUNTS;
}

/* The kernel's struct statx, which musl lacks, as far as it is used here. */
struct file_status {
    uint32_t mask, block_size;
    uint64_t attributes, unused[16], mount_id, spare[13];
};

static struct file_status ask_about(const char *path)
{
    struct file_status status = {0};

    syscall(SYS_statx, AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, STATUS_MOUNT_ID, &status);
    return status;
}

/* Takes every change of device for a mount, and what the kernel calls one. */
static bool walk(char *path, dev_t device, unsigned depth, size_t *folders)
{
    size_t length = strlen(path);
    AUTO_FOLDER DIR *folder = probe_open_folder(length ? path : "/");
    bool whole = true;

    if (!folder && probe_is_shortage(negative_errno()))
        return false;
    if (!folder && !list.closed && access(path, R_OK) < 0 && access(path, X_OK) == 0)
        list.closed = strdup(path);
    if (!folder)
        return true;
    for (const struct dirent *entry; whole && (entry = readdir(folder));) {
        struct stat status;
        struct statfs system;

        if (same_text(entry->d_name, ".") || same_text(entry->d_name, "..") ||
            entry->d_type == DT_LNK ||
            snprintf(path + length, PATH_MAX - length, "/%s", entry->d_name) >=
                (int)(PATH_MAX - length) ||
            lstat(path, &status) < 0)
            continue;

        bool proc =
            status.st_dev != device && statfs(path, &system) == 0 && system.f_type == PROC_MAGIC;
        if (status.st_dev != device || ask_about(path).attributes & STATUS_MOUNT_ROOT)
            whole = add_mount(path, proc ? "proc" : "", "/", status.st_dev);
        if (whole && S_ISDIR(status.st_mode) && !proc)
            whole = depth < DEEPEST && ++*folders < MOST_FOLDERS &&
                    walk(path, status.st_dev, depth + 1, folders);
    }
    path[length] = '\0';
    return whole;
}

static bool add_hinted(const char *hint)
{
    const char *point = hint;
    struct stat status;

    for (int word = 0; word < 3 && strchr(point, ' '); word++)
        point = strchr(point, ' ') + 1;
    list.closed = NULL;
    for (size_t i = 0; i < list.count; i++)
        if (same_text(entries[i].point, point))
            return true;
    return lstat(point, &status) < 0 || add_mount(point, "", "/", status.st_dev);
}

static bool from_walking(struct probe_run *run)
{
    char path[PATH_MAX] = "";
    struct stat status = {0};
    size_t folders = 0;

    stat("/", &status);

    bool whole = add_mount("/", "", "/", status.st_dev) && walk(path, status.st_dev, 0, &folders);
    PROBE_EACH (mount, run, "host-mount")
        if (starts_with(mount, PROBE_HINT))
            whole = add_hinted(mount) && whole;
    return whole;
}

bool probe_is_kernel_view(const struct mount_entry *mount)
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

bool probe_is_covered(struct probe_run *run, const struct mount_entry *mount)
{
    const struct mount_list *mounts = probe_mounts(run);
    struct file_status seen = mount->id ? ask_about(mount->point) : (struct file_status){0};
    bool by_id = seen.mask & STATUS_MOUNT_ID;
    struct stat status;

    if (!by_id && stat(mount->point, &status) < 0)
        return false;
    for (const struct mount_entry *other = mounts->items; other < mounts->items + mounts->count;
         other++)
        if (by_id ? other != mount && other->id == seen.mount_id
                  : other->device != mount->device && other->device == status.st_dev)
            return true;
    return false;
}

bool probe_is_read_only(const char *path)
{
    struct statvfs system;

    return statvfs(path, &system) == 0 && system.f_flag & ST_RDONLY;
}

const char *probe_next_proc(struct probe_run *run, size_t *at)
{
    const struct mount_list *mounts = probe_mounts(run);

    if (*at == 0) {
        ++*at;
        return "/proc";
    }
    while (*at <= mounts->count) {
        const struct mount_entry *mount = &mounts->items[(*at)++ - 1];

        if (same_text(mount->type, "proc") && !same_text(mount->point, "/proc") &&
            !starts_with(mount->point, "/proc/"))
            return mount->point;
    }
    return NULL;
}

const struct mount_list *probe_mounts(struct probe_run *run)
{
    static bool (*const ways[])(void) = {from_mountinfo, from_listmount};

    if (list.count > 0)
        return &list;
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        list.count = 0;
        if (ways[i]())
            return &list;
    }
    list.count = 0;
    if (!from_walking(run))
        probe_say(
            run, "unsure", "mounts",
            "the job has no list of its mounts, and its tree is too large to walk; give it /proc");
    return &list;
}
