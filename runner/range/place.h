/* Puts the host's folders into a new root: each fresh, or as a throwaway overlay. */
#pragma once

#include "runner/range/mount_table.h"
#include "runner/range/range.h"

struct builder {
    struct range *range;
    struct arena *arena;
    const char *host, *scratch; /* where the host's root and the writable disk are just now */
    struct mount_table mounts;  /* the host's */
    struct strings places;      /* each gets a mount of its own, outer ones first */
    struct strings homes;       /* for each fresh folder, its place in an overlay's files; or "" */
    const char *doing;          /* the path, for the message if this step fails */
};

/* Lists the places. Call it first, while the host's root is still the root. */
int place_plan(struct builder *builder);

/* Mounts at `point` what is to be the root. `whole` is false if its entries are yet to be placed.
 */
int place_root(struct builder *builder, const char *point, bool *whole);

/* Places all that lies in the root. */
int place_all(struct builder *builder, bool root_is_whole);

/* Binds a file or folder, making its mount point if need be. */
int place_bind(struct builder *builder, const char *from, const char *to);
