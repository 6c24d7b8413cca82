/* What any job may have with no word in its plan. docs/plans.md publishes these lists. */
#pragma once

#include <stdbool.h>

/* `key` is a list under the plan's "allow". */
bool harmless_covers(const char *key, const char *subject);
