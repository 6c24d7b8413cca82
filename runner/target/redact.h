/* A launcher has the caller's variables and may print them. No report may repeat their values. */
#pragma once

#include "runner/range/range.h"

/* The target's own words, without those values and without what looks like a credential. */
const char *redact_words(const struct range *range, const char *text);
