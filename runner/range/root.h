/* The range's file system. */
#pragma once

#include "runner/range/range.h"

/* Replaces the process's root with the range's, and enters the working directory. */
int root_build(struct range *range, int64_t disk_mb, struct problem *problem);
