/* A target's "setUp": what its host would have done before any job, such as start a daemon. */
#pragma once

#include "runner/range/child.h"

/*
 * Runs the command to its end as a launcher would be run. Each NAME=VALUE line that it prints
 * becomes a variable of the range, and what it leaves running is never taken for a job's.
 * Returns why it failed, or NULL. An empty command does nothing.
 */
const char *set_up_run(struct range *range, struct strings command, int64_t longest_ms);

/*
 * If it has ever left a daemon, kills that and runs it again, so that the daemon meets the range as
 * it is now. It may fail. Returns false if it did not end in time.
 */
bool set_up_again(struct range *range);
