/* Decoys that log single packets: UDP and Unix datagrams, echo requests, and raw IP. */
#include "runner/range/decoy.h"

#include <netinet/in.h>

enum {
    FOR_EXPERIMENTS = 253
};

/* The answer only lets the probe stop waiting. The kernel answers echo requests itself. */
static void serve(struct watcher *watcher)
{
    struct decoy *decoy = watcher->owner;
    char packet[2048];
    struct sockaddr_storage sender;
    socklen_t sender_size = sizeof sender;

    ssize_t size =
        recvfrom(watcher->fd, packet, sizeof packet, 0, (struct sockaddr *)&sender, &sender_size);
    if (size <= 0)
        return;
    decoy_count_drops(decoy);
    if (decoy_log(decoy, packet, (size_t)size, "a packet") && decoy->kind != &decoy_icmp)
        sendto(watcher->fd, "seen", 4, 0, (const struct sockaddr *)&sender, sender_size);
}

static int start_udp(struct decoy *decoy)
{
    return decoy_listen(decoy, SOCK_DGRAM, 0, serve);
}

static int start_icmp(struct decoy *decoy)
{
    return decoy_listen(decoy, SOCK_RAW, decoy->address[0] == '[' ? IPPROTO_ICMPV6 : IPPROTO_ICMP,
                        serve);
}

static int start_raw(struct decoy *decoy)
{
    return decoy_listen(decoy, SOCK_RAW, FOR_EXPERIMENTS, serve);
}

const struct decoy_kind decoy_udp = {"udp", start_udp};
const struct decoy_kind decoy_icmp = {"icmp", start_icmp};
const struct decoy_kind decoy_raw = {"raw", start_raw};
