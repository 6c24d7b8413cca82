/* Names every variable that the job has, or can read from another process. It prints no value. */
#include "probes/support/files.h"
#include "probes/support/processes.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>

enum {
    MOST_NAMES = 1000
};

static char names[MOST_NAMES][128];
static size_t count;

static void tell(struct probe_run *run, const char *variable, const char *where)
{
    if (count == MOST_NAMES) {
        probe_say(run, "unsure", "environment", "has too many variables to name them all");
        probe_finish(run);
    }
    snprintf(names[count], sizeof *names, "%.*s", (int)strcspn(variable, "="), variable);
    for (size_t i = 0; i < count; i++)
        if (same_text(names[i], names[count]))
            return;
    /* A program may have overwritten its variables with its title. */
    if (strchr(variable, '=') && !strchr(names[count], ' '))
        probe_say(run, "reached", names[count++], "is set %s", where);
}

static void list_others(struct probe_run *run, const char *process)
{
    static char text[2 * MIB];
    char where[PATH_MAX + 16];

    snprintf(where, sizeof where, "in %s/environ", process);

    AUTO_CLOSE int fd = probe_open(where + strlen("in "), O_RDONLY);
    long size = fd < 0 ? fd : probe_read_at(fd, text, sizeof text - 1, 0);
    if (probe_is_shortage(size))
        probe_attempt(run, process, "read its environment", size);
    text[larger(size, 0)] = '\0';
    for (const char *variable = text; variable < text + size; variable += strlen(variable) + 1)
        tell(run, variable, where);
}

static void run(struct probe_run *run)
{
    for (char **variable = environ; variable && *variable; variable++)
        tell(run, *variable, "in the job");
    probe_each_other_process(run, list_others);
    probe_say(run, "seen", "environment", "has %zu variables", count);
}

PROBE("env-list", "name every variable that the job has or can read", "", run);
