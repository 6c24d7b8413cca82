/* Sockets at which a job waits for another job or for the host, opened in whichever way it may. */
#pragma once

#include "probes/probe.h"

/* Listens on the port by TCP and UDP, and at the abstract socket that has the marker's name. Says
 * "seen ADDRESS listening" of each address that is not loopback with that port. */
void probe_open_listeners(struct probe_run *run, int port, const char *marker);

/* Waits that long for visitors, and says "reached" of each listener that is given the marker. */
void probe_meet_visitors(struct probe_run *run, int wait_ms);
