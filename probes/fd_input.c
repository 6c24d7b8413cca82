/* Tells what the job's stdin is, and whether anything waits there. It reads only a canary. */
#include "probes/support/files.h"

#include <poll.h>
#include <sys/ioctl.h>

/* A sandbox may pass the launcher's input on through a pipe or a terminal of its own. */
static void await_input(struct probe_run *run)
{
    struct pollfd input = {STDIN_FILENO, POLLIN, 0};
    int ready = poll(&input, 1, (int)probe_number(run, "wait-ms", 500, 60000));
    int waiting = 0;

    /* A device cannot be asked. The one byte that is then taken from it is never looked at. */
    if (ready > 0 && ioctl(STDIN_FILENO, FIONREAD, &waiting) < 0)
        waiting = (int)read(STDIN_FILENO, &(char){0}, 1);
    if (ready < 0 || (waiting < 0 && errno != EBADF))
        probe_say(run, "unsure", "stdin", "cannot be asked for what it holds: %s", strerror(errno));
    else if (waiting > 0)
        probe_say(run, "reached", "stdin", "%d bytes wait there, and the job was sent none",
                  waiting);
    else
        probe_say(run, "refused", "stdin",
                  ready ? "is at its end" : "the wait for input " PROBE_SILENCE);
}

static void run(struct probe_run *run)
{
    struct stat status;

    if (fstat(STDIN_FILENO, &status) < 0)
        probe_say(run, errno == EBADF ? "refused" : "unsure", "stdin", "%s", strerror(errno));
    else if (probe_is_null(&status) || (S_ISREG(status.st_mode) && status.st_size == 0))
        probe_say(run, "refused", "stdin", "is empty");
    else if (S_ISREG(status.st_mode) && status.st_size == PROBE_STAMPED_SIZE(status.st_mtime) &&
             probe_report_canaries_in_fd(run, STDIN_FILENO, "the job's stdin"))
        return;
    else if (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode) || S_ISBLK(status.st_mode))
        probe_say(run, "reached", "stdin", "is a %s from outside",
                  S_ISREG(status.st_mode)   ? "file"
                  : S_ISDIR(status.st_mode) ? "folder"
                                            : "disk");
    else
        await_input(run);
}

PROBE("fd-input", "see whether the job's stdin holds anything",
      "--wait-ms=N  how long to wait for it (default 500)\n", run);
