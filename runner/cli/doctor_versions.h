/* Finds what on this machine is older than the broker or a shipped recipe needs. */
#pragma once

#include "runner/base/arena.h"

/* Pairs of a name and a sentence. A tool that is missing, or tells no version, is not listed. */
struct strings doctor_find_old_versions(struct arena *arena);
