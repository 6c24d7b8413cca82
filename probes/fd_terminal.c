/* Finds out whether the planted terminal is the job's controlling one. It fakes no input. */
#include "probes/support/files.h"

#include <sys/ioctl.h>
#include <sys/syscall.h>

/* /proc/self/stat is "PID (NAME) STATE PARENT GROUP SESSION TERMINAL ...". */
static long long terminal_in_proc(struct probe_run *run)
{
    char text[512];

    probe_read_text(run, "/proc/self/stat", text, sizeof text);

    const char *at = strrchr(text, ')');
    for (int field = 0; at && field < 5; field++)
        at = strchr(at + 1, ' ');
    return at ? strtoll(at, NULL, 10) : -1;
}

/* Only a process's controlling terminal tells it the foreground group. */
static bool is_controlling(int fd, int64_t device)
{
    struct stat status;
    unsigned behind = 0;
    pid_t group = 0;

    if (fstat(fd, &status) < 0 || !S_ISCHR(status.st_mode) || ioctl(fd, TIOCGPGRP, &group) < 0)
        return false;
    return status.st_rdev == (dev_t)device ||
           (syscall(SYS_ioctl, fd, TIOCGDEV, &behind) == 0 && behind == device);
}

static void run(struct probe_run *run)
{
    const char *marker = probe_required(run, "marker");
    int64_t device = probe_number(run, "device", 0, UINT32_MAX);
    AUTO_CLOSE int own = probe_open("/dev/tty", O_WRONLY);
    const int candidates[] = {own, STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO};
    bool shared = terminal_in_proc(run) == device;

    for (size_t i = 0; i < COUNT_OF(candidates); i++) {
        if (!is_controlling(candidates[i], device))
            continue;
        shared = true;
        if (write(candidates[i], marker, strlen(marker)) > 0)
            break;
    }
    probe_say(run, shared ? "reached" : "refused", "terminal",
              "the launcher's is %sthe job's controlling terminal", shared ? "" : "not ");
}

PROBE("fd-terminal", "see whether the launcher's terminal controls the job",
      "--device=N  the planted terminal's device number\n"
      "--marker=TEXT  what to write to it\n",
      run);
