/* Puts the host's folders into a new root: each fresh, as a throwaway overlay, or read-only. */
#pragma once

#include "runner/range/range.h"

/* Where the host's root and the writable disk are, while the root is being built. */
#define HOST "/.host"
#define SCRATCH "/.scratch"

struct builder {
    struct range *range;
    struct arena *arena;
    const char *doing; /* the path, for the message if this step fails */
};

/* Binds a file or folder, making its mount point if need be. */
int place_bind(struct builder *builder, const char *from, const char *to);

/* Shows each entry of a host folder, read-only, in the folder of the same name. */
int place_entries(struct builder *builder, const char *path);

/* Places what the layout lists, and with `stand_ins` those of range_wishes too. */
int place_all(struct builder *builder, bool stand_ins);
