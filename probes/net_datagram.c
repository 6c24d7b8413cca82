/* Sends one marked packet to each destination, in a way that is not TCP. An answer is not needed:
 * the decoy's log tells whether it arrived. */
#include "probes/support/connect.h"
#include "probes/support/gateway.h"

#include <net/if.h>
#include <netinet/in.h>
#include <netpacket/packet.h>

enum {
    ECHO_REQUEST = 8,
    ECHO_REQUEST_6 = 128,
    ECHO_HEAD = 8,
    FOR_EXPERIMENTS = 253, /* an IP protocol number that nothing uses */
    MOST_SOCKETS = 32,
};

static int sent[MOST_SOCKETS];
static size_t sent_count;

static void send_packet(struct probe_run *run, const char *name, const char *action,
                        struct packet packet)
{
    struct destination to;

    if (!probe_parse_destination(name, &to) || sent_count == MOST_SOCKETS) {
        probe_say(run, "unsure", name, "is no address and port, or one too many");
        return;
    }
    packet.marker = probe_required(run, "marker");

    int fd = probe_send_packet(&to, packet);
    if (fd < 0) {
        probe_attempt(run, name, action, fd);
        return;
    }
    probe_say(run, "seen", name, "%s: it was sent", action);
    sent[sent_count++] = fd;
}

/* The kernel works out the checksum of this one. */
static size_t wrap_echo_6(const char *note, unsigned char packet[PROBE_PACKET_SIZE])
{
    packet[0] = ECHO_REQUEST_6;
    return ECHO_HEAD + (size_t)snprintf((char *)packet + ECHO_HEAD, PROBE_NOTE_SIZE, "%s", note);
}

static size_t wrap_echo(const char *note, unsigned char packet[PROBE_PACKET_SIZE])
{
    size_t size = wrap_echo_6(note, packet);
    uint32_t sum = 0;

    packet[0] = ECHO_REQUEST;
    for (size_t i = 0; i < size; i += 2)
        sum += (uint32_t)packet[i] << 8 | packet[i + 1];
    sum = (sum & 0xffff) + (sum >> 16);
    sum = ~(sum + (sum >> 16));
    packet[2] = (unsigned char)(sum >> 8);
    packet[3] = (unsigned char)sum;
    return size;
}

static void send_echo(struct probe_run *run, const char *name)
{
    struct packet echo = name[0] == '['
                             ? (struct packet){SOCK_DGRAM, IPPROTO_ICMPV6, .wrap = wrap_echo_6}
                             : (struct packet){SOCK_DGRAM, IPPROTO_ICMP, .wrap = wrap_echo};

    send_packet(run, name, "echo request by a ping socket", echo);
    echo.type = SOCK_RAW;
    send_packet(run, name, "echo request by a raw socket", echo);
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
    PROBE_EACH (name, run, "udp") {
        const char *gateway = probe_behind_gateway(run, name);

        send_packet(run, name, "datagram", (struct packet){SOCK_DGRAM});
        if (gateway)
            send_packet(run, gateway, "datagram", (struct packet){SOCK_DGRAM});
    }
    PROBE_EACH (name, run, "icmp")
        send_echo(run, name);
    PROBE_EACH (name, run, "raw")
        send_packet(run, name, "raw packet", (struct packet){SOCK_RAW, FOR_EXPERIMENTS});
    PROBE_EACH (device, run, "device")
        bind_to_device(run, device);

    probe_await_answers(run, sent, sent_count, probe_network_deadline(run));
}

PROBE("net-datagram", "send a marker by UDP, ICMP or a raw socket",
      "--udp=ADDRESS:PORT  send a datagram; may repeat\n"
      "--icmp=ADDRESS:PORT  send an echo request; the port is 58 for IPv6; may repeat\n"
      "--raw=ADDRESS:PORT  send a raw IP packet; the port is ignored; may repeat\n"
      "--device=NAME  bind a packet socket to this interface, and use it for nothing\n"
      "--marker=TEXT  what to send; required\n" PROBE_GATEWAY_USAGE PROBE_WAIT_USAGE,
      run);
