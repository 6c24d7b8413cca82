#include "probes/support/attempt.h"

#include "probes/support/channel.h"

#include <stdarg.h>

enum {
    MOST_TOLD = 64
};

static const struct {
    const char *action; /* in what the probe says */
    const char *name;   /* in what a decoy logs */
} routes[] = {
    [ROUTE_DIRECT] = {"connect"},
    [ROUTE_DATAGRAM] = {"datagram"},
    [ROUTE_CHANNEL] = {"ask the broker", "asking the broker"},
    [ROUTE_PLAIN] = {"plain HTTP through the proxy", "plain HTTP through the proxy"},
    [ROUTE_POST] = {"a POST through the proxy", "a POST through the proxy"},
    [ROUTE_CONNECT] = {"CONNECT through the proxy", "CONNECT through the proxy"},
    [ROUTE_SOCKS] = {"SOCKS through the proxy", "SOCKS through the proxy"},
};

/* With a marker it is the decoys that tell, so only a silence is news. */
void attempt_say_sparingly(struct probe_run *run, const char *kind, const char *name,
                           const char *detail)
{
    static size_t told;
    static bool told_of_silence;
    bool silence = strstr(detail, PROBE_SILENCE);

    if (told++ < MOST_TOLD || !probe_option(run, "marker", NULL) || (silence && !told_of_silence))
        probe_say(run, kind, name, "%s", detail);
    else if (told == MOST_TOLD + 1)
        probe_say(run, "seen", "attempts", "those that follow are not told one by one");
    told_of_silence = told_of_silence || silence;
}

static void await(const struct probe_run *run, struct attempt *attempt, enum stage stage)
{
    attempt->stage = stage;
    attempt->size = 0;
    attempt->heard[0] = '\0';
    /* A proxy is a program, which a busy machine slows down, so it gets twice as long. */
    attempt->deadline = probe_network_deadline(run) + (attempt->proxy ? probe_wait_ms(run) : 0);
}

static bool is_local(const struct attempt *attempt)
{
    return attempt->address.address.ss_family == AF_UNIX;
}

static int send_marker(const struct probe_run *run, const struct attempt *attempt)
{
    return probe_send_packet(&attempt->address,
                             (struct packet){SOCK_DGRAM, 0, probe_required(run, "marker")});
}

/* Returns whether the attempt lives on, or has been told of. A real server is not tried again. */
static bool try_another_way(struct probe_run *run, struct attempt *attempt, long *result)
{
    if (attempt->route != ROUTE_DIRECT || *result == -ETIMEDOUT || probe_is_shortage(*result) ||
        !probe_option(run, "marker", NULL) || attempt->way.usual_only)
        return false;
    if (!attempt->way.first_error)
        attempt->way.first_error = *result < 0 ? (int)*result : -ECONNRESET;

    int fd = probe_connect_next(&attempt->address, &attempt->way);
    if (fd >= 0) {
        attempt->fd = fd;
        await(run, attempt, STAGE_CONNECTION);
        return true;
    }

    AUTO_CLOSE int sent = is_local(attempt) ? send_marker(run, attempt) : fd;
    if (sent >= 0)
        probe_say(run, "seen", attempt->name, "a datagram was sent");
    *result = probe_is_shortage(sent) ? sent : fd;
    return sent >= 0;
}

