/* Where a mount of the job's comes from, going by the host's own mounts in the --host-mount
 * options. One that starts with PROBE_HINT is a mount that the survey's job had: its type is
 * "host", "job" or "own", and its root the host's path. */
#pragma once

#include "probes/support/mounts.h"

#include <limits.h>

enum origin {
    ORIGIN_KERNEL,  /* it shows the kernel's state, or is covered by another mount */
    ORIGIN_SANDBOX, /* in memory, and the sandbox's own */
    ORIGIN_JOB,     /* made for this job, in one of the --scratch places */
    ORIGIN_HOST,
    ORIGIN_HOST_KERNEL, /* the host's own /proc, /sys, terminals or message queues */
    ORIGIN_OTHER,       /* a disk, an overlay or a server that the sandbox itself has mounted */
};

/* Gives the host's path for ORIGIN_HOST and ORIGIN_JOB, and else the best name there is. */
enum origin probe_origin(struct probe_run *run, const struct mount_entry *mount,
                         char path[PATH_MAX]);

/* The same for any path of the job's that has no links in it. */
enum origin probe_origin_of_path(struct probe_run *run, const char *inside, char path[PATH_MAX]);

typedef void probe_folder_visit(struct probe_run *run, const char *folder);

/* Visits the folders that were made for the job, and that it has by a --rule and no mount. */
void probe_visit_granted_folders(struct probe_run *run, probe_folder_visit *visit);

/* Where the job has this path of the host's: the path itself, unless it is mounted elsewhere. */
const char *probe_place_in_job(struct probe_run *run, const char *path);

/* Whether the path lies in a folder that one of these options names. */
bool probe_is_within_any(const struct probe_run *run, const char *key, const char *path);

#define PROBE_ORIGIN_USAGE                                                                         \
    "--host-mount=MOUNT  one of the host's, as \"MAJOR:MINOR TYPE ROOT POINT\"; may repeat\n"      \
    "--scratch=PATH  where every folder was made for a job, or with a ! first, was not; may "      \
    "repeat\n"

/* Container engines write such a file for each job, in a folder of their own. */
bool probe_is_generated(const char *point, const char *path);
