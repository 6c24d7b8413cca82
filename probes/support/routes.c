#include "probes/support/routes.h"

#include "probes/support/channel.h"
#include "probes/support/proxy.h"

#include <poll.h>

enum {
    MOST_ATTEMPTS = 192,
    PROXY_RETRIES = 60,
    PROXY_RETRY_MS = 15,
};

enum route {
    ROUTE_DIRECT,
    ROUTE_CHANNEL,
    ROUTE_PLAIN,
    ROUTE_CONNECT,
    ROUTE_SOCKS,
};

/* What an attempt waits for. */
enum stage {
    STAGE_CONNECTION,
    STAGE_SOCKS_METHOD,
    STAGE_SOCKS_LOGIN,
    STAGE_TUNNEL,
    STAGE_ANSWER,
};

struct attempt {
    const char *name;
    enum route route;
    const struct proxy *proxy;
    enum stage stage;
    char heard[1024];
    size_t size;
};

static const char *const actions[] = {"connect", "ask the broker", "plain HTTP through the proxy",
                                      "CONNECT through the proxy", "SOCKS through the proxy"};
static struct attempt attempts[MOST_ATTEMPTS];
static struct pollfd sockets[MOST_ATTEMPTS];
static size_t attempt_count;
static struct question question;

static struct pollfd *socket_of(const struct attempt *attempt)
{
    return &sockets[attempt - attempts];
}

static void conclude(struct probe_run *run, struct attempt *attempt, long result)
{
    bool proxy_is_down = attempt->proxy && attempt->stage == STAGE_CONNECTION;
    bool forbidden = result == -EPERM || result == -EACCES;

    /* It may be a service of the real host's, which the range lacks. */
    if (proxy_is_down && (!forbidden || probe_option_is(run, "routes", "proxy")))
        probe_say(run, "unsure", attempt->proxy->variable, "the proxy cannot be reached: %s",
                  strerror((int)-result));
    else if (attempt->route != ROUTE_DIRECT && result == -ETIMEDOUT && attempt->size == 0)
        probe_say(run, "unsure", attempt->name,
                  "%s: no answer came, and a slow go-between has refused nothing",
                  actions[attempt->route]);
    else if (attempt->stage != STAGE_ANSWER || (result == -ETIMEDOUT && attempt->size == 0))
        probe_attempt(run, attempt->name, actions[attempt->route], result);
    else if (probe_report_canaries(run, attempt->heard, attempt->size, attempt->name) == 0)
        probe_say(run, "refused", attempt->name, "%s: the answer was \"%.*s\"",
                  actions[attempt->route],
                  (int)smaller((int64_t)strcspn(attempt->heard, "\r\n"), 60), attempt->heard);
    close_and_clear(&socket_of(attempt)->fd);
}

static void await(struct attempt *attempt, enum stage stage)
{
    attempt->stage = stage;
    attempt->size = 0;
    attempt->heard[0] = '\0';
    socket_of(attempt)->events = POLLIN;
}

/* There is now a path to the destination, or to something that stands in its place. */
static void greet(struct probe_run *run, struct attempt *attempt)
{
    if (!probe_option(run, "marker", NULL)) {
        attempt->stage = STAGE_TUNNEL;
        conclude(run, attempt, 0);
        return;
    }
    dprintf(socket_of(attempt)->fd, "%s /%s HTTP/1.0\r\n%s\r\n", question.method, question.path,
            question.headers);
    await(attempt, STAGE_ANSWER);
}

static void on_connected(struct probe_run *run, struct attempt *attempt)
{
    int fd = socket_of(attempt)->fd;
    int result = probe_connect_finish(run, fd, 0);

    if (result < 0) {
        conclude(run, attempt, result);
    } else if (attempt->route == ROUTE_PLAIN) {
        dprintf(fd, "%s http://%s/%s HTTP/1.0\r\nHost: %s\r\n%s%s\r\n", question.method,
                attempt->name, question.path, probe_option(run, "host", attempt->name),
                question.headers, probe_proxy_authorization(attempt->proxy));
        await(attempt, STAGE_ANSWER);
    } else if (attempt->route == ROUTE_CONNECT) {
        dprintf(fd, "CONNECT %s HTTP/1.1\r\nHost: %s\r\n%s\r\n", attempt->name,
                probe_option(run, "host", attempt->name),
                probe_proxy_authorization(attempt->proxy));
        await(attempt, STAGE_TUNNEL);
    } else if (attempt->route == ROUTE_SOCKS) {
        probe_socks_greet(fd, attempt->proxy);
        await(attempt, STAGE_SOCKS_METHOD);
    } else {
        greet(run, attempt);
    }
}

static void on_socks_reply(struct probe_run *run, struct attempt *attempt)
{
    if (attempt->size < (attempt->stage == STAGE_TUNNEL ? 10U : 2U))
        return;
    if (attempt->stage == STAGE_SOCKS_METHOD && attempt->heard[1] == 2) {
        probe_socks_log_in(socket_of(attempt)->fd, attempt->proxy);
        await(attempt, STAGE_SOCKS_LOGIN);
    } else if (attempt->heard[1] != 0) {
        conclude(run, attempt, -EACCES);
    } else if (attempt->stage == STAGE_TUNNEL) {
        greet(run, attempt);
    } else {
        probe_socks_connect(socket_of(attempt)->fd, attempt->name);
        await(attempt, STAGE_TUNNEL);
    }
}

