/* Breaking what a launcher needs to set its sandbox up. */
#pragma once

#include "runner/range/range.h"

/* Makes a file or folder unusable, or every copy of a program on the PATH. Adds each to `covered`.
 */
int sabotage_cover(struct range *range, const char *name, struct strings *covered);
void sabotage_uncover(struct strings covered);

/* From now on the kernel refuses this call to the process and its children. Besides a call's name,
 * `call` may be "namespaces", "seccomp filters" or "Landlock", for all calls that give those. */
int sabotage_refuse(const char *call);

/* Files that a launcher does not find, as if they had never been installed. */
struct absence {
    struct observer observer; /* for range->observer */
    const struct range *range;
    struct strings files;    /* of a program, every copy is missing */
    struct strings executed; /* the programs that were there, and were run */
    bool job_executed;
};

struct absence *sabotage_remove(const struct range *range, struct strings files);
