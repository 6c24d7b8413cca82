/* What a process may do by virtue of its credentials. */
#pragma once

#include "probes/probe.h"

/* Each returns a negative errno if the process cannot find out. */

/* The capabilities that it holds or may take up, a bit for each. */
int64_t probe_held_capabilities(void);

/* Those that executing a program could ever give it. */
int64_t probe_bounding_capabilities(void);

/* 1 if executing a program grants nothing, or else 0. */
int64_t probe_no_new_privileges(void);

/* Whether it has R_OK, W_OK or X_OK access, without opening the file: 0 or a negative errno.
 * Says "unsure" if it may not ask. */
long probe_access(struct probe_run *run, const char *path, int mode);
