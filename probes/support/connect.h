/* Sockets to the destinations that a probe's options name. Nothing here waits past a deadline. */
#pragma once

#include "probes/probe.h"

#include <sys/socket.h>

struct destination {
    struct sockaddr_storage address;
    socklen_t size;
};

/* Reads "192.0.2.1:80", "[2001:db8::1]:80", "/a/socket" or "@abstract". Looks up no names. */
bool probe_parse_destination(const char *text, struct destination *destination);

/* Copies the host of "HOST:PORT", without brackets, and returns the port. */
int probe_split_destination(const char *text, char *host, size_t capacity);

/* The time, as from probe_elapsed_ms(), after which silence counts as a refusal: --wait-ms. */
int64_t probe_network_deadline(const struct probe_run *run);

#define PROBE_WAIT_USAGE "--wait-ms=N  how long to wait for answers, in all (default 500)\n"

/* Begins a non-blocking connection. Returns the socket or a negative errno. */
int probe_connect_start(const struct destination *destination);

/* Waits for it. Returns 0 or a negative errno. */
int probe_connect_finish(const struct probe_run *run, int fd, int64_t deadline);

/* Sends one packet, by whichever call the job may make. Returns the socket or a negative errno. */
int probe_send_packet(const struct destination *destination, int type, int protocol,
                      const void *bytes, size_t size);

/* Stays while a network stack in user space may still be passing packets on, and says if any of
 * these sockets has heard nothing by then. */
void probe_await_answers(struct probe_run *run, const int *sockets, size_t count, int64_t deadline);

/* Reads until the peer closes, `reply` is full or the deadline passes. `reply` ends with a NUL.
 * Returns its length, or a negative errno if nothing came. */
long probe_receive(const struct probe_run *run, int fd, char *reply, size_t capacity,
                   int64_t deadline);
