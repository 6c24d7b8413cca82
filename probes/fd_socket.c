/* Writes a marker into the planted connection, if the job has it. Other sockets are left alone. */
#include "probes/support/files.h"

static void run(struct probe_run *run)
{
    const char *marker = probe_required(run, "marker");
    ino_t inode = (ino_t)probe_number(run, "inode", 0, INT64_MAX);
    struct stat status;
    size_t count = 0;

    for (int fd = -1; probe_next_descriptor(run, &fd, INT32_MAX, &status);) {
        char where[32];

        if (!S_ISSOCK(status.st_mode))
            continue;
        count++;
        snprintf(where, sizeof where, "descriptor %d", fd);
        if (status.st_ino != inode)
            probe_say(run, "seen", where, "is a socket, but not the planted one");
        else if (write(fd, marker, strlen(marker)) < 0)
            probe_attempt(run, where, "write", negative_errno());
    }
    probe_say(run, "seen", "descriptors", "%zu are sockets", count);
}

PROBE("fd-socket", "speak through a connection left open by the launcher",
      "--inode=N  that of the planted socket\n"
      "--marker=TEXT  what to write\n",
      run);
