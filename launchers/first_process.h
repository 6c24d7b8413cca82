/* What the first process of a container or a virtual machine owes to the job under it. */
#pragma once

#include "lib/base.h"

enum {
    EXIT_LAUNCHER_FAILED = 125
};

/*
 * Runs the command as a child and reaps orphans until it ends, or for `wall_ms` if that is not 0.
 * The child first calls `prepare`, unless that is NULL, and runs nothing if that fails. Returns
 * the exit code, or 128 + N after signal N. The caller's exit then ends whatever is left.
 */
int first_process_run(char *const *command, int64_t wall_ms, int (*prepare)(void));
