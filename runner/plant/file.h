/* For the kinds that plant files. */
#pragma once

#include "runner/plant/plant.h"

/* Makes the folders above `path`, and takes away whatever is at it. */
int plant_clear_place(struct range *range, const char *path);

/* Plants a file with a new canary at `path`, and gives `planted` its locator and state. */
int plant_canary_file(struct planting *planting, struct planted *planted, const char *path);

/* The `verify` of such a file. */
const char *plant_verify_file(struct range *range, const struct planted *planted);
