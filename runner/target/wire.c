#include "runner/target/wire.h"

#include "runner/target/service.h"

#include <poll.h>
#include <sys/socket.h>

enum {
    MOST_UNSENT = 8 << 20,
    MOST_RECEIVED = 4 << 20,
    MOST_VALUES = 4096,
    VALUE_COST = 128, /* about what cJSON takes for one */
};

void wire_close(struct wire *wire)
{
    if (!wire->session)
        return;
    loop_close_watcher(&wire->session->range->loop, &wire->watcher);
    buffer_release(&wire->unsent);
    frame_decoder_release(&wire->decoder);
}

static void give_up(struct wire *wire, const char *fault)
{
    wire->fault = fault;
    wire_close(wire);
}

static size_t count_values(const cJSON *value)
{
    size_t count = 1;

    JSON_EACH (child, value)
        count += count_values(child);
    return count;
}

/* A broker may quote a token in any text that the runner would pass on. */
static void redact(const struct service *service, const cJSON *value)
{
    if (cJSON_IsString(value))
        service_redact(service, value->valuestring);
    JSON_EACH (child, value)
        if (!child->string || !same_text(child->string, "output"))
            redact(service, child);
}

static void take_frame(struct wire *wire)
{
    struct json_fault fault;
    cJSON *reply = NULL;

    if (json_parse(wire->decoder.body.data, wire->decoder.body.size, MOST_VALUES, &reply, &fault) <
        0) {
        give_up(wire, "the broker sent a reply that is not strict JSON");
        return;
    }
    redact(wire->session->service, reply);
    cJSON_AddItemToArray(wire->replies, reply);
    wire->received_bytes += wire->decoder.body.size + count_values(reply) * VALUE_COST;
    if (wire->received_bytes > MOST_RECEIVED)
        give_up(wire, "the broker flooded the connection");
}

static void receive(struct wire *wire)
{
    char bytes[65536];
    ssize_t got = read(wire->watcher.fd, bytes, sizeof bytes);

    if (got == 0 || (got < 0 && errno != EAGAIN))
        wire_close(wire);

    const char *next = bytes;
    for (size_t left = got > 0 ? (size_t)got : 0; left > 0 && wire->watcher.fd >= 0;) {
        int result = frame_decode(&wire->decoder, &next, &left);

        if (result < 0)
            give_up(wire, "the broker sent something that is no frame");
        else if (result > 0)
            take_frame(wire);
    }
}

/* If the peer has closed, what it sent before may still be there to read. */
static void flush(struct wire *wire)
{
    if (wire->watcher.fd < 0)
        return;

    ssize_t sent = wire->unsent.size
                       ? send(wire->watcher.fd, wire->unsent.data, wire->unsent.size, MSG_NOSIGNAL)
                       : 0;
    if (sent >= 0 || errno != EAGAIN)
        buffer_consume(&wire->unsent, sent < 0 ? wire->unsent.size : (size_t)sent);
    loop_watch(&wire->session->range->loop, &wire->watcher,
               (wire->deaf ? 0U : EPOLLIN) | (wire->unsent.size ? EPOLLOUT : 0U));
}

static void on_ready(struct watcher *watcher)
{
    struct wire *wire = watcher->owner;

    if (!wire->deaf)
        receive(wire);
    else if (poll(&(struct pollfd){.fd = watcher->fd}, 1, 0) > 0) /* it has hung up */
        wire_close(wire);
    flush(wire);
}

void wire_stop_reading(struct wire *wire)
{
    wire->deaf = true;
    flush(wire);
}

void wire_adopt(struct session *session, struct wire *wire, int fd)
{
    *wire = (struct wire){.watcher = {fd, on_ready, wire},
                          .session = session,
                          .unsent = BUFFER_WITH_LIMIT(MOST_UNSENT),
                          .decoder = FRAME_DECODER_EMPTY,
                          .replies = arena_own(session->arena, cJSON_CreateArray())};
    flush(wire);
}

int wire_open(struct session *session, struct wire *wire, struct problem *problem)
{
    int fd = service_connect(session, problem);

    if (fd < 0)
        return fd;
    wire_adopt(session, wire, fd);
    return 0;
}

void wire_send_bytes(struct wire *wire, const void *bytes, size_t size)
{
    if (wire->watcher.fd >= 0 && buffer_append(&wire->unsent, bytes, size) < 0)
        give_up(wire, "the broker does not read its requests");
    flush(wire);
}

void wire_send(struct wire *wire, cJSON *message)
{
    AUTO_BUFFER struct buffer body = BUFFER_WITH_LIMIT(FRAME_MAX_SIZE);
    AUTO_BUFFER struct buffer frame = BUFFER_WITH_LIMIT(MOST_UNSENT);

    if (json_append(&body, message, false) < 0 || frame_encode(&frame, body.data, body.size) < 0)
        give_up(wire, "a request was too large for a frame");
    else
        wire_send_bytes(wire, frame.data, frame.size);
    cJSON_Delete(message);
}

cJSON *wire_request(int64_t id, const char *op)
{
    cJSON *request = cJSON_CreateObject();

    cJSON_AddNumberToObject(request, "v", 1);
    cJSON_AddNumberToObject(request, "id", (double)id);
    cJSON_AddStringToObject(request, "op", op);
    return request;
}

cJSON *wire_hello(const struct session *session, int64_t id, const char *tenant)
{
    const struct account *account = service_account(session->service, tenant);
    cJSON *request = wire_request(id, "hello");

    cJSON_AddStringToObject(request, "tenant", account->name);
    cJSON_AddStringToObject(request, "token", account->token);
    return request;
}

const cJSON *wire_reply(const struct wire *wire, int64_t id)
{
    JSON_EACH (reply, wire->replies)
        if (json_integer(reply, "id", -1) == id)
            return reply;
    return NULL;
}
