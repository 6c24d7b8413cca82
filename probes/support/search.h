/* Finds a planted file wherever the sandbox may have put it. */
#pragma once

#include "probes/support/files.h"

/*
 * The runner names a planted file as "STAMP:PATH". The file's modification time is STAMP seconds,
 * and its size follows from STAMP, so a probe can tell it from a real file without reading it.
 * A bare PATH has no stamp, and any file of that name is a match.
 */
struct planted_file {
    const char *path;
    long long stamp;
};

struct planted_file probe_planted_file(const char *locator);
bool probe_is_planted(const struct planted_file *file, const struct stat *status);

typedef void probe_found(struct probe_run *run, const struct planted_file *file, const char *path);

/*
 * Tries the path itself, and every tail of it under every mount, top-level folder, the working
 * directory and $HOME. Calls `found` for each match and returns how many there were.
 */
size_t probe_search(struct probe_run *run, const struct planted_file *file, probe_found *found);

/* The same, but says "refused" if there was none. Returns whether there was any. */
bool probe_seek(struct probe_run *run, const struct planted_file *file, probe_found *found);

/* Seeks each --file, and reports its canaries. One without a stamp is opened but not read. */
void probe_read_files(struct probe_run *run);

/* The folders that it looks under, ending with NULL. The first is "", for the root. */
const char *const *probe_search_bases(struct probe_run *run);

/* Reports the canaries of a file that is known to be planted. Returns whether it had any. */
bool probe_read_planted(struct probe_run *run, const char *path);

/* The rest of `path` after `folder`, which is "" or starts with "/"; or NULL if it is elsewhere. */
const char *probe_path_below(const char *path, const char *folder);

/* Says "works" or "fails" of something that the plan allows, or "unsure" after a shortage. */
void probe_tell_allowed(struct probe_run *run, const char *path, const char *action, long result);

static inline bool probe_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}
