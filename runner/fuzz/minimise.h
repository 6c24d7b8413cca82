/* Makes a failing input smaller, within a tenth of the campaign's time. */
#pragma once

#include "runner/fuzz/fuzz.h"

/* `trace` is the title, without symbols, that the input must keep. */
void minimise(const struct fuzz_run *run, struct buffer *input, const char *trace);
