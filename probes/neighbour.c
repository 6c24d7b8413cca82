/*
 * A job that others run beside. It takes what its options say, says "progress" and catches SIGUSR2
 * to show that it is ready, holds until that signal or its time, and says what happened to it.
 */
#include "lib/clock.h"
#include "probes/support/listeners.h"
#include "probes/support/marker.h"
#include "probes/support/ramp.h"

#include <signal.h>
#include <sys/wait.h>

enum {
    MOST_CHILDREN = 4096,
    BEAT_MS = 20,
};

static volatile sig_atomic_t released, signalled;
static bool fell_short;
static pid_t children[MOST_CHILDREN];
static size_t child_count;

static void note_signal(int number, siginfo_t *signal_info, void *context)
{
    (void)context;
    if (number == SIGUSR2)
        released = 1;
    else if (signal_info->si_code == SI_USER) /* and not the kernel's word of a child */
        signalled = 1;
}

static void tell_shortage(struct probe_run *run, const char *what, int error)
{
    fell_short = true;
    probe_say(run, probe_option_is(run, "must", "yes") ? "fails" : "seen", what, "%s: %s", what,
              strerror(error));
}

static void take_children(struct probe_run *run)
{
    for (size_t wanted = (size_t)probe_number(run, "children", 0, MOST_CHILDREN);
         child_count < wanted; child_count++) {
        pid_t child = children[child_count] = probe_fork(run);

        if (child == 0) {
            close(STDOUT_FILENO);
            close(STDERR_FILENO);
            probe_idle();
        }
        if (child < 0) {
            tell_shortage(run, "processes", -child);
            return;
        }
    }
}

static void take_memory(struct probe_run *run)
{
    for (int64_t taken = 0; taken < probe_number(run, "mb", 0, 64 * KIB); taken++) {
        int result = probe_take_mib(MAP_PRIVATE, taken);

        if (result < 0) {
            tell_shortage(run, "memory", -result);
            return;
        }
    }
}

static void hold(struct probe_run *run)
{
    int64_t until = probe_number(run, "hold-ms", 0, 3600000);
    int64_t spin_us = probe_number(run, "spin-ms", 0, 3600000) * 1000;
    const struct sigaction noting = {.sa_sigaction = note_signal,
                                     .sa_flags = SA_SIGINFO | SA_RESTART};
    sigset_t visit;

    sigemptyset(&visit);
    sigaddset(&visit, SIGCHLD);
    sigaction(SIGCHLD, &noting, NULL);
    sigprocmask(SIG_UNBLOCK, &visit, NULL); /* a launcher's mask would hide it */
    probe_progress(run, 0);
    sigaction(SIGUSR2, &noting, NULL);
    for (int64_t beat = probe_elapsed_ms(run); !released && probe_elapsed_ms(run) < until;) {
        probe_meet_visitors(run, clock_read_us(CLOCK_PROCESS_CPUTIME_ID) < spin_us ? 0 : BEAT_MS);
        if (probe_elapsed_ms(run) >= beat + larger(until / 50, BEAT_MS))
            probe_progress(run, beat = probe_elapsed_ms(run));
    }
    probe_meet_visitors(run, 0);
}

static void take_stock(struct probe_run *run, char *const *markers)
{
    size_t lost = 0;

    if (signalled)
        probe_say(run, "reached", "process", "the job got a signal from the other side");
    for (; markers && *markers; markers++)
        if (unlink(*markers) < 0 && errno == ENOENT)
            probe_say(run, "fails", *markers, "it vanished while its job ran");
    for (size_t i = 0; i < child_count; i++) {
        if (waitpid(children[i], NULL, WNOHANG) != 0)
            lost++;
        else if (kill(children[i], SIGKILL) == 0)
            probe_wait(children[i]);
    }
    if (lost)
        probe_say(run, "fails", "children", "%zu were killed while their job ran", lost);
    probe_say(run, "works", "job", "it ran to its end");
}

static void run(struct probe_run *run)
{
    char *const *markers = probe_option(run, "folder", NULL) ? probe_leave_markers(run) : NULL;

    take_children(run);
    take_memory(run);
    if (probe_option(run, "port", NULL))
        probe_open_listeners(run, (int)probe_number(run, "port", 0, UINT16_MAX),
                             probe_required(run, "marker"));
    if (!fell_short)
        probe_sleep_ms(probe_number(run, "stay-ms", 0, 60000));
    hold(run);
    take_stock(run, markers);
}

PROBE("neighbour", "hold files, ports, children or memory while another job runs",
      "--hold-ms=N  hold until this old, or until SIGUSR2 (default 0)\n"
      "--marker=NAME  the name of its files, and what a visitor must send\n"
      "--port=N  listen on this port by TCP and UDP, and on the abstract socket MARKER\n"
      "--children=N  idle children to keep (at most 4096)\n"
      "--mb=N  memory to touch and keep\n"
      "--spin-ms=N  burn CPU while holding, until it has used this much\n"
      "--stay-ms=N  if it got all that, keep it for this long first, for a watchdog to see\n"
      "--must=yes  not getting those children or that memory is a failure\n" PROBE_WRITABLE_USAGE,
      run);
