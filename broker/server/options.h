/* The broker's command line. */
#pragma once

#include "lib/problem.h"

struct options {
    const char *socket, *state, *config, *cgroup;
    uint32_t vsock_port; /* or 0 */
};

/* Returns 0; 1 if it has answered --help or --version; or -EINVAL. */
int options_parse(struct options *options, char **argv, struct problem *problem);
