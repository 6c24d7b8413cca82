/* Finds out, by a few first jobs, what a target that takes source can run. */
#pragma once

#include "runner/campaign/campaign.h"

/*
 * A service gets native probes if they run there and all their output comes back, and else source
 * probes. For those it fills in the target's `runtime`. If no job runs, it changes nothing.
 */
void campaign_scout_runtime(struct campaign *campaign);

/* Why the source probes can have no control on this machine, or NULL. */
const char *campaign_lacks_interpreter(const struct campaign *campaign);
