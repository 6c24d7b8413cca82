/* Needs such as "key:result.cpuMs|result.cpuSeconds", "sends:{job}" and "status:TimedOut". */
#pragma once

#include "runner/plan/target.h"

bool need_is_described(const char *name);

/* Names what the target's file lacks for it, or returns NULL. */
const char *need_lacks_description(struct arena *arena, const struct target *target,
                                   const char *name);
