/* The host's mounts, as probes are told of them. */
#pragma once

#include "runner/range/range.h"

/* Adds "MAJOR:MINOR TYPE ROOT POINT" for each. */
int mounts_describe(const struct range *range, struct strings *descriptions);
