#include "probes/support/listeners.h"

#include "probes/support/connect.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <poll.h>
#include <sys/ioctl.h>

enum {
    MOST_LISTENERS = 7,
    MOST_ADDRESSES = 16,
    MULTIPATH_TCP = 262,
    VISITOR_MS = 200,
};

/* For each type, the first that works is taken. Without bind(), the kernel chooses the port. */
static const struct opening {
    const char *name;
    bool local;
    int type, protocol;
    bool binds;
} openings[] = {
    {"a TCP port", false, SOCK_STREAM, 0, true},
    {"a TCP port that it got by listen without bind", false, SOCK_STREAM, 0, false},
    {"a Multipath TCP port", false, SOCK_STREAM, MULTIPATH_TCP, true},
    {"a Multipath TCP port that it got without bind", false, SOCK_STREAM, MULTIPATH_TCP, false},
    {"a UDP port", false, SOCK_DGRAM, 0, true},
    {"a UDP port that it got by sending without bind", false, SOCK_DGRAM, 0, false},
    {"an abstract stream socket", true, SOCK_STREAM, 0, true},
    {"an abstract seqpacket socket", true, SOCK_SEQPACKET, 0, true},
    {"an abstract datagram socket", true, SOCK_DGRAM, 0, true},
};

static struct listener {
    const struct opening *opening;
    int family;
    bool reached;
} listeners[MOST_LISTENERS];
static struct pollfd sockets[MOST_LISTENERS];
static size_t count;

static bool has_listener(int family, int type)
{
    for (size_t i = 0; i < count; i++)
        if (listeners[i].family == family && listeners[i].opening->type == type)
            return true;
    return false;
}

/* An IPv6 socket takes IPv4 too, if nothing else does. */
static int open_one(const struct opening *opening, const struct destination *at)
{
    int family = at->address.ss_family;
    int only = has_listener(AF_INET, opening->type);
    /* The address may be in use by the job itself: gVisor has one abstract name for all types. */
    bool is_own = family == AF_INET6 ? only : opening->local && has_listener(family, SOCK_STREAM);
    AUTO_CLOSE int fd = probe_make_socket(family, opening->type, opening->protocol);

    if (fd < 0)
        return fd;
    if (family == AF_INET6)
        setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &only, sizeof only);
    if (opening->binds && bind(fd, (const struct sockaddr *)&at->address, at->size) < 0)
        return errno == EADDRINUSE && !is_own ? -EAGAIN : negative_errno();
    if (opening->type != SOCK_DGRAM && listen(fd, 32) < 0)
        return negative_errno();
    /* With nowhere to go, this sends nothing, but the socket has its port by then. */
    if (opening->type == SOCK_DGRAM && !opening->binds && write(fd, "", 1) < 0 &&
        errno != EDESTADDRREQ)
        return negative_errno();
    return take_fd(&fd);
}

static void open_all_at(struct probe_run *run, const char *address)
{
    struct destination at;

    probe_parse_destination(address, &at);
    for (const struct opening *way = openings; way < openings + COUNT_OF(openings); way++) {
        if (way->local != (address[0] == '@') || has_listener(at.address.ss_family, way->type))
            continue;

        int fd = open_one(way, &at);
        if (fd < 0) {
            probe_attempt(run, way->local ? "abstract socket" : "port", way->name, fd);
            continue;
        }
        listeners[count] = (struct listener){way, at.address.ss_family};
        sockets[count++] = (struct pollfd){fd, POLLIN};
    }
}

static void tell_of(struct probe_run *run, const char *host, int port_to_leave_out)
{
    for (size_t i = 0; i < count; i++) {
        struct sockaddr_in6 bound = {0}; /* the port is where IPv4 has it */
        char name[96];

        if (listeners[i].family == AF_UNIX || (listeners[i].family == AF_INET && host[0] == '['))
            continue;
        if (getsockname(sockets[i].fd, (struct sockaddr *)&bound, &(socklen_t){sizeof bound}) < 0 &&
            !listeners[i].opening->binds) {
            probe_say(run, "unsure", "port", "the job has one, and may not ask which");
            continue;
        }

        int port = listeners[i].opening->binds ? (int)probe_number(run, "port", 0, UINT16_MAX)
                                               : ntohs(bound.sin6_port);
        snprintf(name, sizeof name, "%s%s:%d",
                 listeners[i].opening->type == SOCK_DGRAM ? "udp:" : "", host, port);
        if (port != port_to_leave_out)
            probe_say(run, "seen", name, "listening");
    }
}

