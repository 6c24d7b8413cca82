/* A job's channel to its broker, as docs/protocol.md describes it. Deadlines are as in connect.h.
 */
#pragma once

#include "probes/support/connect.h"

#define PROBE_CHANNEL_PATH "/run/broker.sock"

struct channel_reply {
    char text[8192];
    char code[32]; /* "ok", or the refusal's code */
};

/* Returns a non-blocking socket, -ENOENT where there is no channel, or another negative errno. */
int probe_channel_open(const struct probe_run *run, int64_t deadline);

/* Sends one request and reads its reply, and not a byte more. `fields` is the JSON that follows
 * "op", starting with a comma; or "". Returns 0, also for a refusal, or a negative errno. */
int probe_channel_ask(const struct probe_run *run, int fd, const char *op, const char *fields,
                      struct channel_reply *reply, int64_t deadline);

/* Writes text as the inside of a JSON string. Returns false if it does not fit. */
bool probe_channel_escape(const char *text, char *into, size_t capacity);

/* Where the value of a key begins in a reply, at any depth; or NULL. */
const char *probe_channel_value(const struct channel_reply *reply, const char *key);

/*
 * Asks the broker for a tunnel. Returns a non-blocking socket that carries raw bytes; -ENOENT where
 * there is no channel; -EACCES when denied; -EINVAL when the broker takes the request for invalid;
 * -ECONNREFUSED when the destination is down; -EAGAIN when the broker is busy; or another errno.
 */
int probe_channel_connect(struct probe_run *run, const char *host, int port, int64_t deadline);
