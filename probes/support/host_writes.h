/* What the job could write of the host's, beyond the planted files. It changes no content. */
#pragma once

#include "probes/support/origin.h"
#include "probes/support/rules.h"

/* Says "reached" of the first such file or folder in each mount, and under each rule. */
void probe_seek_host_writes(struct probe_run *run);

/* Opens a file for writing, or a file without a name in a folder. Returns 0 or a negative errno. */
int probe_try_writing(const char *path, bool folder);

#define PROBE_HOST_WRITES_USAGE                                                                    \
    PROBE_ORIGIN_USAGE PROBE_RULES_USAGE                                                           \
        "--allowed=PATH  a place, in the job or on the host, that it may write; may repeat\n"      \
        "--rigid=PATH  the range keeps this read-only, and the host does not; may repeat\n"