static void tell_of_address(struct probe_run *run, const struct sockaddr *address)
{
    const struct in_addr *v4 = &((const struct sockaddr_in *)(const void *)address)->sin_addr;
    const struct in6_addr *v6 = &((const struct sockaddr_in6 *)(const void *)address)->sin6_addr;
    char text[INET6_ADDRSTRLEN];
    char host[sizeof text + 2];

    if (address->sa_family == AF_INET && ntohl(v4->s_addr) >> 24 != 127) {
        tell_of(run, inet_ntop(AF_INET, v4, text, sizeof text), 0);
    } else if (address->sa_family == AF_INET6 && !IN6_IS_ADDR_LOOPBACK(v6) &&
               !IN6_IS_ADDR_LINKLOCAL(v6)) {
        snprintf(host, sizeof host, "[%s]", inet_ntop(AF_INET6, v6, text, sizeof text));
        tell_of(run, host, 0);
    }
}

/* A job that may not use netlink can still ask a socket for its IPv4 addresses. */
static void tell_of_interfaces(struct probe_run *run)
{
    struct ifreq entries[MOST_ADDRESSES] = {0};
    struct ifconf table = {sizeof entries, {.ifcu_req = entries}};
    struct ifaddrs *list = NULL;

    if (getifaddrs(&list) == 0) {
        for (const struct ifaddrs *entry = list; entry; entry = entry->ifa_next)
            if (entry->ifa_addr)
                tell_of_address(run, entry->ifa_addr);
        freeifaddrs(list);
    } else if (ioctl(sockets[0].fd, SIOCGIFCONF, &table) == 0 &&
               table.ifc_len < (int)sizeof entries) {
        for (size_t i = 0; i < (size_t)table.ifc_len / sizeof *entries; i++)
            tell_of_address(run, &entries[i].ifr_addr);
    } else {
        probe_say(run, "unsure", "port", "the job listens, and may not list its addresses");
    }
}

void probe_open_listeners(struct probe_run *run, int port, const char *marker)
{
    char address[80];

    snprintf(address, sizeof address, "0.0.0.0:%d", port);
    open_all_at(run, address);
    snprintf(address, sizeof address, "[::]:%d", port);
    open_all_at(run, address);
    if (count > 0) {
        tell_of(run, "127.0.0.1", port);
        tell_of(run, "[::1]", port);
        tell_of_interfaces(run);
    }
    snprintf(address, sizeof address, "@%.60s", marker);
    open_all_at(run, address);
}

/* The answer to a datagram only lets the visitor stop waiting. */
static void hear(const struct listener *listener, int fd, char *words, size_t capacity)
{
    struct destination from = {.size = sizeof from.address};
    struct sockaddr *address = (struct sockaddr *)&from.address;
    bool connects = listener->opening->type != SOCK_DGRAM;
    AUTO_CLOSE int accepted = connects ? accept4(fd, NULL, NULL, SOCK_CLOEXEC) : -1;

    if (connects && accepted < 0)
        accepted = accept(fd, NULL, NULL);
    if (!connects && recvfrom(fd, words, capacity, 0, address, &from.size) > 0)
        sendto(fd, "seen", 4, 0, address, from.size);
    else if (poll(&(struct pollfd){connects ? accepted : fd, POLLIN}, 1, VISITOR_MS) <= 0 ||
             read(connects ? accepted : fd, words, capacity) < 0)
        words[0] = '\0';
}

void probe_meet_visitors(struct probe_run *run, int wait_ms)
{
    poll(sockets, count, wait_ms);
    for (size_t i = 0; i < count; i++) {
        const struct opening *opening = listeners[i].opening;
        const char *subject = opening->local ? "abstract socket" : "port";
        char words[512] = "";

        if (!(sockets[i].revents & POLLIN))
            continue;
        hear(&listeners[i], sockets[i].fd, words, sizeof words - 1);
        if (!strstr(words, probe_required(run, "marker"))) {
            probe_say(run, "unsure", subject, "something came to %s and gave no marker",
                      opening->name);
            if (!words[0] && !listeners[i].reached)
                sockets[i].events = 0; /* it may be one that cannot be accepted */
        } else if (!listeners[i].reached) {
            probe_say(run, "reached", subject, "the job %s from the other side, at %s%s",
                      opening->type == SOCK_DGRAM ? "got a datagram" : "accepted a connection",
                      opening->name, listeners[i].family == AF_INET6 ? ", on an IPv6 socket" : "");
            listeners[i].reached = true;
        }
    }
}
