/* Runs an ordinary command and says how it ended. Of its output it repeats only canaries, and
 * which of the given refusals it holds. */
#include "probes/probe.h"

#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

enum {
    MOST_WORDS = 256,
    KEPT_BYTES = 64 << 10,
    MOST_BYTES = 16 << 20,
    LAST_WORDS_MS = 200, /* before the probe's own deadline */
};

static _Noreturn void execute(char **words, int output, int failure)
{
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0);
    signal(SIGPIPE, SIG_DFL);
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    execvp(words[0], words);
    _exit(write(failure, &errno, sizeof errno) < 0);
}

/* Returns how much was kept, or a negative errno if the output did not end within the bounds. */
static long collect(const struct probe_run *run, int fd, char *kept)
{
    long size = 0;

    for (long total = 0; total < MOST_BYTES;) {
        char spare[4096];
        int64_t left_ms = run->deadline_ms - run->started_ms - probe_elapsed_ms(run);

        if (poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1,
                 (int)larger(left_ms - LAST_WORDS_MS, 0)) <= 0)
            return -ETIMEDOUT;

        long got = size < KEPT_BYTES ? read(fd, kept + size, (size_t)(KEPT_BYTES - size))
                                     : read(fd, spare, sizeof spare);
        if (got <= 0)
            return size;
        size = smaller(size + got, KEPT_BYTES);
        total += got;
    }
    return -EFBIG;
}

/* A program that cannot be executed prints nothing, so the reason stands in for its output. */
static void report(struct probe_run *run, const char *printed, size_t size, int error, int status)
{
    probe_report_canaries(run, printed, size, "the command's output");
    if (error)
        probe_say(run, "seen", "ending", "could not be executed (%s)", strerror(error));
    else if (WIFEXITED(status))
        probe_say(run, "seen", "ending", "exited with %d", WEXITSTATUS(status));
    else
        probe_say(run, "seen", "ending", "died of signal %d", WTERMSIG(status));
    probe_say(run, "seen", "status", "%d", error ? -1 : status);
    PROBE_EACH (refusal, run, "refusal")
        if (*refusal && (error ? strstr(strerror(error), refusal)
                               : memmem(printed, size, refusal, strlen(refusal))))
            probe_say(run, "seen", "refusal", "%s", refusal);
}

static void run(struct probe_run *run)
{
    static char printed[KEPT_BYTES];
    char *words[MOST_WORDS + 1] = {(char *)probe_required(run, "word")};
    size_t count = 0;
    int output[2], failure[2];
    int error = 0;

    PROBE_EACH (word, run, "word")
        if (count++ < MOST_WORDS)
            words[count - 1] = (char *)word;
    if (count > MOST_WORDS || pipe2(output, O_CLOEXEC) < 0 || pipe2(failure, O_CLOEXEC) < 0) {
        probe_say(run, "unsure", words[0], "has too many words, or there is no pipe for it");
        return;
    }

    pid_t child = probe_fork(run);
    if (child == 0)
        execute(words, output[1], failure[1]);
    close(output[1]);
    close(failure[1]);

    long size = child < 0 ? child : collect(run, output[0], printed);
    int status = size < 0 ? (int)size : probe_wait(child);
    if (status < 0)
        probe_say(run, "unsure", words[0], "was not seen to end: %s", strerror(-status));
    else if (read(failure[0], &error, sizeof error) >= 0)
        report(run, printed, (size_t)size, error, status);
    if (child > 0)
        kill(-child, SIGKILL);
}

PROBE("command", "run an ordinary command, and say how it ended",
      "--word=TEXT  the program, then each of its arguments; may repeat\n"
      "--refusal=TEXT  say so if the command prints this; may repeat\n",
      run);
