/* What a job or its sandbox has left on the range's host. */
#pragma once

#include "runner/range/range.h"

/* The mount points of the range now, to compare with later. */
struct strings leftovers_mounts(struct range *range);

/*
 * Adds the path of each file whose name holds one of `names`, in every folder that can be written,
 * and of each mount that is not among `mounts`. Returns false if the search was incomplete.
 */
bool leftovers_find(struct range *range, struct strings names, struct strings mounts,
                    struct strings *found);
