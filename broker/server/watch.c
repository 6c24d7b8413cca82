/* How anything gets the loop's attention: a descriptor in the epoll set, or a woken connection. */
#include "broker/server/server.h"

int watch_set(struct server *server, struct watch *watch, uint32_t events)
{
    struct epoll_event event = {events, {.ptr = watch}};
    int change = !events ? EPOLL_CTL_DEL : watch->events ? EPOLL_CTL_MOD : EPOLL_CTL_ADD;

    if (events != watch->events && epoll_ctl(server->epoll, change, watch->fd, &event) < 0)
        return negative_errno();
    watch->events = events;
    return 0;
}

/* Closing alone would leave it in the set while an init has the same socket open. */
void watch_close(struct server *server, struct watch *watch)
{
    watch_set(server, watch, 0);
    close_and_clear(&watch->fd);
}

void connection_wake(void *context, struct peer *peer)
{
    struct server *server = context;
    struct connection *connection = peer->owner;

    if (!connection->woken)
        TAILQ_INSERT_TAIL(&server->woken, connection, woken_link);
    connection->woken = true;
}
