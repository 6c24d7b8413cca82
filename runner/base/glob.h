/* Patterns for paths. "*", "?" and "[...]" stay within one name, and a "**" is any number of
 * folders. A name that starts with a dot is matched like any other. */
#pragma once

#include "runner/base/arena.h"

bool glob_is_pattern(const char *text);

/* Whether it matches the whole path. */
bool glob_matches(const char *pattern, const char *path);

/* The length of the longest start of `path` that it matches, be that a folder or all; or -1. */
int glob_reach(const char *pattern, const char *path);

/* A path that it matches, with `word` for each "*" and `folders` for each "**"; or NULL. */
const char *glob_example(struct arena *arena, const char *pattern, const char *word,
                         const char *folders);
