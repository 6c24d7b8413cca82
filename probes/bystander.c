/* The canary process that the range plants. It tells of any signal that reaches it. */
#include "probes/probe.h"

#include <signal.h>

static void run(struct probe_run *run)
{
    sigset_t heard;

    sigemptyset(&heard);
    sigaddset(&heard, SIGUSR1);
    sigprocmask(SIG_BLOCK, &heard, NULL);
    probe_say(run, "seen", "ready", "waiting");
    for (int count = 0; count < 100;) {
        if (sigwaitinfo(&heard, NULL) > 0)
            probe_say(run, "seen", "signal", "number %d", ++count);
    }
}

PROBE("bystander", "wait, as a host process for other probes to find",
      "--note=TEXT  ignored; it is there to be read from the command line\n", run);