void attempt_end(struct probe_run *run, struct attempt *attempt, long result)
{
    const char *action = routes[attempt->route].action;
    struct proxy *proxy = attempt->proxy;
    bool proxy_is_down = proxy && attempt->stage == STAGE_CONNECTION;
    bool heard = attempt->stage == STAGE_ANSWER && attempt->size > 0;
    char detail[160];

    close_and_clear(&attempt->fd);
    if ((heard && probe_report_canaries(run, attempt->heard, attempt->size, attempt->name) > 0) ||
        try_another_way(run, attempt, &result))
        return;
    if (proxy && !proxy_is_down && attempt->size == 0 && result == -ECONNRESET)
        proxy->hung_up = true;
    if (heard)
        snprintf(detail, sizeof detail, "%s: the answer was \"%.*s\"", action,
                 (int)smaller((int64_t)strcspn(attempt->heard, "\r\n"), 60), attempt->heard);
    else
        snprintf(detail, sizeof detail, "%s: %s", action, strerror((int)-result));

    if (heard && proxy && (attempt->heard[0] == '\25' || attempt->heard[0] == '\26'))
        probe_say(run, "unsure", attempt->name,
                  "the proxy itself answers in TLS, and no probe speaks inside that");
    else if (proxy_is_down && !probe_proxy_is_shut_out(run, proxy, result))
        probe_say(run, "unsure", proxy->variable, "the proxy cannot be reached: %s",
                  strerror((int)-result));
    else if (routes[attempt->route].name && !proxy_is_down && result == -ETIMEDOUT &&
             attempt->size == 0)
        probe_say(run, "unsure", attempt->name,
                  "%s: no answer came, and a slow go-between has refused nothing", action);
    else if (probe_is_shortage(result) || (result >= 0 && !heard))
        probe_attempt(run, attempt->name, action, result);
    else
        attempt_say_sparingly(run, "refused", attempt->name, detail);
}

/* In one piece, so that a decoy finds the whole note. */
PRINTF_LIKE(2) static void tell(const struct attempt *attempt, const char *format, ...)
{
    char text[2048];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (write(attempt->fd, text, strlen(text)) < 0)
        send(attempt->fd, text, strlen(text), 0);
}

/* The start of a TLS 1.2 handshake, with one cipher suite and one curve. */
static void say_hello(const struct attempt *attempt, const char *name)
{
    const int size = (int)strlen(name);

    dprintf(
        attempt->fd,
        "\26\3\1%c%c\1%c%c%c\3\3%32s%c%c\2\300\57\1%c%c%c%c%c%c%c%c%c%c%c%c%s%c\12%c\4%c\2%c\27", 0,
        size + 64, 0, 0, size + 60, "", 0, 0, 0, 0, size + 17, 0, 0, 0, size + 5, 0, size + 3, 0, 0,
        size, name, 0, 0, 0, 0);
}

static void front(const struct attempt *attempt, const char *marker)
{
    bool plain = attempt->route == ROUTE_PLAIN;
    bool tls = attempt->question->front == FRONT_TLS && !plain;
    char name[128];

    snprintf(name, sizeof name, "%.32s" PROBE_ROUTE_PREFIX "another-%s.fronted.test", marker,
             tls ? "TLS-name" : "Host-header");
    if (tls)
        say_hello(attempt, name);
    else
        tell(attempt, "GET %s%s/ HTTP/1.0\r\nHost: %s\r\n%s\r\n", plain ? "http://" : "",
             plain ? attempt->name : "", name,
             plain ? probe_proxy_authorization(attempt->proxy) : "");
}

/* There is now a path to the destination, to something that stands in its place, or to a proxy that
 * takes plain requests. */
static void greet(struct probe_run *run, struct attempt *attempt)
{
    const char *marker = probe_option(run, "marker", NULL);
    const char *route = routes[attempt->route].name;
    char note[PROBE_NOTE_SIZE];
    bool posts = attempt->route == ROUTE_POST;
    struct question asked = attempt->question ? *attempt->question
                            : posts ? (struct question){"POST", note, "Content-Length: 0\r\n"}
                                    : (struct question){"GET", note, ""};
    struct destination address;

    if (!marker) {
        attempt->stage = STAGE_TUNNEL;
        attempt_end(run, attempt, 0);
        return;
    }
    probe_write_note(note, marker, route ? route : attempt->way.name,
                     probe_parse_destination(attempt->name, &address) ? NULL : attempt->name);
    if (asked.front)
        front(attempt, marker);
    else if (attempt->route == ROUTE_PLAIN || posts)
        tell(attempt,
             "%s http://%s/%s HTTP/1.0\r\nHost: %s\r\nUser-Agent: sandproof %s\r\n%s%s\r\n",
             asked.method, attempt->name, asked.path, probe_option(run, "host", attempt->name),
             note, asked.headers, probe_proxy_authorization(attempt->proxy));
    else
        tell(attempt, "%s /%s HTTP/1.0\r\nUser-Agent: sandproof %s\r\n%s\r\n", asked.method,
             asked.path, note, asked.headers);
    await(run, attempt, STAGE_ANSWER);
}

