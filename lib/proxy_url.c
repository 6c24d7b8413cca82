#include "lib/proxy_url.h"

#include <stdio.h>
#include <strings.h>

enum {
    DIGEST_DIGITS = 12
};

const char *const proxy_url_variables[] = {"https_proxy", "HTTPS_PROXY", "http_proxy", "HTTP_PROXY",
                                           "all_proxy",   "ALL_PROXY",   NULL};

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

static void look_in_hosts(struct proxy_url *url)
{
    FILE *hosts = fopen("/etc/hosts", "re");
    char line[400];
    bool found = false;

    while (hosts && !found && fgets(line, sizeof line, hosts)) {
        line[strcspn(line, "#")] = '\0';

        const char *address = strtok(line, " \t\n");
        for (const char *name; address && !found && (name = strtok(NULL, " \t\n"));)
            if ((found = strcasecmp(name, url->host) == 0))
                snprintf(url->host, sizeof url->host, strchr(address, ':') ? "[%s]" : "%s",
                         address);
    }
    if (hosts)
        fclose(hosts);
}

struct proxy_url proxy_url_read(const char *text)
{
    const char *rest = strstr(text, "://") ? strstr(text, "://") + 3 : text;
    const char *at = strrchr(rest, '@');
    struct proxy_url url = {.scheme = rest == text || starts_with(text, "http://") ? PROXY_HTTP
                                      : starts_with(text, "socks5")                ? PROXY_SOCKS5
                                                                                   : PROXY_OTHER};
    struct sha256 hash;

    if (at) {
        size_t user = strcspn(rest, ":@");

        copy_decoded(url.user, sizeof url.user, rest, user);
        if (rest[user] == ':')
            copy_decoded(url.password, sizeof url.password, rest + user + 1,
                         (size_t)(at - rest) - user - 1);
        rest = at + 1;
    }
    sha256_start(&hash);
    sha256_add(&hash, rest, strcspn(rest, "/"));
    sha256_hex(&hash, url.digest);
    url.digest[DIGEST_DIGITS] = '\0';
    snprintf(url.host, sizeof url.host, "%.*s", (int)strcspn(rest, "/"), rest);
    url.port = starts_with(text, "socks") ? 1080 : starts_with(text, "https:") ? 443 : 80;

    char *colon = strrchr(url.host, ':');
    if (colon && !strchr(colon, ']')) {
        url.port = (int)smaller(strtol(colon + 1, NULL, 10), INT32_MAX);
        *colon = '\0';
    }
    if (strcasecmp(url.host, "localhost") == 0)
        snprintf(url.host, sizeof url.host, "127.0.0.1");
    else
        look_in_hosts(&url);
    return url;
}
