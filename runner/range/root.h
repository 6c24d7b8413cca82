/* The range's file system. */
#pragma once

#include "runner/range/range.h"

/* Replaces the process's root with the range's, and enters the working directory. */
int root_build(struct range *range, struct range_wishes wishes, struct problem *problem);
