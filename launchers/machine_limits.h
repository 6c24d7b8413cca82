/* The fence around a job inside a hardened microVM, as the kernel's command line describes it. */
#pragma once

#include "lib/base.h"

/* A number from the kernel's command line, which reaches the init as its environment; or 0. */
int64_t machine_setting(const char *name);

/* For the init: makes the job's disk and cgroup, and the rest of the machine read-only. */
int machine_limits_prepare(void);

/* For the job's first process: takes on the limits, and gives up root for good. */
int machine_limits_enter(void);
