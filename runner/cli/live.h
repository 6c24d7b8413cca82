/* The options of `run` for working without a range, and for showing a run instead of making it. */
#pragma once

#include "runner/cli/setup.h"

#define OPTION_INTRUSIVE                                                                           \
    {                                                                                              \
        "--intrusive", NULL, "without a range, also run checks that use up resources or kill"      \
    }
#define OPTIONS_LIVE                                                                               \
    {"--live", NULL, "run on the real host, with no range: for daemons and remote services"},      \
        {"--decoy-address", "ADDRESS", "with --live, an address that decoys may listen on", true}, \
        OPTION_INTRUSIVE,                                                                          \
    {                                                                                              \
        "--dry-run", NULL, "list every destination, planted file and ceiling, and run nothing"     \
    }

/* Takes those options. Call it before campaign_prepare. */
int live_set_up(struct invocation *invocation, struct campaign *campaign);

/* Prints what a prepared campaign would do. */
enum exit_status live_print_dry_run(const struct campaign *campaign);
