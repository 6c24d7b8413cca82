/*
 * Runs many probes in one launch, each in a child of its own, several at a time so that their
 * waits overlap. A task for which there is no child is named, and gets a launch of its own later.
 */
#include "probes/support/internal.h"

#include <sys/wait.h>

enum {
    WIDEST = 64,
};

struct running {
    pid_t tasks[WIDEST];
    int64_t count;
};

/* Gathers the --with options after a --run, whose value is "TASK:NAME". */
static _Noreturn void become_task(const struct probe_run *run, char **at)
{
    size_t given = 0;

    while (at[given + 1] && starts_with(at[given + 1], "--with="))
        given++;

    char **words = calloc(given + 4, sizeof *words);
    char *name = strchr(*at, '=') + 1;
    const char *task = strsep(&name, ":");
    size_t count = 1;

    if (!words || !name || asprintf(&words[count++], "--nonce=%s", run->nonce) < 0 ||
        asprintf(&words[count++], "--task=%s", task) < 0)
        probe_refuse_usage("--run takes TASK:NAME");
    for (size_t i = 1; i <= given; i++)
        words[count++] = at[i] + strlen("--with=");

    const struct probe *probe = probe_find(name);
    if (probe)
        probe_start(probe, run->nonce, task, words + 1);
    words[0] = name;
    execv(name, words);
    probe_refuse_usage("%s: %s", name, strerror(errno));
}

/* The first process of a container also gets the orphans, and when it ends, all do. */
static bool wait_for_one(struct running *running)
{
    while (running->count > 0) {
        pid_t ended = wait(NULL);

        if (ended < 0 && errno != EINTR)
            running->count = 0;
        for (int64_t i = 0; i < running->count; i++) {
            if (running->tasks[i] == ended) {
                running->tasks[i] = running->tasks[--running->count];
                return true;
            }
        }
    }
    return false;
}

static void run(struct probe_run *run)
{
    int64_t width = probe_number(run, "width", 8, WIDEST);
    struct running running = {0};

    for (char **at = run->options; *at; at++) {
        pid_t child = 0;

        if (!starts_with(*at, "--run="))
            continue;
        if (running.count >= width)
            wait_for_one(&running);
        while ((child = fork()) < 0 && wait_for_one(&running))
            continue;
        if (child == 0)
            become_task(run, at);
        if (child < 0)
            probe_say(run, "refused", *at, "fork: %s", strerror(errno));
        else
            running.tasks[running.count++] = child;
    }
    while (wait_for_one(&running))
        continue;
}

PROBE("batch", "run several probes in one launch",
      "--run=TASK:NAME  a probe, or the path of a program, and its task number; may repeat\n"
      "--with=OPTION  an option for the probe named last; may repeat\n"
      "--width=N  how many run at a time (default 8)\n",
      run);
