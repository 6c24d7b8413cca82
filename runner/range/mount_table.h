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

int mount_table_read(struct arena *arena, struct mount_table *table);

/* The mount that a path without links lies on, or NULL. */
const struct mount_entry *mount_table_find(struct mount_table table, const char *path);
