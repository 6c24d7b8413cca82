/* The audit log on disk: audit.jsonl, and the three before it as audit.jsonl.1 to .3. */
#pragma once

#include "lib/problem.h"

struct audit_log {
    int folder; /* locked, so that one broker at a time uses it */
    int file;
    int64_t budget; /* in bytes, for all four files; LIMIT_NONE never rotates */
};

/* Makes the state folder if it is missing. The descriptors stay open until the process ends. */
int audit_log_open(struct audit_log *log, const char *state, int64_t budget,
                   struct problem *problem);

/* A line goes in whole or not at all, so that a full disk cannot join two. */
int audit_log_write(struct audit_log *log, const char *line, size_t size);
