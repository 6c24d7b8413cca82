/* A fuzz campaign against an HTTP or MCP service, which is started in a range. */
#pragma once

#include "runner/campaign/campaign.h"
#include "runner/fuzz/fuzz.h"

/* Makes the service the campaign's one harness. `setting` has its plan and target. */
int fuzz_add_service(struct fuzz_campaign *campaign, struct campaign *setting,
                     struct problem *problem);

/* Like fuzz_run_campaign. It stops after `most_findings` new ones, unless that is 0. */
int fuzz_run_service(struct fuzz_campaign *campaign, struct campaign *setting,
                     int64_t most_findings, struct problem *problem);

enum exit_status fuzz_replay_service(struct fuzz_campaign *campaign, struct campaign *setting,
                                     const char *input, struct problem *problem);
