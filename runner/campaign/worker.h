/*
 * A worker runs one batch, as the first process of its own range. It tells the runner through a
 * socket, which nothing in the range can open by a path, one JSON object a line:
 *   {"release": true}                                  its cores are free again
 *   {"result": {...}, "launches": [...]}               for each check, in the batch's order
 *   {"probeStarted": bool, "neverStarted": TEXT}       last, if all went well
 *   {"survey": {...}}                                  instead, while the layout is surveying
 *   {"noRange": TEXT}                                  instead, if there is no range
 */
#pragma once

#include "runner/campaign/campaign.h"

_Noreturn void worker_run(const struct campaign *campaign, const struct unit *unit, int channel);

struct session worker_session(const struct campaign *campaign, struct range *range);

/* Calls `visit` in a worker of its own, and returns its text; or NULL and the problem. */
const char *worker_visit(const struct campaign *campaign,
                         const char *(*visit)(struct session *session), struct problem *problem);

/* In a range, runs the target's "setUp", if it has one. Returns why that failed, or NULL. */
const char *worker_set_up(struct session *session);