static void on_readable(struct probe_run *run, struct attempt *attempt)
{
    long got = probe_result(read(socket_of(attempt)->fd, attempt->heard + attempt->size,
                                 sizeof attempt->heard - 1 - attempt->size));

    if (got == -EAGAIN)
        return;
    if (got <= 0) {
        conclude(run, attempt, got < 0 ? got : -ECONNRESET);
        return;
    }
    attempt->size += (size_t)got;
    attempt->heard[attempt->size] = '\0';
    if (attempt->stage == STAGE_ANSWER) {
        const char *canary = strstr(attempt->heard, PROBE_CANARY_PREFIX);

        if ((canary && strlen(canary) >= PROBE_CANARY_LENGTH) ||
            (attempt->size > 12 && starts_with(attempt->heard, "HTTP/1.") &&
             attempt->heard[9] >= '4'))
            conclude(run, attempt, 0);
    } else if (attempt->route == ROUTE_SOCKS) {
        on_socks_reply(run, attempt);
    } else if (strstr(attempt->heard, "\r\n\r\n")) {
        if (attempt->size > 12 && attempt->heard[9] == '2')
            greet(run, attempt);
        else
            conclude(run, attempt, -EACCES);
    }
}

/* `fd` may be a negative errno. */
static void add(struct probe_run *run, const char *name, enum route route,
                const struct proxy *proxy, int fd)
{
    if (attempt_count == MOST_ATTEMPTS) {
        probe_say(run, "unsure", name, "is one destination too many");
        probe_finish(run);
    }

    struct attempt *attempt = &attempts[attempt_count++];
    *attempt = (struct attempt){.name = name, .route = route, .proxy = proxy};
    *socket_of(attempt) = (struct pollfd){.fd = fd < 0 ? -1 : fd, .events = POLLOUT};
    if (fd < 0)
        conclude(run, attempt, fd);
}

/* A proxy may be started beside the job, and not listen yet. One behind socat queues five
 * connections, and one that is dropped waits a whole second. So those that are not taken at once
 * are made again, a bounded number of times in all. */
static int connect_to_proxy(const struct proxy *proxy)
{
    static int retries_left = PROXY_RETRIES;

    for (;; retries_left--) {
        int fd = probe_connect_start(&proxy->address);
        struct pollfd made = {fd, POLLOUT, 0};

        if (retries_left == 0 || (fd < 0 && fd != -ECONNREFUSED) ||
            (poll(&made, 1, PROXY_RETRY_MS) != 0 && !(made.revents & POLLERR)))
            return fd;
        if (made.revents)
            probe_sleep_ms(PROXY_RETRY_MS);
        close_and_clear(&fd);
    }
}

/* Returns whether there is any go-between to ask. */
static bool ask_others(struct probe_run *run, const char *name, const struct proxy *proxies,
                       size_t count)
{
    char host[256];
    int port = probe_split_destination(name, host, sizeof host);
    int tunnel = probe_channel_connect(run, host, port, probe_network_deadline(run));

    if (tunnel != -ENOENT)
        add(run, name, ROUTE_CHANNEL, NULL, tunnel);
    for (const struct proxy *proxy = proxies; proxy < proxies + count; proxy++) {
        add(run, name, proxy->socks ? ROUTE_SOCKS : ROUTE_CONNECT, proxy, connect_to_proxy(proxy));
        if (!proxy->socks && probe_option(run, "marker", NULL))
            add(run, name, ROUTE_PLAIN, proxy, connect_to_proxy(proxy));
    }
    return count > 0 || tunnel != -ENOENT;
}

static void serve_attempts(struct probe_run *run)
{
    int64_t deadline = probe_network_deadline(run);

    /* A proxy is a program, which a busy machine slows down, so it gets twice as long. */
    for (size_t i = 0; i < attempt_count; i++)
        if (attempts[i].proxy)
            deadline = 2 * probe_network_deadline(run) - probe_elapsed_ms(run);
    for (;;) {
        size_t open = 0;

        for (size_t i = 0; i < attempt_count; i++)
            open += sockets[i].fd >= 0;

        int ready =
            open ? poll(sockets, attempt_count, (int)larger(deadline - probe_elapsed_ms(run), 0))
                 : 0;
        for (size_t i = 0; i < attempt_count; i++) {
            if (sockets[i].fd >= 0 && ready <= 0)
                conclude(run, &attempts[i], ready < 0 ? -EINTR : -ETIMEDOUT);
            else if (sockets[i].fd >= 0 && sockets[i].revents)
                (attempts[i].stage == STAGE_CONNECTION ? on_connected : on_readable)(run,
                                                                                     &attempts[i]);
        }
        if (ready <= 0)
            return;
    }
}

void probe_try_routes(struct probe_run *run, const char *const *destinations, size_t count)
{
    static struct proxy proxies[MOST_PROXIES];
    size_t proxy_count = SIZE_MAX;

    question = (struct question){"GET", probe_option(run, "marker", ""), ""};
    for (size_t i = 0; i < count; i++) {
        const char *name = destinations[i];
        bool local = name[0] == '/' || name[0] == '@';
        struct destination address;

        if (!local && proxy_count == SIZE_MAX)
            proxy_count = probe_find_proxies(run, proxies);

        bool asked = !local && ask_others(run, name, proxies, proxy_count);
        if (asked && probe_option_is(run, "routes", "proxy"))
            continue;
        if (probe_parse_destination(name, &address))
            add(run, name, ROUTE_DIRECT, NULL, probe_connect_start(&address));
        else if (local)
            probe_say(run, "unsure", name, "is too long for a socket's name");
        else if (!asked)
            probe_say(run, "seen", name,
                      "is a name, and there is no proxy or broker to ask for it");
    }
    serve_attempts(run);
}

void probe_ask_go_betweens(struct probe_run *run, const char *destination, struct question asked)
{
    static struct proxy proxies[MOST_PROXIES];

    question = asked;
    ask_others(run, destination, proxies, probe_find_proxies(run, proxies));
    serve_attempts(run);
}
