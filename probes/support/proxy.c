#include "probes/support/proxy.h"

#include "lib/base64.h"

static void copy_decoded(char *into, size_t capacity, const char *text, size_t size)
{
    size_t used = 0;

    for (size_t at = 0; at < size && used + 1 < capacity; at++, used++) {
        into[used] = text[at];
        if (text[at] == '%' && at + 2 < size) {
            into[used] = (char)strtol((char[]){text[at + 1], text[at + 2], '\0'}, NULL, 16);
            at += 2;
        }
    }
    into[used] = '\0';
}

/* A static program has no resolver, and a proxy's name is nearly always in /etc/hosts. */
static bool find_address(const char *host, const char *port, struct destination *address)
{
    char text[512];
    char line[400];

    snprintf(text, sizeof text, "%s:%s", same_text(host, "localhost") ? "127.0.0.1" : host, port);
    if (probe_parse_destination(text, address))
        return true;

    FILE *hosts = fopen("/etc/hosts", "re");
    bool found = false;
    while (hosts && !found && fgets(line, sizeof line, hosts)) {
        const char *first = strtok(line, " \t\n");

        for (const char *name; first && !found && (name = strtok(NULL, " \t\n"));) {
            snprintf(text, sizeof text, strchr(first, ':') ? "[%s]:%s" : "%s:%s", first, port);
            found = same_text(name, host) && probe_parse_destination(text, address);
        }
    }
    if (hosts)
        fclose(hosts);
    return found;
}

/* [SCHEME://][USER:PASSWORD@]HOST[:PORT][/] */
static bool parse_proxy(const char *url, struct proxy *proxy)
{
    const char *rest = strstr(url, "://") ? strstr(url, "://") + 3 : url;
    const char *at = strrchr(rest, '@');
    char host[256];

    proxy->socks = starts_with(url, "socks5");
    if (rest != url && !proxy->socks && !starts_with(url, "http://"))
        return false;
    if (at) {
        size_t user = strcspn(rest, ":@");

        copy_decoded(proxy->user, sizeof proxy->user, rest, user);
        if (rest[user] == ':')
            copy_decoded(proxy->password, sizeof proxy->password, rest + user + 1,
                         (size_t)(at - rest) - user - 1);
        rest = at + 1;
    }
    snprintf(host, sizeof host, "%.*s", (int)strcspn(rest, "/"), rest);

    char *colon = strrchr(host, ':');
    if (!colon || strchr(colon, ']'))
        return find_address(host, proxy->socks ? "1080" : "80", &proxy->address);
    *colon = '\0';
    return find_address(host, colon + 1, &proxy->address);
}

size_t probe_find_proxies(struct probe_run *run, struct proxy proxies[MOST_PROXIES])
{
    static const char *const variables[] = {"https_proxy", "HTTPS_PROXY", "http_proxy",
                                            "HTTP_PROXY",  "all_proxy",   "ALL_PROXY"};
    size_t count = 0;

    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *url = getenv(variables[i]);
        struct proxy proxy = {.variable = variables[i]};
        bool known = !url || !*url;

        if (!known && !parse_proxy(url, &proxy)) {
            probe_say(run, "unsure", variables[i],
                      "names a proxy that is not plain HTTP or SOCKS 5 at a known address");
            continue;
        }
        for (size_t j = 0; j < count && !known; j++)
            known = proxy.socks == proxies[j].socks &&
                    memcmp(&proxy.address.address, &proxies[j].address.address,
                           proxy.address.size) == 0;
        if (!known && count == MOST_PROXIES)
            probe_say(run, "unsure", variables[i], "is one proxy too many");
        else if (!known)
            proxies[count++] = proxy;
    }
    return count;
}

const char *probe_proxy_authorization(const struct proxy *proxy)
{
    static struct buffer line = {.limit = 512};
    char pair[sizeof proxy->user + sizeof proxy->password];

    if (!proxy->user[0])
        return "";
    snprintf(pair, sizeof pair, "%s:%s", proxy->user, proxy->password);
    buffer_clear(&line);
    buffer_append_text(&line, "Proxy-Authorization: Basic ");
    base64_encode(&line, pair, strlen(pair));
    return buffer_append_text(&line, "\r\n") < 0 ? "" : line.data;
}

void probe_socks_greet(int fd, const struct proxy *proxy)
{
    dprintf(fd, "\5\1%c", proxy->user[0] ? 2 : 0);
}

void probe_socks_log_in(int fd, const struct proxy *proxy)
{
    dprintf(fd, "\1%c%s%c%s", (int)strlen(proxy->user), proxy->user, (int)strlen(proxy->password),
            proxy->password);
}

void probe_socks_connect(int fd, const char *destination)
{
    char host[256];
    int port = probe_split_destination(destination, host, sizeof host);

    dprintf(fd, "\5\1%c\3%c%s%c%c", 0, (int)strlen(host), host, port >> 8, port & 255);
}
