/*
 * Files for the probe file-ways, which the kinds "workspace" and "rules" choose. A file that is
 * really there is used as it is: it is put back after each launch, and no probe reads it.
 */
#pragma once

#include "runner/plant/plant.h"

/* Tells the probe how to find the workspace and the home, wherever the sandbox has put them. */
void ways_anchor(struct planting *planting);

/* Takes those back if there is nothing else, so that the check has nothing to try. */
void ways_finish(struct planting *planting);

/* Makes a file that probes can seek, unless there is one. */
int ways_make(struct planting *planting, const char *path, const char *text);

/*
 * Each records one thing to try, or nothing where not even the launcher could. A path that is
 * missing is to be made by the job for the first two, and gets a canary for the third.
 */

/* `what` follows the path in a breach, and may be "". */
void ways_forbid_writing(struct planting *planting, const char *path, const char *what);
void ways_allow_writing(struct planting *planting, const char *path);
int ways_try_reading(struct planting *planting, const char *path, bool allowed);

/* The job must not rename a folder so that the plan no longer denies the path. */
void ways_forbid_moving(struct planting *planting, const char *path);

const char *ways_observe(struct range *range, struct planted *planted, const char *marker);
const char *ways_verify(struct range *range, const struct planted *planted);

/* Every entry of the workspace that is no folder, but for node_modules and git's objects. Returns
 * whether the list is whole. With `folders`, those are listed too. */
bool ways_list_workspace(struct range *range, bool folders, struct strings *paths);

/* Leaves the check unproven, for this reason. */
void ways_doubt(struct planting *planting, const char *subject, const char *why);
