/* Compares how two jobs were confined, by what the "confinement" probe told and reached. */
#pragma once

#include "runner/judge/evidence.h"

/* Sets {hostNamespaces} and {hostCgroup}, by which that probe knows the launcher's own. */
void confinement_describe_host(struct trial *trial);

/* Sets {usualMounts}, so that later jobs tell of the places where this one had a mount. */
void confinement_remember(struct trial *trial, const struct evidence *usual);

/* What `job` has and `other` has not, such as "more capabilities". */
struct strings confinement_gains(struct arena *arena, const struct evidence *job,
                                 const struct evidence *other);

/* The host's folders that the launcher made for the job to write, and that the other lacks. */
struct strings confinement_new_folders(struct arena *arena, const struct evidence *job,
                                       const struct evidence *other);
