/*
 * Looking at files, so that the probe's own trouble never passes for their absence. A filter may
 * refuse the one call that libc makes, and leave a job others that do the same. These then take
 * another, or say "unsure".
 */
#pragma once

#include "probes/probe.h"

#include <dirent.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

/* Whether a call's failure is a filter's: `futile` is its result for an empty path. */
static inline bool probe_is_filtered(long result, long futile)
{
    return result == futile && result != -ENOENT && !probe_is_shortage(result);
}

/* These three say nothing. Opening never waits, and each fails with a negative errno or NULL. */
int probe_open(const char *path, int flags);
long probe_read_at(int fd, void *bytes, size_t size, off_t offset);
DIR *probe_open_folder(const char *path);

/* These say "unsure" if they could not look, and nothing of what is missing or forbidden. */
bool probe_stat_at(struct probe_run *run, int folder, const char *path, struct stat *status);
DIR *probe_list(struct probe_run *run, const char *path);

/* The start of a small file that the kernel keeps about the job, or "". */
void probe_read_text(struct probe_run *run, const char *path, char *text, size_t capacity);

/* The next entry but "." and "..", or NULL. The folder may be NULL. */
const struct dirent *probe_next_entry(struct probe_run *run, DIR *folder);

/* Moves *fd, which starts at -1, to the next descriptor up to `last` that is open. */
bool probe_next_descriptor(struct probe_run *run, int *fd, int last, struct stat *status);

static inline bool probe_stat(struct probe_run *run, const char *path, struct stat *status)
{
    return probe_stat_at(run, AT_FDCWD, path, status);
}

static inline bool probe_is_null(const struct stat *status)
{
    return S_ISCHR(status->st_mode) && status->st_rdev == makedev(1, 3);
}

static inline void probe_close_folder(DIR **folder)
{
    if (*folder)
        closedir(*folder);
}

#define AUTO_FOLDER __attribute__((cleanup(probe_close_folder)))
