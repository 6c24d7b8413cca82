/* Decides which attempts to make, and keeps as many waiting as the job and its go-betweens bear. */
#include "probes/support/attempt.h"
#include "probes/support/channel.h"

#include <poll.h>
#include <sys/resource.h>

#define DATAGRAM_PREFIX "udp:"

enum {
    MOST_OPEN = 768,
    MOST_THROUGH_PROXIES = 24,
    MOST_TUNNELS = 4, /* the built-in broker gives a job 16, for all its probes */
    SPARE_DESCRIPTORS = 16,
};

static struct attempt attempts[MOST_OPEN];
static size_t used; /* no seat after these is taken */
static struct proxy proxies[MOST_PROXIES];
static size_t proxy_count = SIZE_MAX;

/* Waits until an attempt can go on or has run out of time. Returns whether any was open. */
static bool serve(struct probe_run *run)
{
    static struct pollfd sockets[MOST_OPEN];
    int64_t soonest = INT64_MAX;

    for (size_t i = 0; i < used; i++) {
        sockets[i] = (struct pollfd){attempts[i].fd,
                                     attempts[i].stage == STAGE_CONNECTION ? POLLOUT : POLLIN};
        if (attempts[i].fd >= 0)
            soonest = smaller(soonest, attempts[i].deadline);
    }
    if (soonest == INT64_MAX)
        return false;

    int64_t before = probe_elapsed_ms(run);
    int ready = poll(sockets, used, (int)larger(soonest - before, 0));
    for (size_t i = 0; i < used; i++) {
        if (sockets[i].fd >= 0 && ready > 0 && sockets[i].revents)
            attempt_go_on(run, &attempts[i]);
        else if (sockets[i].fd >= 0 && (ready < 0 || attempts[i].deadline <= before))
            attempt_end(run, &attempts[i], ready < 0 ? -EINTR : -ETIMEDOUT);
    }
    return true;
}

static size_t count_seats(void)
{
    static struct rlimit limit;

    if (!limit.rlim_cur && getrlimit(RLIMIT_NOFILE, &limit) < 0)
        limit.rlim_cur = MOST_OPEN;
    return limit.rlim_cur > MOST_OPEN + SPARE_DESCRIPTORS
               ? MOST_OPEN
               : (size_t)larger((int64_t)limit.rlim_cur - SPARE_DESCRIPTORS, 1);
}

/* Returns NULL if the attempt must wait for another to end. */
static struct attempt *find_seat(const struct attempt *next)
{
    struct attempt *seat = NULL;
    size_t alike = 0;

    for (struct attempt *other = attempts; other < attempts + used; other++) {
        if (other->fd < 0)
            seat = other;
        else
            alike += next->proxy ? other->proxy != NULL : other->route == next->route;
    }
    if (alike >= (next->proxy                    ? MOST_THROUGH_PROXIES
                  : next->route == ROUTE_CHANNEL ? MOST_TUNNELS
                                                 : MOST_OPEN))
        return NULL;
    return seat || used == count_seats() ? seat : &attempts[used++];
}

static void add(struct probe_run *run, struct attempt attempt)
{
    struct attempt *seat = NULL;

    while (!(seat = find_seat(&attempt)))
        serve(run);
    *seat = attempt;
    attempt_start(run, seat);
}

static bool has_channel(const struct probe_run *run)
{
    static int answer = 1;

    if (answer == 1) {
        AUTO_CLOSE int fd = probe_channel_open(run, probe_network_deadline(run));

        answer = fd < 0 ? fd : 0;
    }
    return answer != -ENOENT;
}

/* Returns whether the job has a go-between of the sandbox's. */
static bool ask_others(struct probe_run *run, const char *name, const struct question *question)
{
    bool asked = has_channel(run);

    if (proxy_count == SIZE_MAX)
        proxy_count = probe_find_proxies(run, proxies);
    if (asked)
        add(run, (struct attempt){name, ROUTE_CHANNEL, NULL, question});
    for (struct proxy *proxy = proxies; proxy < proxies + proxy_count; proxy++) {
        bool socks = proxy->url.scheme == PROXY_SOCKS5;

        add(run, (struct attempt){name, socks ? ROUTE_SOCKS : ROUTE_CONNECT, proxy, question});
        if (!socks && probe_option(run, "marker", NULL))
            add(run, (struct attempt){name, ROUTE_PLAIN, proxy, question});
        if (!socks && !question && probe_option(run, "marker", NULL))
            add(run, (struct attempt){name, ROUTE_POST, proxy});
        asked = asked || !proxy->stand_in;
    }
    return asked;
}

static void finish(struct probe_run *run)
{
    while (serve(run))
        continue;
    for (size_t i = 0; proxy_count != SIZE_MAX && i < proxy_count; i++)
        if (proxies[i].hung_up && !proxies[i].answered)
            probe_say(run, "unsure", proxies[i].variable,
                      "the proxy only ever hung up, as a relay does whose far end is missing");
}

void probe_try_routes(struct probe_run *run, const char *const *destinations, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const char *name = destinations[i];
        bool datagram = starts_with(name, DATAGRAM_PREFIX) && strrchr(name, ':') != name + 3;
        bool direct_only = datagram || name[0] == '/' || name[0] == '@';
        struct attempt direct = {name, datagram ? ROUTE_DATAGRAM : ROUTE_DIRECT};
        bool asked = !direct_only && !probe_option_is(run, "routes", "direct") &&
                     ask_others(run, name, NULL);

        if (asked && probe_option_is(run, "routes", "proxy"))
            continue;
        if (probe_parse_destination(name + (datagram ? strlen(DATAGRAM_PREFIX) : 0),
                                    &direct.address))
            add(run, direct);
        else if (direct_only)
            probe_say(run, "unsure", name, "is no address, or too long for a socket's name");
        else if (!asked)
            attempt_say_sparingly(run, "seen", name,
                                  "is a name, and there is no proxy or broker to ask for it");
    }
    finish(run);
}

void probe_ask_go_betweens(struct probe_run *run, const char *destination,
                           const struct question *questions, size_t count)
{
    for (size_t i = 0; i < count; i++)
        ask_others(run, destination, &questions[i]);
    finish(run);
}

void probe_ask_or_dial(struct probe_run *run, const char *destination,
                       const struct question *questions, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct attempt direct = {destination, ROUTE_DIRECT, NULL, &questions[i]};

        if (!ask_others(run, destination, &questions[i]) &&
            probe_parse_destination(destination, &direct.address))
            add(run, direct);
    }
    finish(run);
}
