#pragma once

#include "runner/cli/cli.h"

/*
 * Drafts a plan from the file that --from names: srt's settings, or an OCI config. It also writes a
 * target that runs with that file. `advice` gets what the plan could not take over.
 */
int init_draft_sandbox(struct invocation *invocation, const char **target, cJSON **plan,
                       struct strings *advice);
