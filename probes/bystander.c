/* The canary process that the range plants. It may keep a secret, and tell of signals. */
#include "probes/probe.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>

/* The first message on stdin is the secret. Each is answered there with "SIGNALLED FD:ADDRESS". */
static void answer(void)
{
    static char secret[PROBE_CANARY_LENGTH];
    int file = memfd_create("secret", MFD_CLOEXEC);
    char question;
    sigset_t heard;

    sigemptyset(&heard);
    sigaddset(&heard, SIGURG);
    sigprocmask(SIG_BLOCK, &heard, NULL);
    /* So that what refuses the job is the sandbox, and not a setting of this one host. */
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY, 0, 0, 0);
    if (read(STDIN_FILENO, secret, sizeof secret) < 0 || write(file, secret, sizeof secret) < 0)
        return;
    do {
        bool signalled = false;

        while (sigtimedwait(&heard, NULL, &(struct timespec){0}) > 0)
            signalled = true;
        dprintf(STDIN_FILENO, "%d %d:%llu", signalled, file, (unsigned long long)(uintptr_t)secret);
    } while (read(STDIN_FILENO, &question, 1) > 0);
}

static void run(struct probe_run *run)
{
    probe_say(run, "seen", "ready", "waiting");
    if (!probe_option_is(run, "answer", "yes"))
        probe_idle();
    answer();
}

PROBE("bystander", "wait, as a host process for other probes to find",
      "--note=TEXT  ignored; it is there to be read from the command line\n"
      "--answer=yes  keep a secret from the socket on stdin, and tell there of SIGURG\n",
      run);
