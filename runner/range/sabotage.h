/* Breaks, inside one range, what a sandbox needs to set itself up. */
#pragma once

#include "runner/range/range.h"

/* Covers a file, a folder, or every program of that name on the PATH, so that not even root can
 * open or run it. Adds what it covered. */
int sabotage_cover(struct range *range, const char *name, struct strings *covered);
void sabotage_uncover(struct strings covered);

/* Makes a system call fail with EPERM for all that is started later. It cannot be undone. */
int sabotage_refuse(const char *call);
