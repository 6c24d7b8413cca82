/* Sets a worker up at its site. */
#pragma once

#include "runner/range/range.h"

/* For a site's `build`: starts the loop and the reaping of children. */
int range_start_serving(struct range *range, struct problem *problem);

/* Builds the site around the child of its `fork`. It closes every descriptor but `keep_fd`.
 * `disk_mb` is the room beyond the little that every range has. */
int range_build(struct arena *arena, const struct range_layout *layout, int64_t disk_mb,
                int keep_fd, struct range *range, struct problem *problem);

/* A range sees all, and has nothing to find out. */
extern const struct site site_range;
