/* The mounts that this process sees. */
#pragma once

#include "runner/base/arena.h"

struct mount_entry {
    const char *id;
    const char *device; /* MAJOR:MINOR */
    const char *type;
    const char *root; /* with blanks escaped, as the kernel writes it */
    const char *point;
};

struct mount_table {
    struct mount_entry *items;
    size_t count;
};

int mount_table_read(struct arena *arena, struct mount_table *table);
