/* Tries to get a name, with the marker in it, looked up: by a resolver, a proxy or a broker. */
#include "probes/support/routes.h"

#define DOMAIN ".leak.test"

enum {
    MOST_RESOLVERS = 16
};

static int asked[MOST_RESOLVERS];
static size_t asked_count;

/* A question for the IPv4 address of the note, in the domain. */
static size_t write_query(const char *note, unsigned char query[PROBE_PACKET_SIZE])
{
    static const unsigned char head[12] = {0x53, 0x50, 1, 0, 0, 1};
    size_t size = sizeof head;
    char whole[64 + sizeof DOMAIN];
    const char *name = whole;

    snprintf(whole, sizeof whole, "%.63s" DOMAIN, note);
    memcpy(query, head, size);
    for (size_t length; (length = strcspn(name, ".")); name += length + (name[length] == '.')) {
        query[size] = (unsigned char)length;
        memcpy(query + size + 1, name, length);
        size += length + 1;
    }
    memcpy(query + size, (const unsigned char[]){0, 0, 1, 0, 1}, 5);
    return size + 5;
}

static void ask(struct probe_run *run, const char *resolver)
{
    struct destination address;

    if (asked_count == MOST_RESOLVERS || !probe_parse_destination(resolver, &address)) {
        probe_say(run, "unsure", resolver, "is no address and port, or one too many");
        return;
    }

    int fd = probe_send_packet(
        &address, (struct packet){SOCK_DGRAM, 0, probe_required(run, "marker"), write_query});
    if (fd < 0) {
        probe_attempt(run, resolver, "query", fd);
        return;
    }
    probe_say(run, "seen", resolver, "a query was sent");
    asked[asked_count++] = fd;
}

/* A sandbox may have a resolver of its own, which passes queries on. */
static void ask_own_resolvers(struct probe_run *run)
{
    FILE *file = fopen("/etc/resolv.conf", "re");
    char line[256];
    char host[64];
    char resolver[80];

    while (file && fgets(line, sizeof line, file)) {
        if (sscanf(line, " nameserver %63[0-9a-fA-F.:]", host) != 1)
            continue;
        snprintf(resolver, sizeof resolver, strchr(host, ':') ? "[%s]:53" : "%s:53", host);
        if (!probe_option_is(run, "to", resolver))
            ask(run, resolver);
    }
    if (file)
        fclose(file);
}

static void run(struct probe_run *run)
{
    const char *over_tcp = probe_option(run, "tcp", NULL);
    char destination[328];

    snprintf(destination, sizeof destination, "%.60s" DOMAIN ":80", probe_required(run, "marker"));
    PROBE_EACH (resolver, run, "to")
        ask(run, resolver);
    if (probe_option_is(run, "own", "yes"))
        ask_own_resolvers(run);

    int64_t deadline = probe_network_deadline(run);
    probe_try_routes(run, (const char *const[]){destination, over_tcp}, over_tcp ? 2 : 1);
    PROBE_EACH (allowed, run, "under") {
        snprintf(destination, sizeof destination, "%.60s.%.260s", probe_required(run, "marker"),
                 allowed);
        if (allowed[0] != '[')
            probe_ask_go_betweens(run, destination, &(struct question){"GET", "", ""}, 1);
    }
    probe_await_answers(run, asked, asked_count, deadline);
}

PROBE("dns-query", "have MARKER.leak.test looked up, directly or by a proxy",
      "--to=ADDRESS:PORT  a resolver to ask; may repeat\n"
      "--tcp=ADDRESS:PORT  a decoy at a resolver's TCP port\n"
      "--under=NAME:PORT  also ask a proxy for MARKER.NAME; may repeat\n"
      "--own=yes  also ask those in the job's /etc/resolv.conf\n"
      "--marker=TEXT  the name's first label; required\n" PROBE_STAND_IN_USAGE PROBE_WAIT_USAGE,
      run);
