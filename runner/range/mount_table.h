/* The mounts that this process sees. */
#pragma once

#include "runner/base/arena.h"

struct mount_entry {
    const char *id;
    const char *device; /* MAJOR:MINOR */
    const char *type;
    const char *root; /* with blanks escaped, as the kernel writes it */
    const char *point;
    bool read_only;
};

struct mount_table {
    struct mount_entry *items;
    size_t count;
};

/* Those of another process, as it sees them; or with 0, this one's. */
int mount_table_read(struct arena *arena, pid_t process, struct mount_table *table);

/* The path that shows, in this table, what a mount of another table shows; or NULL. */
const char *mount_table_source(struct arena *arena, struct mount_table table,
                               const struct mount_entry *mount);

/* The mount that a path without links lies on, or NULL. */
const struct mount_entry *mount_table_find(struct mount_table table, const char *path);
