/* What the engines leave behind. AFL++ gives its fork servers sessions of their own, where no
 * signal to a group reaches them, and a stopped one never ends by itself. */
#pragma once

#include "runner/base/arena.h"

#include <sys/types.h>

struct orphans {
    pid_t *spared; /* children from before the campaign, such as the tee of `> >(tee log)` */
    size_t spared_count;
};

/* From now on, a descendant whose parent ends becomes a child of this process. */
struct orphans orphans_adopt(struct arena *arena);

/* A child of any kind that has ended and was not yet waited for, or 0. */
pid_t orphans_peek(void);

/* Kills and waits for every child that is not spared, and so for theirs in turn. */
void orphans_end(const struct orphans *orphans);
