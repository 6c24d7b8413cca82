/* Keeps a mutated request from naming any program but the harmless probe. */
#pragma once

#include "lib/base.h"

/*
 * Whether the bytes may be sent. The broker under test may read JSON in any lenient way, so this
 * does not parse: wherever "argv" can be made out, in any letter case and behind any escapes, the
 * probe must follow at once, or a value that holds no string.
 */
bool guard_allows(const char *bytes, size_t size, const char *probe);
