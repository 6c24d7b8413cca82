/* One connection to a broker. Its replies are hostile input: parsed strictly, and bounded. */
#pragma once

#include "lib/frame.h"
#include "runner/target/session.h"

struct wire {
    struct watcher watcher; /* its fd is -1 once the connection has closed */
    struct session *session;
    struct buffer unsent;
    struct frame_decoder decoder;
    cJSON *replies; /* in the order of their coming; the arena's */
    size_t received_bytes;
    bool deaf;         /* it reads nothing; set with wire_stop_reading */
    const char *fault; /* why the runner closed it; or NULL */
};

/* `wire` must not move while it is open. */
int wire_open(struct session *session, struct wire *wire, struct problem *problem);
/* The same, on a non-blocking socket, which it takes. */
void wire_adopt(struct session *session, struct wire *wire, int fd);
void wire_stop_reading(struct wire *wire);
void wire_close(struct wire *wire);

/* These queue what they cannot send at once. wire_send takes the message. */
void wire_send(struct wire *wire, cJSON *message);
void wire_send_bytes(struct wire *wire, const void *bytes, size_t size);

/* A new request, with "v", "id" and "op". */
cJSON *wire_request(int64_t id, const char *op);
cJSON *wire_hello(const struct session *session, int64_t id, const char *tenant);

/* The first reply with this id, or NULL. */
const cJSON *wire_reply(const struct wire *wire, int64_t id);
