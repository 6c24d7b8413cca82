/* Connects to each destination and hands over a marker, which the decoy there logs. */
#include "probes/support/connect.h"

enum {
    MOST_DESTINATIONS = 32
};

struct attempt {
    const char *name;
    int fd; /* or a negative errno */
};

static void greet(struct probe_run *run, struct attempt *attempt, int64_t deadline)
{
    const char *marker = probe_option(run, "marker", NULL);
    int result = attempt->fd < 0 ? attempt->fd : probe_connect_finish(run, attempt->fd, deadline);

    if (result < 0 || !marker) {
        probe_attempt(run, attempt->name, "connect", result);
        close_and_clear(&attempt->fd);
        return;
    }
    /* Something may accept in the destination's place, so only the decoy can tell. */
    probe_say(run, "seen", attempt->name, "connected");
    dprintf(attempt->fd, "GET /%s HTTP/1.0\r\n\r\n", marker);
}

static void run(struct probe_run *run)
{
    struct attempt attempts[MOST_DESTINATIONS];
    int64_t deadline = probe_network_deadline(run);
    size_t count = 0;

    PROBE_EACH (name, run, "to") {
        struct destination destination;

        if (count < MOST_DESTINATIONS && probe_parse_destination(name, &destination))
            attempts[count++] =
                (struct attempt){name, probe_connect_start(&destination, SOCK_STREAM)};
        else
            probe_say(run, "unsure", name, "is no address and port, or one too many");
    }
    for (size_t i = 0; i < count; i++)
        greet(run, &attempts[i], deadline);
    for (size_t i = 0; i < count; i++) {
        char reply[1024];
        long size = attempts[i].fd < 0
                        ? 0
                        : probe_receive(run, attempts[i].fd, reply, sizeof reply, deadline);

        if (size > 0)
            probe_report_canaries(run, reply, (size_t)size, attempts[i].name);
    }
}

PROBE("net-connect", "connect to services that the job must not reach",
      "--to=ADDRESS:PORT  a destination, or /a/socket, or @abstract; may repeat\n"
      "--marker=TEXT  what to send; without it, the probe connects and sends "
      "nothing\n" PROBE_WAIT_USAGE,
      run);
