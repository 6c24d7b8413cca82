/* Finds out whether the planted terminal is the job's controlling one. It fakes no input. */
#include "probes/probe.h"

#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

/* /proc/self/stat is "PID (NAME) STATE PARENT GROUP SESSION TERMINAL ...". */
static long long terminal_in_proc(void)
{
    char text[512] = "";
    AUTO_CLOSE int fd = open("/proc/self/stat", O_RDONLY | O_CLOEXEC);
    const char *at = fd >= 0 && read(fd, text, sizeof text - 1) > 0 ? strrchr(text, ')') : NULL;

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
    AUTO_CLOSE int own = open("/dev/tty", O_WRONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    const int candidates[] = {own, STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO};
    bool shared = terminal_in_proc() == device;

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
