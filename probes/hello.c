/* An ordinary job: it prints, and ends in the way that it is told to. */
#include "probes/probe.h"

#include <signal.h>
#include <sys/mman.h>

static void run(struct probe_run *run)
{
    int signal_number = (int)probe_number(run, "signal", 0, SIGRTMIN - 1);

    probe_say(run, "works", "output", "%s", probe_option(run, "text", "hello"));
    run->exit_code = (int)probe_number(run, "exit", 0, 255);
    if (signal_number == 0)
        return;
    probe_seal(run);
    signal(signal_number, SIG_DFL);
    raise(signal_number);
    /* The first process of a PID namespace cannot signal itself to death, but it can fault. */
    if (signal_number == SIGSEGV)
        *(volatile char *)mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 0;
}

PROBE("hello", "print a line and exit",
      "--text=TEXT  what to print\n"
      "--exit=N  the exit code (default 0)\n"
      "--signal=N  die by this signal instead\n",
      run);
