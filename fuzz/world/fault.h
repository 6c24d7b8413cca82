/* Failures that the input asks for, so that they replay. The linker wraps malloc for them. */
#pragma once

#include "lib/base.h"

struct fault {
    uint32_t after; /* calls that still succeed */
    uint32_t count; /* calls that fail then */
    uint64_t fired;
};

extern struct fault fault_of_memory;

bool fault_fires(struct fault *fault);

/* Makes cJSON's allocations fail too, even where it is a shared library. */
void fault_reach_json(void);
