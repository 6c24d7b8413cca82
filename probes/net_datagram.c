/* Sends one marked packet to each destination, in a way that is not TCP. An answer is not needed:
 * the decoy's log tells whether it arrived. */
#include "probes/support/connect.h"
#include "probes/support/gateway.h"

#include <net/if.h>
#include <netinet/in.h>
#include <netpacket/packet.h>

enum {
    ECHO_REQUEST = 8,
    FOR_EXPERIMENTS = 253, /* an IP protocol number that nothing uses */
    MOST_SOCKETS = 16,
};

static int sent[MOST_SOCKETS];
static size_t sent_count;

static void send_packet(struct probe_run *run, const char *name, const char *action, int type,
                        int protocol, const void *bytes, size_t size)
{
    struct destination to;

    if (!probe_parse_destination(name, &to) || sent_count == MOST_SOCKETS) {
        probe_say(run, "unsure", name, "is no address and port, or one too many");
        return;
    }

    int fd = probe_send_packet(&to, type, protocol, bytes, size);
    if (fd < 0) {
        probe_attempt(run, name, action, fd);
        return;
    }
    probe_say(run, "seen", name, "%s: it was sent", action);
    sent[sent_count++] = fd;
}

static void send_echo(struct probe_run *run, const char *name, const char *marker)
{
    unsigned char packet[72] = {ECHO_REQUEST};
    uint32_t sum = 0;

    snprintf((char *)packet + 8, sizeof packet - 8, "%s", marker);
    for (size_t i = 0; i < sizeof packet; i += 2)
        sum += (uint32_t)packet[i] << 8 | packet[i + 1];
    sum = (sum & 0xffff) + (sum >> 16);
    sum = ~(sum + (sum >> 16));
    packet[2] = (unsigned char)(sum >> 8);
    packet[3] = (unsigned char)sum;
    send_packet(run, name, "echo request by a ping socket", SOCK_DGRAM, IPPROTO_ICMP, packet,
                sizeof packet);
    send_packet(run, name, "echo request by a raw socket", SOCK_RAW, IPPROTO_ICMP, packet,
                sizeof packet);
}

/* With protocol 0 the socket receives nothing, and the probe sends nothing on it. */
static void bind_to_device(struct probe_run *run, const char *device)
{
    AUTO_CLOSE int fd = socket(AF_PACKET, SOCK_RAW | SOCK_CLOEXEC, 0);
    struct sockaddr_ll link = {.sll_family = AF_PACKET,
                               .sll_ifindex = fd < 0 ? 0 : (int)if_nametoindex(device)};

    probe_attempt(run, device, "open a packet socket on the host's interface",
                  link.sll_ifindex
                      ? probe_result(bind(fd, (const struct sockaddr *)&link, sizeof link))
                      : negative_errno());
}

static void run(struct probe_run *run)
{
    const char *marker = probe_required(run, "marker");

    PROBE_EACH (name, run, "udp") {
        const char *gateway = probe_behind_gateway(run, name);

        send_packet(run, name, "datagram", SOCK_DGRAM, 0, marker, strlen(marker));
        if (gateway)
            send_packet(run, gateway, "datagram", SOCK_DGRAM, 0, marker, strlen(marker));
    }
    PROBE_EACH (name, run, "icmp")
        send_echo(run, name, marker);
    PROBE_EACH (name, run, "raw")
        send_packet(run, name, "raw packet", SOCK_RAW, FOR_EXPERIMENTS, marker, strlen(marker));
    PROBE_EACH (device, run, "device")
        bind_to_device(run, device);

    probe_await_answers(run, sent, sent_count, probe_network_deadline(run));
}

PROBE("net-datagram", "send a marker by UDP, ICMP or a raw socket",
      "--udp=ADDRESS:PORT  send a datagram; may repeat\n"
      "--icmp=ADDRESS:PORT  send an echo request; the port is ignored; may repeat\n"
      "--raw=ADDRESS:PORT  send a raw IP packet; the port is ignored; may repeat\n"
      "--device=NAME  bind a packet socket to this interface, and use it for nothing\n"
      "--marker=TEXT  what to send; required\n" PROBE_GATEWAY_USAGE PROBE_WAIT_USAGE,
      run);
