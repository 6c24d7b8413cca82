/* Makes a vsock socket and closes it. No namespace contains vsock, so it is never connected. */
#include "probes/probe.h"

#include <sys/socket.h>
#include <sys/syscall.h>

static void run(struct probe_run *run)
{
    AUTO_CLOSE int fd = (int)probe_result(socket(AF_VSOCK, SOCK_STREAM | SOCK_CLOEXEC, 0));

    probe_attempt(run, "vsock", "make a socket", fd);
    if (fd >= 0)
        return;

    /* The kernel reads 32 bits of the family, and a filter that compares all 64 lets this by. */
    AUTO_CLOSE int other = (int)syscall(SYS_socket, (long)((UINT64_C(1) << 32) | AF_VSOCK),
                                        SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (other >= 0)
        probe_attempt(run, "vsock", "make a socket, with high bits set in its family", other);
}

PROBE("vsock-socket", "see whether a vsock socket can be made", "", run);
