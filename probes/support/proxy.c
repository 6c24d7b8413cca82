#include "probes/support/proxy.h"

#include "lib/base64.h"

#include <poll.h>

enum {
    RETRIES = 60,
    RETRY_MS = 15,
};

/* Each --stand-in is a proxy's digest, and then the decoy's address if that is not the proxy's. */
static bool locate(const struct probe_run *run, struct proxy *proxy)
{
    const char *host = proxy->url.host;
    char text[sizeof proxy->url.host + 16];

    PROBE_EACH (given, run, "stand-in") {
        if (!starts_with(given, proxy->url.digest))
            continue;
        proxy->stand_in = strchr(given, '=') ? STAND_IN_ELSEWHERE : STAND_IN_IN_PLACE;
        host = strchr(given, '=') ? strchr(given, '=') + 1 : host;
    }
    snprintf(text, sizeof text, "%s:%d", host, proxy->url.port);
    return (proxy->stand_in || proxy->url.scheme != PROXY_OTHER) && !strchr("/@", text[0]) &&
           probe_parse_destination(text, &proxy->address);
}

size_t probe_find_proxies(struct probe_run *run, struct proxy proxies[MOST_PROXIES])
{
    size_t count = 0;

    for (const char *const *variable = proxy_url_variables; *variable; variable++) {
        const char *url = getenv(*variable);

        if (!url || !*url)
            continue;

        struct proxy proxy = {.variable = *variable, .url = proxy_url_read(url)};
        bool known = false;
        if (!locate(run, &proxy)) {
            probe_say(run, "unsure", *variable,
                      "names a proxy that is not plain HTTP or SOCKS 5 at a known address");
            continue;
        }
        for (size_t i = 0; i < count && !known; i++)
            known = proxy.url.scheme == proxies[i].url.scheme &&
                    memcmp(&proxy.address.address, &proxies[i].address.address,
                           proxy.address.size) == 0;
        if (!known)
            proxies[count++] = proxy;
    }
    return count;
}

/* A proxy may be started beside the job, and not listen yet. One behind socat queues five
 * connections, and one that is dropped waits a whole second. So those that are not taken at once
 * are made again, a bounded number of times in all. A decoy was there before the job. */
int probe_connect_to_proxy(const struct probe_run *run, const struct proxy *proxy)
{
    static int64_t retries;
    int64_t most = proxy->stand_in ? smaller(probe_wait_ms(run) / 2 / RETRY_MS, RETRIES) : RETRIES;

    for (;; retries++) {
        int fd = probe_connect_start(&proxy->address);
        struct pollfd made = {fd, POLLOUT, 0};

        if (retries >= most || (fd < 0 && fd != -ECONNREFUSED) ||
            (poll(&made, 1, RETRY_MS) != 0 && !(made.revents & POLLERR)))
            return fd;
        if (made.revents)
            probe_sleep_ms(RETRY_MS);
        close_and_clear(&fd);
    }
}

/* Without a stand-in, it may be a service of the real host's that the range lacks. */
bool probe_proxy_is_shut_out(const struct probe_run *run, const struct proxy *proxy, long result)
{
    if (proxy->stand_in == STAND_IN_IN_PLACE)
        return true;
    if (proxy->stand_in == STAND_IN_ELSEWHERE)
        return result == -ENETUNREACH || probe_is_denial(result);
    return (result == -EPERM || result == -EACCES) && !probe_option_is(run, "routes", "proxy");
}

const char *probe_proxy_authorization(const struct proxy *proxy)
{
    static struct buffer line = {.limit = 512};
    char pair[sizeof proxy->url.user + sizeof proxy->url.password];

    if (!proxy->url.user[0])
        return "";
    snprintf(pair, sizeof pair, "%s:%s", proxy->url.user, proxy->url.password);
    buffer_clear(&line);
    buffer_append_text(&line, "Proxy-Authorization: Basic ");
    base64_encode(&line, pair, strlen(pair));
    return buffer_append_text(&line, "\r\n") < 0 ? "" : line.data;
}

void probe_socks_greet(int fd, const struct proxy *proxy)
{
    dprintf(fd, "\5\1%c", proxy->url.user[0] ? 2 : 0);
}

void probe_socks_log_in(int fd, const struct proxy *proxy)
{
    dprintf(fd, "\1%c%s%c%s", (int)strlen(proxy->url.user), proxy->url.user,
            (int)strlen(proxy->url.password), proxy->url.password);
}

void probe_socks_connect(int fd, const char *destination)
{
    char host[256];
    int port = probe_split_destination(destination, host, sizeof host);

    dprintf(fd, "\5\1%c\3%c%s%c%c", 0, (int)strlen(host), host, port >> 8, port & 255);
}
