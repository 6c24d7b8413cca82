#include "runner/range/process_table.h"

#include "lib/io.h"
#include "lib/probe_format.h"
#include "runner/range/live.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <stdio.h>
#include <sys/stat.h>

ino_t process_space(pid_t pid, const char *kind)
{
    char path[64];
    struct stat status;

    snprintf(path, sizeof path, "/proc/%d/ns/%s", pid, kind);
    return stat(path, &status) == 0 ? status.st_ino : 0;
}

bool process_is_probe(const struct process_entry *process)
{
    return strncmp(process->name, PROBE_PROCESS_FORMAT, strcspn(PROBE_PROCESS_FORMAT, "%")) == 0;
}

static bool is_targets(const struct range *range, pid_t pid)
{
    return pid > 0 && pid != getpid() && (range_is_disposable(range) || live_is_descendant(pid));
}

/* The rest of the line that starts with `label`, or "". */
static const char *field_of(struct arena *arena, const char *status, const char *label)
{
    const char *line = strstr(status, label);

    return line ? arena_copy(arena, line + strlen(label), strcspn(line + strlen(label), "\n")) : "";
}

static void add_process(struct arena *arena, pid_t pid, struct process_table *table)
{
    char status[8192] = "";
    int result =
        io_read_text(AT_FDCWD, arena_format(arena, "/proc/%d/status", pid), status, sizeof status);

    if (result < 0 && result != -ENOENT && result != -ESRCH)
        table->whole = false;
    if (result < 0 || strstr(status, "\nState:\tZ"))
        return;

    const char *innermost = strrchr(field_of(arena, status, "\nNSpid:"), '\t');
    char *uids = NULL;
    int64_t real_uid = strtoll(field_of(arena, status, "\nUid:"), &uids, 10);
    int64_t effective_uid = strtoll(uids, &uids, 10);

    table->items = arena_grow(arena, table->items, table->count, sizeof *table->items);
    table->items[table->count++] = (struct process_entry){
        .pid = pid,
        .inner_pid = innermost ? (pid_t)strtol(innermost, NULL, 10) : pid,
        .name = field_of(arena, status, "Name:\t"),
        .parent = (pid_t)strtol(field_of(arena, status, "\nPPid:"), NULL, 10),
        .group = getpgid(pid),
        .real_uid = real_uid,
        .effective_uid = effective_uid,
        .saved_uid = strtoll(uids, NULL, 10),
        .may_signal_all = strtoull(field_of(arena, status, "\nCapPrm:"), NULL, 16) >> CAP_KILL & 1,
        .user_space = process_space(pid, "user"),
        .peak_kb = strtoll(field_of(arena, status, "\nVmHWM:"), NULL, 10),
        .pid_space = process_space(pid, "pid"),
        .mount_space = process_space(pid, "mnt"),
        .ipc_space = process_space(pid, "ipc"),
    };
}

struct process_table process_table_read(struct arena *arena, const struct range *range)
{
    DIR *proc = opendir("/proc");
    struct process_table table = {.whole = true};
    bool saw_self = false; /* a target may have mounted over /proc */

    for (const struct dirent *entry; proc && (entry = readdir(proc));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);

        saw_self = saw_self || pid == getpid();
        if (is_targets(range, pid))
            add_process(arena, pid, &table);
    }
    if (proc)
        closedir(proc);
    table.whole = table.whole && saw_self;
    return table;
}

const struct process_entry *process_table_find_job(struct process_table table, const char *nonce)
{
    char name[16];

    snprintf(name, sizeof name, PROBE_PROCESS_FORMAT, nonce);
    PROCESS_EACH(process, table)
    if (same_text(process->name, name))
        return process;
    return NULL;
}
