/* The one budget that all running batches share. */
#pragma once

#include "lib/base.h"

struct budget {
    int64_t memory_mb; /* half of what is free, in the runner's cgroup too */
    int64_t processes;
    int64_t cores;
};

struct budget budget_of_machine(void);
