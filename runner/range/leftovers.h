/* What a job or its sandbox has left on the range's host. */
#pragma once

#include "runner/base/walk.h"
#include "runner/range/mount_table.h"
#include "runner/range/range.h"

struct leftovers {
    struct strings names;  /* a file is sought if its name holds one of these */
    struct strings spared; /* folders in which nothing is sought */
    struct strings found;  /* paths, in the range's arena */
    bool partial;          /* there may be more */
};

/* Walks through all that was written in the range, however large the host's folders are. */
void leftovers_walk(const struct range *range, struct walk *walk);

void leftovers_find_files(const struct range *range, struct leftovers *leftovers);

/* Finds each mount that is not among those from `before`, even on top of one that is. */
void leftovers_find_mounts(const struct range *range, struct mount_table before,
                           struct leftovers *leftovers);
