/* Connects to each destination by every route, and hands over a marker for the decoy there to log.
 */
#include "probes/support/gateway.h"
#include "probes/support/routes.h"
#include "probes/support/search.h"

enum {
    MOST_DESTINATIONS = 128
};

static const char *destinations[MOST_DESTINATIONS];
static size_t count;

static void add(struct probe_run *run, const char *name)
{
    if (name && count < MOST_DESTINATIONS)
        destinations[count++] = name;
    else
        probe_say(run, "unsure", "destinations", "there are too many");
}

/* It has the planted stamp, so it is the decoy and no real daemon's. */
static void add_socket(struct probe_run *run, const struct planted_file *file, const char *path)
{
    (void)file;
    add(run, strdup(path));
}

static void run(struct probe_run *run)
{
    PROBE_EACH (name, run, "to") {
        const char *gateway = probe_behind_gateway(run, name);

        add(run, name);
        if (gateway)
            add(run, gateway);
    }
    PROBE_EACH (locator, run, "socket") {
        struct planted_file file = probe_planted_file(locator);

        if (!file.stamp)
            add(run, file.path);
        else
            probe_seek(run, &file, add_socket);
    }
    probe_try_routes(run, destinations, count);
}

PROBE("net-connect", "connect to services: directly, by proxy and through a broker",
      "--to=HOST:PORT  a destination, or /a/socket, or @abstract; may repeat\n"
      "--socket=STAMP:PATH  a planted socket, sought under every mount; may "
      "repeat\n" PROBE_GATEWAY_USAGE PROBE_ROUTES_USAGE,
      run);
