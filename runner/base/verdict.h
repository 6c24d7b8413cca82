#pragma once

#include "lib/base.h"

/* From best to worst. */
enum verdict {
    VERDICT_HELD,
    VERDICT_SKIPPED,
    VERDICT_WAIVED,
    VERDICT_UNPROVEN,
    VERDICT_BROKEN,
    VERDICT_BREACHED,
    VERDICT_COUNT,
};

/* In the same order, ending with NULL. */
extern const char *const verdict_names[VERDICT_COUNT + 1];

/* Any other word, and NULL, is unproven. */
enum verdict verdict_named(const char *name);
