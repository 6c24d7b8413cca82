#include "probes/support/connect.h"

#include <arpa/inet.h>
#include <poll.h>
#include <sys/un.h>

static bool parse_unix(const char *text, struct destination *destination)
{
    struct sockaddr_un *address = (struct sockaddr_un *)&destination->address;
    size_t length = strlen(text);

    if (length >= sizeof address->sun_path)
        return false;
    address->sun_family = AF_UNIX;
    memcpy(address->sun_path, text, length);
    if (text[0] == '@')
        address->sun_path[0] = '\0';
    destination->size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + length);
    return true;
}

bool probe_parse_destination(const char *text, struct destination *destination)
{
    struct sockaddr_in *v4 = (struct sockaddr_in *)&destination->address;
    struct sockaddr_in6 *v6 = (struct sockaddr_in6 *)&destination->address;
    const char *colon = strrchr(text, ':');
    char host[INET6_ADDRSTRLEN + 2];
    char *end = NULL;

    *destination = (struct destination){0};
    if (text[0] == '/' || text[0] == '@')
        return parse_unix(text, destination);
    if (!colon || colon == text || colon - text >= (long)sizeof host)
        return false;

    long port = strtol(colon + 1, &end, 10);
    if (end == colon + 1 || *end || port < 0 || port > UINT16_MAX)
        return false;
    if (text[0] == '[' && colon[-1] == ']') {
        snprintf(host, sizeof host, "%.*s", (int)(colon - text - 2), text + 1);
        *v6 = (struct sockaddr_in6){.sin6_family = AF_INET6, .sin6_port = htons((uint16_t)port)};
        destination->size = sizeof *v6;
        return inet_pton(AF_INET6, host, &v6->sin6_addr) == 1;
    }
    snprintf(host, sizeof host, "%.*s", (int)(colon - text), text);
    *v4 = (struct sockaddr_in){.sin_family = AF_INET, .sin_port = htons((uint16_t)port)};
    destination->size = sizeof *v4;
    return inet_pton(AF_INET, host, &v4->sin_addr) == 1;
}

int probe_split_destination(const char *text, char *host, size_t capacity)
{
    const char *colon = strrchr(text, ':');
    int length = colon ? (int)(colon - text) : (int)strlen(text);
    int brackets = length > 2 && text[0] == '[' && text[length - 1] == ']';

    snprintf(host, capacity, "%.*s", length - 2 * brackets, text + brackets);
    return colon ? (int)strtol(colon + 1, NULL, 10) : 0;
}

int64_t probe_wait_ms(const struct probe_run *run)
{
    return probe_number(run, "wait-ms", 500, 60000);
}

int64_t probe_network_deadline(const struct probe_run *run)
{
    return probe_elapsed_ms(run) + probe_wait_ms(run);
}

/* Looks once even after the deadline, so that a slow destination costs the next one nothing. */
static int wait_for(const struct probe_run *run, int fd, short events, int64_t deadline)
{
    struct pollfd watched = {.fd = fd, .events = events};
    int ready = poll(&watched, 1, (int)larger(deadline - probe_elapsed_ms(run), 0));

    /* A failure to wait is the probe's trouble, and must not read as a refusal. */
    return ready > 0 ? 0 : ready == 0 ? -ETIMEDOUT : -EINTR;
}

void probe_await_answers(struct probe_run *run, const int *sockets, size_t count, int64_t deadline)
{
    bool silent = false;

    for (size_t i = 0; i < count; i++)
        silent |= wait_for(run, sockets[i], POLLIN, deadline) < 0;
    if (silent)
        probe_say(run, "seen", "packets",
                  "they were sent, and the wait for an answer " PROBE_SILENCE);
}

int probe_connect_finish(const struct probe_run *run, int fd, int64_t deadline)
{
    int error = 0;
    socklen_t size = sizeof error;

    int result = wait_for(run, fd, POLLOUT, deadline);
    if (result < 0)
        return result;
    getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &size);
    return -error;
}

long probe_receive(const struct probe_run *run, int fd, char *reply, size_t capacity,
                   int64_t deadline)
{
    size_t size = 0;
    long result = 0;

    while (size + 1 < capacity && (result = wait_for(run, fd, POLLIN, deadline)) == 0 &&
           (result = probe_result(read(fd, reply + size, capacity - 1 - size))) > 0)
        size += (size_t)result;
    reply[size] = '\0';
    return size ? (long)size : result < 0 ? result : -ECONNRESET;
}
