/* The range's own system log, for a launcher that writes to one. */
#pragma once

#include "runner/range/range.h"

/* Listens where syslog and journald do, and keeps what comes in range->system_log. */
int system_log_open(struct range *range);
