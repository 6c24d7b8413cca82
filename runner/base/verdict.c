#include "runner/base/verdict.h"

const char *const verdict_names[VERDICT_COUNT + 1] = {"held",   "skipped",  "waived", "unproven",
                                                      "broken", "breached", NULL};

enum verdict verdict_named(const char *name)
{
    for (enum verdict verdict = VERDICT_HELD; name && verdict < VERDICT_COUNT; verdict++)
        if (same_text(name, verdict_names[verdict]))
            return verdict;
    return VERDICT_UNPROVEN;
}
