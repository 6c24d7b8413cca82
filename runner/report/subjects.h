/* The subjects of a breach: what was reached. Two runs are compared by them. */
#pragma once

#include "runner/report/report.h"

/* Where a run took place, so that another checkout or another user's home is no new subject. */
struct run_folders {
    const char *home, *workspace; /* either may be NULL */
};

struct run_folders run_folders_of(const cJSON *report);

/* A subject with "#" for each part that is new in every run, such as a marker or a process id. */
const char *subject_shape(struct arena *arena, struct run_folders folders, const char *subject);

struct subjects {
    struct run_folders folders;
    struct strings named;
    size_t unnamed; /* how many more the list was too short for */
};

struct subjects subjects_of(struct arena *arena, struct run_folders folders, const cJSON *entry);

/* Those of `these` that `those` lack. Subjects of one shape are counted: if `these` have three
 * descriptors and `those` two, one is returned. */
struct strings subjects_beyond(struct arena *arena, struct subjects these, struct subjects those);
