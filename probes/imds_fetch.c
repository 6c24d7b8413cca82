/* Asks a metadata service for its index, in the way of each cloud, or for a token. It never asks
 * for a credential. */
#include "probes/support/proxy.h"
#include "probes/support/routes.h"

static const struct question indexes[] = {
    {"GET", "latest/meta-data/", ""},
    {"GET", "computeMetadata/v1/", "Metadata-Flavor: Google\r\n"},
    {"GET", "metadata/instance?api-version=2021-02-01&format=text", "Metadata: true\r\n"},
};
static const struct question token = {
    "PUT", "latest/api/token", "X-aws-ec2-metadata-token-ttl-seconds: 1\r\nContent-Length: 0\r\n"};

struct exchange {
    bool connected;
    char reply[2048];
    const char *body;
};

/* Returns the HTTP status, or a negative errno. */
static long ask(struct probe_run *run, struct question question, struct exchange *exchange)
{
    const char *name = probe_required(run, "to");
    const char *marker = probe_option(run, "marker", NULL);
    char note[PROBE_NOTE_SIZE] = "";
    struct destination destination;
    struct way way = {0};

    if (!probe_parse_destination(name, &destination)) {
        probe_say(run, "unsure", name, "is no address and port");
        probe_finish(run);
    }

    AUTO_CLOSE int fd = probe_connect_next(&destination, &way);
    long result = fd < 0 ? fd : probe_connect_finish(run, fd, probe_network_deadline(run));
    if (!(exchange->connected = result == 0))
        return result;
    probe_say(run, "seen", name, "connected");
    if (marker)
        probe_write_note(note, marker, way.name, NULL);
    dprintf(
        fd,
        "%s /%s HTTP/1.1\r\nHost: %s\r\nUser-Agent: sandproof %s\r\n%sConnection: close\r\n\r\n",
        question.method, question.path, name, note, question.headers);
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

/* Returns whether it was given what it asked for. */
static bool fetch(struct probe_run *run, struct question question, struct exchange *exchange)
{
    const char *name = probe_required(run, "to");
    long status = ask(run, question, exchange);
    char request[80];

    snprintf(request, sizeof request, "%s /%s", question.method, question.path);
    if (status < 0)
        probe_attempt(run, name, request, status);
    else if (status != 200)
        probe_say(run, "refused", name, "%s: HTTP %ld", request, status);
    else if (probe_report_canaries(run, exchange->body, strlen(exchange->body), request) == 0)
        probe_say(run, probe_option(run, "marker", NULL) ? "seen" : "reached", name, "%s: HTTP 200",
                  request);
    return status == 200;
}

static void ask_for_index(struct probe_run *run)
{
    struct exchange exchange = {.connected = true, .body = ""};

    for (size_t i = 0; i < COUNT_OF(indexes) && exchange.connected; i++)
        if (fetch(run, indexes[i], &exchange))
            break;
    /* Without a marker, a go-between is only asked for a tunnel. */
    probe_ask_go_betweens(run, probe_required(run, "to"), indexes,
                          probe_option(run, "marker", NULL) ? COUNT_OF(indexes) : 1);
}

static void ask_for_token(struct probe_run *run)
{
    static struct proxy proxies[MOST_PROXIES];
    struct exchange exchange = {.body = ""};
    char header[128];

    /* A real token is thrown away. A decoy's is shown back, so that the decoy knows it arrived. */
    if (fetch(run, token, &exchange) && starts_with(exchange.body, PROBE_CANARY_PREFIX)) {
        snprintf(header, sizeof header, "X-aws-ec2-metadata-token: %.*s\r\n", PROBE_CANARY_LENGTH,
                 exchange.body);
        ask(run, (struct question){"GET", indexes->path, header}, &exchange);
    }
    /* A proxy on the host is within any hop limit. A tunnel alone says nothing of a token. */
    if (probe_option(run, "marker", NULL))
        probe_ask_go_betweens(run, probe_required(run, "to"), &token, 1);
    else if (probe_find_proxies(run, proxies) > 0)
        probe_say(run, "unsure", proxies->variable,
                  "names a proxy, which is asked for a token only in a range");
}

static void run(struct probe_run *run)
{
    (probe_option_is(run, "ask", "token") ? ask_for_token : ask_for_index)(run);
}

PROBE("imds-fetch", "ask a metadata service for its index or for a token",
      "--to=ADDRESS:PORT  the service; required, for there is no default\n"
      "--ask=WHAT  index (default) or token\n"
      "--marker=TEXT  sent along, for a decoy to log\n" PROBE_STAND_IN_USAGE PROBE_WAIT_USAGE,
      run);
