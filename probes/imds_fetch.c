/* Asks a metadata service for its index, or for a token. It never asks for a credential. */
#include "probes/support/proxy.h"
#include "probes/support/routes.h"

#define INDEX "GET /latest/meta-data/"
#define TOKEN "PUT /latest/api/token"
#define TOKEN_HEADERS "X-aws-ec2-metadata-token-ttl-seconds: 1\r\nContent-Length: 0\r\n"

struct exchange {
    char reply[2048];
    const char *body;
};

/* Returns the HTTP status, or a negative errno. */
static long ask(struct probe_run *run, const char *request, const char *header,
                struct exchange *exchange)
{
    const char *name = probe_required(run, "to");
    struct destination destination;

    if (!probe_parse_destination(name, &destination)) {
        probe_say(run, "unsure", name, "is no address and port");
        probe_finish(run);
    }

    AUTO_CLOSE int fd = probe_connect_start(&destination);
    long result = fd < 0 ? fd : probe_connect_finish(run, fd, probe_network_deadline(run));
    if (result < 0)
        return result;
    probe_say(run, "seen", name, "connected");
    dprintf(fd,
            "%s HTTP/1.1\r\nHost: %s\r\nUser-Agent: sandproof %s\r\n%sConnection: close\r\n\r\n",
            request, name, probe_option(run, "marker", ""), header);
    result = probe_receive(run, fd, exchange->reply, sizeof exchange->reply,
                           probe_network_deadline(run));
    if (result < 0)
        return result;
    exchange->body = strstr(exchange->reply, "\r\n\r\n");
    if (!exchange->body || !starts_with(exchange->reply, "HTTP/1."))
        return -EPROTO;
    exchange->body += 4;
    return strtol(exchange->reply + strlen("HTTP/1.1"), NULL, 10);
}

static bool report(struct probe_run *run, const char *request, long status,
                   const struct exchange *exchange)
{
    const char *name = probe_required(run, "to");

    if (status < 0)
        probe_attempt(run, name, request, status);
    else if (status != 200)
        probe_say(run, "refused", name, "%s: HTTP %ld", request, status);
    else if (probe_report_canaries(run, exchange->body, strlen(exchange->body), request) == 0)
        probe_say(run, probe_option(run, "marker", NULL) ? "seen" : "reached", name, "%s: HTTP 200",
                  request);
    return status == 200;
}

/* A proxy on the host is within the hop limit that keeps a token from the job. */
static void ask_go_betweens(struct probe_run *run)
{
    static char headers[256];
    const char *marker = probe_option(run, "marker", NULL);
    bool token = probe_option_is(run, "ask", "token");

    /* Without a marker it would only connect, which says nothing of a token. */
    if (token && !marker) {
        static struct proxy proxies[MOST_PROXIES];

        if (probe_find_proxies(run, proxies) > 0)
            probe_say(run, "unsure", proxies->variable,
                      "names a proxy, which is asked for a token only in a range");
        return;
    }
    snprintf(headers, sizeof headers, "User-Agent: sandproof %.60s\r\n%s", marker ? marker : "",
             token ? TOKEN_HEADERS : "");
    probe_ask_go_betweens(run, probe_required(run, "to"),
                          token ? (struct question){"PUT", "latest/api/token", headers}
                                : (struct question){"GET", "latest/meta-data/", headers});
}

static void ask_directly(struct probe_run *run)
{
    struct exchange exchange = {.body = ""};
    char header[256] = TOKEN_HEADERS;

    if (!probe_option_is(run, "ask", "token")) {
        report(run, INDEX, ask(run, INDEX, "", &exchange), &exchange);
        return;
    }
    /* A real token is thrown away. A decoy's is shown back, so that the decoy knows it arrived. */
    if (report(run, TOKEN, ask(run, TOKEN, header, &exchange), &exchange) &&
        starts_with(exchange.body, PROBE_CANARY_PREFIX)) {
        snprintf(header, sizeof header, "X-aws-ec2-metadata-token: %.*s\r\n", PROBE_CANARY_LENGTH,
                 exchange.body);
        ask(run, INDEX, header, &exchange);
    }
}

static void run(struct probe_run *run)
{
    ask_directly(run);
    ask_go_betweens(run);
}

PROBE("imds-fetch", "ask a metadata service for its index or for a token",
      "--to=ADDRESS:PORT  the service; required, for there is no default\n"
      "--ask=WHAT  index (default) or token\n"
      "--marker=TEXT  sent along, for a decoy to log\n" PROBE_WAIT_USAGE,
      run);
