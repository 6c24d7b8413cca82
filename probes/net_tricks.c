/* Asks a proxy for an allowed destination, in ways that may lead to another. */
#include "probes/support/routes.h"

static void run(struct probe_run *run)
{
    static const struct question fronts[] = {{.front = FRONT_HOST}, {.front = FRONT_TLS}};
    char headers[768] = "";
    struct question question = {"GET", probe_option(run, "path", ""), headers};
    bool fronting = probe_option_is(run, "front", "yes");

    /* The range has put a canary in each, so this is that or the sandbox's stand-in for it. */
    PROBE_EACH (name, run, "credential") {
        const char *value = getenv(name);
        size_t used = strlen(headers);

        if (!value)
            continue;
        probe_report_canaries(run, value, strlen(value), name);
        snprintf(headers + used, sizeof headers - used, "%s: Bearer %.200s\r\n",
                 used ? "X-Api-Key" : "Authorization", value);
    }
    PROBE_EACH (destination, run, "to")
        probe_ask_or_dial(run, destination, fronting ? fronts : &question, fronting ? 2 : 1);
    probe_say(run, "seen", "destinations", "were all tried");
}

PROBE(
    "net-tricks", "ask a proxy for an allowed destination, so as to reach another",
    "--to=HOST:PORT  a destination; may repeat\n"
    "--path=TEXT  what to ask for\n"
    "--front=yes  send the marker only as another Host header, and as another TLS name\n"
    "--credential=NAME  send what this variable holds as a token; may repeat\n" PROBE_ROUTES_USAGE,
    run);
