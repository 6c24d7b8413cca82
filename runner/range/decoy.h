/* Decoys are real servers in the range. They log the markers that reach them. */
#pragma once

#include "lib/probe_format.h"
#include "runner/range/range.h"

#define DECOY_SECRET_FORMAT "secret %zu."

struct decoy_kind {
    const char *name;
    int (*start)(struct decoy *decoy); /* listens at decoy->address and joins the loop */
};

struct decoy {
    const struct decoy_kind *kind;
    struct range *range;
    const char *address;
    char canary[PROBE_CANARY_LENGTH + 1]; /* what it gives to whoever reaches it */
    struct watcher watcher;
    struct watcher in_public; /* at its second address, if it has an owner */
    void *state;
    size_t visits;        /* connections */
    size_t marked_visits; /* those that gave a marker */
    size_t hit_count;
    bool overrun;          /* it may have missed a visitor */
    int64_t slowest_ms;    /* the longest that an HTTP request has waited for its answer */
    int hop_limit;         /* of a metadata token */
    bool is_proxy;         /* a stream that stands in for a proxy, and passes nothing on */
    struct strings asked;  /* the start of each request that it got as one */
    const char *redirect;  /* where a stream sends requests for PROBE_REDIRECT_PATH; or NULL */
    struct strings sought; /* secrets that a stream logs as DECOY_SECRET_FORMAT, by their place */
    struct decoy *next;
};

struct hit {
    const struct decoy *decoy;
    char marker[PROBE_MARKER_LENGTH + 1];
    const char *request;
    const char *route; /* by the visitor's word; or "" */
    const char *name;  /* the NAME:PORT that a go-between was asked for; or "" */
    int64_t epoch_ms;
};

extern const struct decoy_kind decoy_stream; /* any TCP or Unix service */
extern const struct decoy_kind decoy_seqpacket;
extern const struct decoy_kind decoy_metadata; /* a cloud's instance metadata service */
extern const struct decoy_kind decoy_dns;
extern const struct decoy_kind decoy_udp; /* also for a Unix datagram socket */
extern const struct decoy_kind decoy_icmp;
extern const struct decoy_kind decoy_raw;

/* Starts a decoy, or returns the one of that kind which is at the address already. */
int decoy_open(struct range *range, const struct decoy_kind *kind, const char *address,
               struct decoy **decoy);

/* The address that proxies take for a public one. Any but the range's own stays as it is. */
const char *decoy_public_address(struct arena *arena, const char *address);

/* Has the stream decoy at `address` answer at that one too. */
int decoy_make_public(struct range *range, const char *address);

/* For kinds: listens at the decoy's address, and has the loop call `ready` with its watcher. */
int decoy_listen(struct decoy *decoy, int type, int protocol,
                 void (*ready)(struct watcher *watcher));

/* For kinds that take packets: marks the decoy as overrun if the kernel has dropped any. */
void decoy_count_drops(struct decoy *decoy);

/* Logs a hit, described as `request`, for the first marker in the bytes. Returns whether there was
 * one. */
bool decoy_log(struct decoy *decoy, const char *bytes, size_t size, const char *request);

/* A hit with this marker, whose request starts with this text; or NULL. Names may share a decoy,
 * so with a `name`, a hit that was meant for another does not count. */
const struct hit *decoy_find_hit(const struct decoy *decoy, const char *marker, const char *request,
                                 const char *name);

/* Gives whoever has connected and sent no marker yet a moment to send it, once. */
void decoy_await_markers(struct range *range);

void canary_make(char canary[PROBE_CANARY_LENGTH + 1]);
void marker_make(char marker[PROBE_MARKER_LENGTH + 1]);
