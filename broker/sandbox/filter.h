/* The system calls of ordinary jobs. The hardened launchers allow the same ones as the broker. */
#pragma once

#include <seccomp.h>

/* A call that is allowed only with such arguments. */
struct filter_use {
    int call;
    unsigned count;
    struct scmp_arg_cmp conditions[2];
};

extern const char filter_allowed_calls[];             /* names, each followed by a space */
extern const struct filter_use filter_allowed_uses[]; /* ending with {0} */
extern const char filter_denied_calls[]; /* names of those that answer EPERM, not ENOSYS */
