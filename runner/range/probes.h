/* The probes' own folder. It is a copy, so that any user can run them, wherever the installation is
 * and whatever its modes. */
#pragma once

#include "runner/range/range.h"

/* Copies the layout's probes, from the host's root at `host`, into the new folder `to`. */
int probes_copy(const struct range *range, const char *host, const char *to);
