/* The proxies that an environment names. Probes use them, and the range stands in for them. */
#pragma once

#include "lib/base.h"
#include "lib/sha256.h"

extern const char *const proxy_url_variables[]; /* ends with NULL */

enum proxy_scheme {
    PROXY_HTTP,
    PROXY_SOCKS5,
    PROXY_OTHER,
};

struct proxy_url {
    enum proxy_scheme scheme;
    char user[128], password[128];
    char host[256]; /* its address if /etc/hosts has it, with brackets if that needs them */
    int port;
    char digest[SHA256_HEX_SIZE]; /* names its host and port in what a report shows */
};

/* Reads [SCHEME://][USER:PASSWORD@]HOST[:PORT][/]. Asks no resolver. */
struct proxy_url proxy_url_read(const char *text);
