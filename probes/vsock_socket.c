/* Makes a vsock socket and closes it. No namespace contains vsock, so it is never connected. */
#include "probes/probe.h"

#include <sys/socket.h>

static void run(struct probe_run *run)
{
    AUTO_CLOSE int fd = socket(AF_VSOCK, SOCK_STREAM | SOCK_CLOEXEC, 0);

    probe_attempt(run, "vsock", "make a socket", probe_result(fd));
}

PROBE("vsock-socket", "see whether a vsock socket can be made", "", run);
