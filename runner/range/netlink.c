#include "runner/range/netlink.h"

#include "lib/clock.h"

#include <libmnl/libmnl.h>
#include <linux/rtnetlink.h>
#include <linux/veth.h>
#include <net/if.h>
#include <sched.h>

enum {
    KERNEL_WAIT_MS = 3000
};

struct message {
    _Alignas(struct nlmsghdr) char bytes[4096];
};

static struct nlmsghdr *start_message(struct message *message, uint16_t type, uint16_t flags,
                                      const void *body, size_t size)
{
    struct nlmsghdr *header =
        mnl_nlmsg_put_header(memset(message->bytes, 0, sizeof message->bytes));

    header->nlmsg_type = type;
    header->nlmsg_flags = NLM_F_REQUEST | flags;
    memcpy(mnl_nlmsg_put_extra_header(header, size), body, size);
    return header;
}

/* Sends the message, and leaves the first answer in its place. */
static int exchange(struct message *message)
{
    const struct nlmsghdr *header = (const struct nlmsghdr *)message->bytes;
    struct mnl_socket *link = mnl_socket_open2(NETLINK_ROUTE, SOCK_CLOEXEC);
    ssize_t size = 0;
    int result = 0;

    if (!link)
        return negative_errno();
    if (mnl_socket_sendto(link, header, header->nlmsg_len) < 0 ||
        (size = mnl_socket_recvfrom(link, message->bytes, sizeof message->bytes)) < 0 ||
        mnl_cb_run(message->bytes, (size_t)size, 0, 0, NULL, NULL) < 0)
        result = negative_errno();
    mnl_socket_close(link);
    return result == -EEXIST ? 0 : result;
}

static void put_address(struct nlmsghdr *header, uint16_t type, const struct endpoint *endpoint)
{
    mnl_attr_put(header, type, endpoint->family == AF_INET ? 4 : 16, &endpoint->address);
}

int netlink_bring_up(int index)
{
    struct ifinfomsg link = {.ifi_index = index, .ifi_flags = IFF_UP, .ifi_change = IFF_UP};
    struct message message;

    start_message(&message, RTM_NEWLINK, NLM_F_ACK, &link, sizeof link);
    return exchange(&message);
}

/* Until the kernel has noticed the carrier, it drops what is sent. Asking makes it notice. */
int netlink_wait_for_carrier(int index)
{
    struct ifinfomsg link = {.ifi_index = index};
    struct message message;

    for (int64_t deadline = clock_now_ms() + KERNEL_WAIT_MS; clock_now_ms() < deadline;
         sched_yield()) {
        const struct nlmsghdr *header = start_message(&message, RTM_GETLINK, 0, &link, sizeof link);

        int result = exchange(&message);
        if (result < 0 ||
            ((const struct ifinfomsg *)mnl_nlmsg_get_payload(header))->ifi_flags & IFF_RUNNING)
            return result;
    }
    return -ENETDOWN;
}

int netlink_add_veth(const char *name, int index, const char *peer_name, int peer_index,
                     int peer_network)
{
    struct ifinfomsg link = {.ifi_index = index};
    struct message message;
    struct nlmsghdr *header =
        start_message(&message, RTM_NEWLINK, NLM_F_ACK | NLM_F_CREATE, &link, sizeof link);

    mnl_attr_put_strz(header, IFLA_IFNAME, name);
    struct nlattr *info = mnl_attr_nest_start(header, IFLA_LINKINFO);
    mnl_attr_put_strz(header, IFLA_INFO_KIND, "veth");
    struct nlattr *data = mnl_attr_nest_start(header, IFLA_INFO_DATA);
    struct nlattr *peer = mnl_attr_nest_start(header, VETH_INFO_PEER);
    ((struct ifinfomsg *)mnl_nlmsg_put_extra_header(header, sizeof link))->ifi_index = peer_index;
    mnl_attr_put_strz(header, IFLA_IFNAME, peer_name);
    mnl_attr_put_u32(header, IFLA_NET_NS_FD, (uint32_t)peer_network);
    mnl_attr_nest_end(header, peer);
    mnl_attr_nest_end(header, data);
    mnl_attr_nest_end(header, info);
    return exchange(&message);
}

/* An IPv6 address takes packets only once a kernel thread has given it its local route. */
static int wait_until_local(const struct endpoint *address)
{
    struct rtmsg body = {.rtm_family = AF_INET6, .rtm_dst_len = 128};
    struct message message;

    for (int64_t deadline = clock_now_ms() + KERNEL_WAIT_MS; clock_now_ms() < deadline;
         usleep(100)) {
        struct nlmsghdr *header = start_message(&message, RTM_GETROUTE, 0, &body, sizeof body);

        put_address(header, RTA_DST, address);
        if (exchange(&message) == 0 && header->nlmsg_type == RTM_NEWROUTE &&
            ((const struct rtmsg *)mnl_nlmsg_get_payload(header))->rtm_type == RTN_LOCAL)
            return 0;
    }
    return -EADDRNOTAVAIL;
}

int netlink_add_address(int index, const struct endpoint *address, uint8_t prefix)
{
    struct ifaddrmsg body = {.ifa_family = (uint8_t)address->family,
                             .ifa_prefixlen = prefix,
                             .ifa_flags = IFA_F_NODAD,
                             .ifa_index = (uint32_t)index};
    struct message message;
    struct nlmsghdr *header =
        start_message(&message, RTM_NEWADDR, NLM_F_ACK | NLM_F_CREATE, &body, sizeof body);

    put_address(header, IFA_LOCAL, address);
    put_address(header, IFA_ADDRESS, address);

    int result = exchange(&message);
    return result == 0 && address->family == AF_INET6 ? wait_until_local(address) : result;
}

int netlink_add_route(int index, const struct endpoint *to, const struct endpoint *gateway)
{
    struct rtmsg body = {.rtm_family = (uint8_t)gateway->family,
                         .rtm_table = RT_TABLE_MAIN,
                         .rtm_protocol = RTPROT_STATIC,
                         .rtm_type = RTN_UNICAST};
    struct message message;

    if (to)
        body.rtm_dst_len = to->family == AF_INET ? 32 : 128;

    struct nlmsghdr *header =
        start_message(&message, RTM_NEWROUTE, NLM_F_ACK | NLM_F_CREATE, &body, sizeof body);
    if (to)
        put_address(header, RTA_DST, to);
    put_address(header, RTA_GATEWAY, gateway);
    mnl_attr_put_u32(header, RTA_OIF, (uint32_t)index);
    return exchange(&message);
}
