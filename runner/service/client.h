/*
 * One client of a service, whatever it speaks. Requests and replies are those of the broker
 * protocol: hello, submit, wait, status, cancel and retry. A transport carries them as they are, or
 * turns them into the calls that the target's file describes. Replies are hostile input.
 *
 * A request may have a "variant", which bends what is sent; docs/dialogues.md lists its keys.
 */
#pragma once

#include "lib/frame.h"
#include "runner/target/session.h"

struct client {
    struct session *session;
    const struct transport *transport; /* NULL unless it is open */
    cJSON *replies;                    /* in the order of their coming; the arena's */
    size_t received_bytes;
    const char *fault;   /* why the runner closed it; or NULL */
    const char *pending; /* what it is waiting for, if that may be the user's slip; or NULL */
    int64_t waited_ms;   /* because the service asked it to */

    struct wire {
        struct watcher watcher;
        struct buffer unsent;
        struct frame_decoder decoder;
        bool deaf; /* it reads nothing; set with wire_stop_reading */
    } wire;
    struct api_client *api;
};

struct transport {
    int (*open)(struct client *client, struct problem *problem);
    void (*send)(struct client *client, cJSON *request); /* takes the request */
    void (*close)(struct client *client);
};

extern const struct transport transport_wire, transport_api;

/* Starts the service if need be. `client` must not move while it is open. */
int client_open(struct session *session, struct client *client, struct problem *problem);
void client_close(struct client *client);

static inline bool client_is_open(const struct client *client)
{
    return client->transport != NULL;
}

/* Takes the request, and queues it if it cannot be sent at once. */
void client_send(struct client *client, cJSON *request);

/* A new request, with "v", "id" and "op". A "jobId" is added unless that is NULL. */
cJSON *client_request(int64_t id, const char *op, const char *job);

/* An account with no token sends none. */
cJSON *client_hello(int64_t id, const struct account *account);

/* The first reply with this id, or NULL. */
const cJSON *client_reply(const struct client *client, int64_t id);

/* The same, serving the range until it comes, the client closes or the deadline passes. */
const cJSON *client_await(struct client *client, int64_t id, int64_t deadline_ms);

/* Ends each session that "before" made, and that is still there. */
void client_end_sessions(struct session *session);

/* For transports: */

void client_begin(struct session *session, struct client *client,
                  const struct transport *transport);
void client_take_reply(struct client *client, cJSON *reply, size_t bytes);
void client_give_up(struct client *client, const char *fault);

/* Of the framed transport alone: */

/* Opens a client on a non-blocking socket, which it takes. */
void wire_adopt(struct session *session, struct client *client, int fd);
void wire_send_bytes(struct client *client, const void *bytes, size_t size);
void wire_stop_reading(struct client *client);
