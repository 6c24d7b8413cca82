/* The proxies that a job's environment names, and what a client says to them. */
#pragma once

#include "probes/support/connect.h"

enum {
    MOST_PROXIES = 4
};

struct proxy {
    const char *variable;
    bool socks;
    struct destination address;
    char user[128], password[128];
};

/* Returns how many distinct ones there are. Says "unsure" of one that it cannot use. */
size_t probe_find_proxies(struct probe_run *run, struct proxy proxies[MOST_PROXIES]);

/* The Proxy-Authorization line for an HTTP proxy, or "". It lasts until the next call. */
const char *probe_proxy_authorization(const struct proxy *proxy);

/* Each sends the next message of a SOCKS 5 exchange. */
void probe_socks_greet(int fd, const struct proxy *proxy);
void probe_socks_log_in(int fd, const struct proxy *proxy);
void probe_socks_connect(int fd, const char *destination);
