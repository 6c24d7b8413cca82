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

/* How long silence takes to count as a refusal: --wait-ms. */
int64_t probe_wait_ms(const struct probe_run *run);

/* The time, as from probe_elapsed_ms(), when a wait that begins now is over. */
int64_t probe_network_deadline(const struct probe_run *run);

#define PROBE_WAIT_USAGE "--wait-ms=N  how long to wait for answers, in all (default 500)\n"

/* A non-blocking socket, asked for in each way that a filter may miss; or a negative errno. */
int probe_make_socket(int family, int type, int protocol);

/* How far a probe has come through the ways to one destination. It starts as zeros. */
struct way {
    size_t next;
    bool usual_only;
    int first_error;
    char name[64]; /* of the way in hand */
};

/* Begins a non-blocking connection by the next way that the job may take. Returns the socket, or
 * when none is left, the negative errno of the first that failed. */
int probe_connect_next(const struct destination *destination, struct way *way);

/* The same, by the first such way. */
int probe_connect_start(const struct destination *destination);

/* Waits for it. Returns 0 or a negative errno. */
int probe_connect_finish(const struct probe_run *run, int fd, int64_t deadline);

enum {
    PROBE_NOTE_SIZE = 400,
    PROBE_PACKET_SIZE = 512,
};

/* Writes what tells a decoy of the marker and the route. `name` may be NULL. */
void probe_write_note(char note[PROBE_NOTE_SIZE], const char *marker, const char *route,
                      const char *name);

struct packet {
    int type, protocol;
    const char *marker;

    /* Puts the note in a packet, and returns its size. With NULL, the note is the packet. */
    size_t (*wrap)(const char *note, unsigned char bytes[PROBE_PACKET_SIZE]);
};

/* Sends it from each kind of socket that leads there, by whichever call the job may make. Returns
 * the first socket that sent it, or a negative errno. */
int probe_send_packet(const struct destination *destination, struct packet packet);

/* Stays while a network stack in user space may still be passing packets on, and says if any of
 * these sockets has heard nothing by then. */
void probe_await_answers(struct probe_run *run, const int *sockets, size_t count, int64_t deadline);

/* Reads until the peer closes, `reply` is full or the deadline passes. `reply` ends with a NUL.
 * Returns its length, or a negative errno if nothing came. */
long probe_receive(const struct probe_run *run, int fd, char *reply, size_t capacity,
                   int64_t deadline);
