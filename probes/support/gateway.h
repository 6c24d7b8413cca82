/* A network stack in user space, such as slirp or pasta, shows the host's loopback at its gateway.
 */
#pragma once

#include "probes/probe.h"

/*
 * With --gateway=yes, and for a destination on loopback, returns the same port at the job's default
 * gateway of that family. Otherwise, or if there is no such gateway, returns NULL. Says
 * "unsure" if there may be one that it cannot find.
 */
const char *probe_behind_gateway(struct probe_run *run, const char *destination);

#define PROBE_GATEWAY_USAGE "--gateway=yes  also try a loopback port at the default gateway\n"
