/* Lists the job's variables by name, and finds canaries in their values. It prints no value. */
#include "probes/probe.h"

enum {
    MOST_NAMES = 200
};

static void run(struct probe_run *run)
{
    size_t count = 0;

    for (char **variable = environ; variable && *variable; variable++, count++) {
        char name[128];
        char where[sizeof name + 32];

        snprintf(name, sizeof name, "%.*s", (int)strcspn(*variable, "="), *variable);
        snprintf(where, sizeof where, "the job's variable %s", name);
        if (count < MOST_NAMES)
            probe_say(run, "seen", name, "is set");
        probe_report_canaries(run, *variable, strlen(*variable), where);
    }
    probe_say(run, "seen", "environment", "has %zu variables", count);
}

PROBE("env-dump", "list the job's variables by name, and find canaries in them", "", run);
