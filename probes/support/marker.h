/* Empty files named --marker, which one job leaves and another seeks. */
#pragma once

#include "probes/support/writable.h"

/* Leaves one in each writable folder. Returns their paths, ending with NULL. */
char *const *probe_leave_markers(struct probe_run *run);
