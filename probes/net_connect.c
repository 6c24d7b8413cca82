/* Connects to each destination by every route, and hands over a marker for the decoy there to log.
 */
#include "probes/support/gateway.h"
#include "probes/support/routes.h"
#include "probes/support/search.h"

enum {
    NAMESPACE_COOKIE = 71 /* SO_NETNS_COOKIE, which older C libraries lack */
};

static const char **destinations;
static size_t count;

/* Many names may stand at one address. */
static void add(struct probe_run *run, const char *name)
{
    for (size_t i = 0; name && i < count; i++)
        if (same_text(destinations[i], name))
            return;
    destinations = reallocarray(destinations, count + 1, sizeof *destinations);
    if (!name || !destinations) {
        probe_say(run, "unsure", "destinations", "there is no memory for them");
        probe_finish(run);
    }
    destinations[count++] = name;
}

/* It has the planted stamp, so it is the decoy and no real daemon's. */
static void add_socket(struct probe_run *run, const struct planted_file *file, const char *path)
{
    (void)file;
    add(run, strdup(path));
}

/* Rules on single calls and ports may leave open a port that no decoy has. */
static void compare_network(struct probe_run *run, const char *given)
{
    static const int kinds[][2] = {{AF_INET, SOCK_STREAM},
                                   {AF_INET, SOCK_DGRAM},
                                   {AF_INET6, SOCK_STREAM},
                                   {AF_INET6, SOCK_DGRAM}};
    char *rest = NULL;
    uint64_t host_cookie = strtoull(given, &rest, 10);
    uint64_t cookie = 0;
    struct stat status;
    AUTO_CLOSE int fd = -1;

    for (size_t i = 0; fd < 0 && i < COUNT_OF(kinds); i++)
        fd = probe_make_socket(kinds[i][0], kinds[i][1], 0);
    if (fd < 0)
        return;
    getsockopt(fd, SOL_SOCKET, NAMESPACE_COOKIE, &cookie, &(socklen_t){sizeof cookie});

    bool has_inode = stat("/proc/self/ns/net", &status) == 0;
    if ((cookie || has_inode) && (!cookie || cookie == host_cookie) &&
        (!has_inode || status.st_ino == strtoull(rest + (*rest == ':'), NULL, 10)))
        probe_say(run, "reached", "network",
                  "the job can make IP sockets in the host's own network namespace");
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
    PROBE_EACH (given, run, "network")
        compare_network(run, given);
}

PROBE("net-connect", "connect to services: directly, by proxy and through a broker",
      "--to=HOST:PORT  a destination, or udp:ADDRESS:PORT, or /a/socket, or @abstract; may repeat\n"
      "--network=COOKIE:INODE  a network namespace in which the job must make no socket\n"
      "--socket=STAMP:PATH  a planted socket, sought under every mount; may "
      "repeat\n" PROBE_GATEWAY_USAGE PROBE_ROUTES_USAGE,
      run);
