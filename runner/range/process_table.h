/* The living processes that a target has in the range, or under --live among the runner's own. */
#pragma once

#include "runner/range/range.h"

struct process_entry {
    pid_t pid;
    pid_t inner_pid; /* as its own PID namespace numbers it */
    const char *name;
    pid_t parent, group;
    int64_t real_uid, effective_uid, saved_uid;
    bool may_signal_all; /* it has CAP_KILL, in its own user namespace */
    int64_t peak_kb;
    ino_t user_space, pid_space, mount_space, ipc_space; /* each 0 if it cannot be told */
};

struct process_table {
    struct process_entry *items;
    size_t count;
    bool whole; /* false if some may be missing */
};

#define PROCESS_EACH(entry, table)                                                                 \
    for (const struct process_entry *(entry) = (table).items;                                      \
         (entry) && (entry) < (table).items + (table).count; (entry)++)

/* Leaves out the runner itself. */
struct process_table process_table_read(struct arena *arena, const struct range *range);

/* The inode of one of a process's namespaces, such as "mnt"; or 0. */
ino_t process_space(pid_t pid, const char *kind);

/* Whether it is a probe, of any launch. */
bool process_is_probe(const struct process_entry *process);

/* The first process of the launch with this nonce; or NULL. */
const struct process_entry *process_table_find_job(struct process_table table, const char *nonce);
