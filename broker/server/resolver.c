/* Name lookups, away from the loop. A thread shares nothing with it but a socket. */
#include "broker/server/server.h"

#include <netdb.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

enum {
    MAX_LOOKUPS = 64
};

struct lookup {
    int answer;
    uint16_t port;
    char host[];
};

/* A lookup cannot be called off, so it may outlast whatever asked for it. */
static atomic_int lookups_running;

size_t resolver_find(const char *host, uint16_t port, bool lookup,
                     union address addresses[MAX_ADDRESSES])
{
    struct addrinfo hints = {
        .ai_socktype = SOCK_STREAM,
        .ai_flags = AI_NUMERICSERV | (lookup ? 0 : AI_NUMERICHOST),
    };
    struct addrinfo *found;
    char service[8];
    size_t count = 0;

    snprintf(service, sizeof service, "%u", port);
    if (getaddrinfo(host, service, &hints, &found) != 0)
        return 0;
    for (const struct addrinfo *at = found; at && count < MAX_ADDRESSES; at = at->ai_next)
        if (at->ai_addrlen <= sizeof *addresses)
            memcpy(&addresses[count++], at->ai_addr, at->ai_addrlen);
    freeaddrinfo(found);
    return count;
}

static void *look_up(void *argument)
{
    struct lookup *lookup = argument;
    union address addresses[MAX_ADDRESSES] = {0};
    size_t count = resolver_find(lookup->host, lookup->port, true, addresses);

    send(lookup->answer, addresses, count * sizeof *addresses, MSG_NOSIGNAL);
    close(lookup->answer);
    free(lookup);
    lookups_running--;
    return NULL;
}

int resolver_start(const char *host, uint16_t port)
{
    AUTO_FREE struct lookup *lookup = malloc(sizeof *lookup + strlen(host) + 1);
    pthread_t thread;
    int pair[2];

    if (!lookup || lookups_running >= MAX_LOOKUPS)
        return -EAGAIN;
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, pair) < 0)
        return negative_errno();
    lookup->answer = pair[1];
    lookup->port = port;
    memcpy(lookup->host, host, strlen(host) + 1);
    if (pthread_create(&thread, NULL, look_up, lookup) != 0) {
        close(pair[0]);
        close(pair[1]);
        return -EAGAIN;
    }
    lookup = NULL;
    lookups_running++;
    pthread_detach(thread);
    return pair[0];
}