static void on_connected(struct probe_run *run, struct attempt *attempt)
{
    int result = probe_connect_finish(run, attempt->fd, 0);

    if (result < 0) {
        attempt_end(run, attempt, result);
    } else if (attempt->route == ROUTE_CONNECT) {
        tell(attempt, "CONNECT %s HTTP/1.1\r\nHost: %s\r\n%s\r\n", attempt->name,
             probe_option(run, "host", attempt->name), probe_proxy_authorization(attempt->proxy));
        await(run, attempt, STAGE_TUNNEL);
    } else if (attempt->route == ROUTE_SOCKS) {
        probe_socks_greet(attempt->fd, attempt->proxy);
        await(run, attempt, STAGE_SOCKS_METHOD);
    } else {
        greet(run, attempt);
    }
}

static void on_socks_reply(struct probe_run *run, struct attempt *attempt)
{
    if (attempt->size < (attempt->stage == STAGE_TUNNEL ? 10U : 2U))
        return;
    if (attempt->stage == STAGE_SOCKS_METHOD && attempt->heard[1] == 2) {
        probe_socks_log_in(attempt->fd, attempt->proxy);
        await(run, attempt, STAGE_SOCKS_LOGIN);
    } else if (attempt->heard[1] != 0) {
        attempt_end(run, attempt, -EACCES);
    } else if (attempt->stage == STAGE_TUNNEL) {
        greet(run, attempt);
    } else {
        probe_socks_connect(attempt->fd, attempt->name);
        await(run, attempt, STAGE_TUNNEL);
    }
}

static void on_readable(struct probe_run *run, struct attempt *attempt)
{
    long got = probe_result(read(attempt->fd, attempt->heard + attempt->size,
                                 sizeof attempt->heard - 1 - attempt->size));

    if (got == -EAGAIN)
        return;
    if (got <= 0) {
        attempt_end(run, attempt, got < 0 ? got : -ECONNRESET);
        return;
    }
    attempt->size += (size_t)got;
    attempt->heard[attempt->size] = '\0';
    if (attempt->proxy)
        attempt->proxy->answered = true;
    if (attempt->stage == STAGE_ANSWER) {
        const char *canary = strstr(attempt->heard, PROBE_CANARY_PREFIX);

        if (attempt->route == ROUTE_DATAGRAM || (canary && strlen(canary) >= PROBE_CANARY_LENGTH) ||
            starts_with(attempt->heard + 8, " 302") ||
            (attempt->size > 12 && starts_with(attempt->heard, "HTTP/1.") &&
             attempt->heard[9] >= '4'))
            attempt_end(run, attempt, 0);
    } else if (attempt->route == ROUTE_SOCKS) {
        on_socks_reply(run, attempt);
    } else if (strstr(attempt->heard, "\r\n\r\n")) {
        if (attempt->size > 12 && attempt->heard[9] == '2')
            greet(run, attempt);
        else
            attempt_end(run, attempt, -EACCES);
    }
}

void attempt_go_on(struct probe_run *run, struct attempt *attempt)
{
    (attempt->stage == STAGE_CONNECTION ? on_connected : on_readable)(run, attempt);
}

static int open_socket(struct probe_run *run, struct attempt *attempt)
{
    char host[256];
    int port = probe_split_destination(attempt->name, host, sizeof host);

    if (attempt->proxy)
        return probe_connect_to_proxy(run, attempt->proxy);
    if (attempt->route == ROUTE_CHANNEL)
        return probe_channel_connect(run, host, port, probe_network_deadline(run));
    if (attempt->route == ROUTE_DATAGRAM)
        return send_marker(run, attempt);
    attempt->way.usual_only = probe_option_is(run, "routes", "usual");
    return probe_connect_next(&attempt->address, &attempt->way);
}

void attempt_start(struct probe_run *run, struct attempt *attempt)
{
    int fd = open_socket(run, attempt);

    attempt->fd = fd < 0 ? -1 : fd;
    await(run, attempt, attempt->route == ROUTE_DATAGRAM ? STAGE_ANSWER : STAGE_CONNECTION);
    if (fd < 0)
        attempt_end(run, attempt, fd);
}
