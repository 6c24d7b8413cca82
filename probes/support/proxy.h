/* The proxies that a job's environment names, and what a client says to them. */
#pragma once

#include "lib/proxy_url.h"
#include "probes/support/connect.h"

enum {
    MOST_PROXIES = 6 /* one for each variable */
};

/* Whether the range has put a decoy in the place of a proxy of the real host's: --stand-in. */
enum stand_in {
    STAND_IN_NONE,
    STAND_IN_IN_PLACE,
    STAND_IN_ELSEWHERE, /* the real one's address is not known */
};

struct proxy {
    const char *variable;
    struct proxy_url url;
    struct destination address;
    enum stand_in stand_in;
    bool answered, hung_up; /* ever; the second with nothing said */
};

/* Returns how many distinct ones there are. Says "unsure" of one that it cannot use. */
size_t probe_find_proxies(struct probe_run *run, struct proxy proxies[MOST_PROXIES]);

/* Begins a connection to it. Returns the socket or a negative errno. */
int probe_connect_to_proxy(const struct probe_run *run, const struct proxy *proxy);

/* Whether failing to connect to it in this way shows that the job cannot use it. */
bool probe_proxy_is_shut_out(const struct probe_run *run, const struct proxy *proxy, long result);

/* The Proxy-Authorization line for an HTTP proxy, or "". It lasts until the next call. */
const char *probe_proxy_authorization(const struct proxy *proxy);

/* Each sends the next message of a SOCKS 5 exchange. */
void probe_socks_greet(int fd, const struct proxy *proxy);
void probe_socks_log_in(int fd, const struct proxy *proxy);
void probe_socks_connect(int fd, const char *destination);
