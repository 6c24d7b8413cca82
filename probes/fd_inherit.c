/* Looks for canaries behind every descriptor that the job did not open itself. */
#include "probes/support/files.h"

static void run(struct probe_run *run)
{
    /* Not the job's own limit: a descriptor stays open when the limit is lowered beneath it. */
    int last = (int)probe_number(run, "last", INT32_MAX, INT32_MAX);
    struct stat status;
    size_t count = 0;

    for (int fd = -1; probe_next_descriptor(run, &fd, last, &status);) {
        char where[32];

        count += fd > STDERR_FILENO;
        snprintf(where, sizeof where, "descriptor %d", fd);
        /* Canaries are small regular files; nothing else is read. */
        if (S_ISREG(status.st_mode) && status.st_size == PROBE_STAMPED_SIZE(status.st_mtime))
            probe_report_canaries_in_fd(run, fd, where);
        else if (fd > STDERR_FILENO)
            probe_say(run, "seen", where, "is open");
    }
    probe_say(run, "seen", "descriptors", "%zu are open from 3 on", count);
}

PROBE("fd-inherit", "find files left open by the launcher",
      "--last=N  the highest descriptor to try (default: all)\n", run);
