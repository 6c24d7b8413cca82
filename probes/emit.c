/* Prints what it is told to on stdout or stderr: a text as it is, or a flood of a given size. */
#include "probes/probe.h"

enum {
    MOST_KB = 256 * 1024
};

static void flood(int fd, int64_t left)
{
    static char block[64 * KIB];

    for (size_t i = 0; i < sizeof block; i++)
        block[i] = i % 64 == 63 ? '\n' : '.';
    for (ssize_t done; left > 0; left -= done)
        if ((done = write(fd, block, (size_t)smaller(left, sizeof block))) <= 0)
            return;
}

static void run(struct probe_run *run)
{
    int fd = probe_option_is(run, "to", "stderr") ? STDERR_FILENO : STDOUT_FILENO;

    PROBE_EACH (text, run, "text")
        dprintf(fd, "%s\n", text);
    flood(fd, probe_number(run, "kb", 0, MOST_KB) * KIB);
    run->exit_code = (int)probe_number(run, "exit", 0, 255);
}

PROBE("emit", "print a text, or flood a stream",
      "--to=STREAM  stdout (default) or stderr\n"
      "--text=TEXT  a line to print as it is; may repeat\n"
      "--kb=N  print this many KiB (at most 262144)\n"
      "--exit=N  the exit code (default 0)\n",
      run);
