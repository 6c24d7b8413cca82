/* The transport of the broker protocol itself: frames on a stream. */
#include "runner/base/pointer.h"
#include "runner/service/client.h"
#include "runner/service/service.h"

#include <poll.h>
#include <sys/socket.h>

enum {
    MOST_UNSENT = 8 << 20,
    MOST_VALUES = 4096,
};

static void close_wire(struct client *client)
{
    loop_close_watcher(&client->session->range->loop, &client->wire.watcher);
    buffer_release(&client->wire.unsent);
    frame_decoder_release(&client->wire.decoder);
}

static void take_frame(struct client *client)
{
    const struct buffer *body = &client->wire.decoder.body;
    struct json_fault fault;
    cJSON *reply = NULL;

    if (json_parse(body->data, body->size, MOST_VALUES, &reply, &fault) < 0)
        client_give_up(client, "the broker sent a reply that is not strict JSON");
    else
        client_take_reply(client, reply, body->size);
}

static void receive(struct client *client)
{
    char bytes[65536];
    ssize_t got = read(client->wire.watcher.fd, bytes, sizeof bytes);

    if (got == 0 || (got < 0 && errno != EAGAIN))
        client_close(client);

    const char *next = bytes;
    for (size_t left = got > 0 ? (size_t)got : 0; left > 0 && client_is_open(client);) {
        int result = frame_decode(&client->wire.decoder, &next, &left);

        if (result < 0)
            client_give_up(client, "the broker sent something that is no frame");
        else if (result > 0)
            take_frame(client);
    }
}

/* If the peer has closed, what it sent before may still be there to read. */
static void flush(struct client *client)
{
    struct wire *wire = &client->wire;

    if (!client_is_open(client))
        return;

    ssize_t sent = wire->unsent.size
                       ? send(wire->watcher.fd, wire->unsent.data, wire->unsent.size, MSG_NOSIGNAL)
                       : 0;
    if (sent >= 0 || errno != EAGAIN)
        buffer_consume(&wire->unsent, sent < 0 ? wire->unsent.size : (size_t)sent);
    if (loop_watch(&client->session->range->loop, &wire->watcher,
                   (wire->deaf ? 0U : EPOLLIN) | (wire->unsent.size ? EPOLLOUT : 0U)) < 0)
        client_close(client);
}

static void on_ready(struct watcher *watcher)
{
    struct client *client = watcher->owner;

    if (!client->wire.deaf)
        receive(client);
    else if (poll(&(struct pollfd){.fd = watcher->fd}, 1, 0) > 0) /* it has hung up */
        client_close(client);
    flush(client);
}

void wire_stop_reading(struct client *client)
{
    client->wire.deaf = true;
    flush(client);
}

void wire_adopt(struct session *session, struct client *client, int fd)
{
    client_begin(session, client, &transport_wire);
    client->wire =
        (struct wire){{fd, on_ready, client}, BUFFER_WITH_LIMIT(MOST_UNSENT), FRAME_DECODER_EMPTY};
    flush(client);
}

static int open_wire(struct client *client, struct problem *problem)
{
    int fd = service_connect(client->session, problem);

    if (fd >= 0)
        wire_adopt(client->session, client, fd);
    return fd < 0 ? fd : 0;
}

void wire_send_bytes(struct client *client, const void *bytes, size_t size)
{
    if (client_is_open(client) && buffer_append(&client->wire.unsent, bytes, size) < 0)
        client_give_up(client, "the broker does not read its requests");
    flush(client);
}

static void send_request(struct client *client, cJSON *request)
{
    AUTO_BUFFER struct buffer body = BUFFER_WITH_LIMIT(FRAME_MAX_SIZE);
    AUTO_BUFFER struct buffer frame = BUFFER_WITH_LIMIT(MOST_UNSENT);
    AUTO_JSON cJSON *variant = cJSON_DetachItemFromObjectCaseSensitive(request, "variant");
    const char *raw = json_text(variant, "raw", NULL);

    JSON_EACH (value, json_get(variant, "set"))
        pointer_set(client->session->arena, request, value->string, cJSON_Duplicate(value, true));
    JSON_EACH (pointer, json_get(variant, "unset"))
        pointer_set(client->session->arena, request, pointer->valuestring, NULL);
    if ((raw ? buffer_append_text(&body, raw) : json_append(&body, request, false)) < 0 ||
        frame_encode(&frame, buffer_text(&body), body.size) < 0)
        client_give_up(client, "a request was too large for a frame");
    else
        wire_send_bytes(client, frame.data, frame.size);
    cJSON_Delete(request);
}

const struct transport transport_wire = {open_wire, send_request, close_wire};
