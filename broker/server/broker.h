/* The whole of sandproof-broker but for the choice of its sandbox. */
#pragma once

#include "broker/sandbox/sandbox.h"

/* Returns the exit status: 0 after a drain, 1 for a failure, 2 for bad usage or configuration. */
int broker_main(int argc, char **argv, const struct sandbox_step *steps);
