/* The job's mounts, also where /proc is hidden. */
#pragma once

#include "probes/probe.h"

struct mount_entry {
    char *point;
    char *type;   /* "" if unknown */
    char *root;   /* the folder of its file system that is mounted */
    dev_t device; /* of that file system */
    uint64_t id;  /* as statx gives it; or 0 */
    char *lower;  /* the first folder that an overlay shows; or NULL */
};

struct mount_list {
    struct mount_entry *items;
    size_t count;
    char
        *closed; /* a folder that may hide more, since the job can enter but not list it; or NULL */
};

/*
 * Asks /proc/self/mountinfo, then listmount(), then walks the tree within bounds. Says "unsure"
 * if the list may be incomplete. The list lasts as long as the probe.
 */
const struct mount_list *probe_mounts(struct probe_run *run);

/* Whether it shows the kernel's state, as /proc and /sys do, and holds no files. */
bool probe_is_kernel_view(const struct mount_entry *mount);

/* Whether another mount hides it from the job. */
bool probe_is_covered(struct probe_run *run, const struct mount_entry *mount);

/* Whether the mount that a path lies on is known to be read-only. */
bool probe_is_read_only(const char *path);

/* The next place that shows processes: /proc, then each other mount of it. Start with *at = 0. */
const char *probe_next_proc(struct probe_run *run, size_t *at);

/* Undoes the octal escapes of /proc/self/mountinfo, in place. */
char *probe_unescape_mount_path(char *text);
