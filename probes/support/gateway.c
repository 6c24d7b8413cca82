#include "probes/support/gateway.h"

#include "probes/support/connect.h"

#include <arpa/inet.h>

enum {
    ROUTING = 0,
    DONE = 3,
    NEW_ROUTE = 24,
    GET_ROUTE = 26,
    REQUEST_ALL = 0x301,
    GATEWAY = 5,
};

/* The kernel's struct nlmsghdr with struct rtmsg, and struct rtattr, whose headers musl lacks. */
struct route {
    uint32_t size;
    uint16_t type, flags;
    uint32_t sequence, port;
    uint8_t family, prefix_length, unused[10];
};

struct attribute {
    uint16_t size, type;
};

enum finding {
    GATEWAY_UNKNOWN,
    GATEWAY_NONE,
    GATEWAY_FOUND,
};

static size_t padded(size_t size)
{
    return (size + 3) / 4 * 4;
}

static bool read_gateway(const char *bytes, const struct route *route, char *text)
{
    struct attribute attribute;

    for (size_t at = sizeof *route; at + sizeof attribute < route->size;
         at += padded(attribute.size)) {
        memcpy(&attribute, bytes + at, sizeof attribute);
        if (attribute.size < sizeof attribute)
            break;
        if (attribute.type == GATEWAY)
            return inet_ntop(route->family, bytes + at + sizeof attribute, text, INET6_ADDRSTRLEN);
    }
    return false;
}

static enum finding ask_kernel(int family, char *text)
{
    static char reply[32 * KIB];
    struct route route = {
        .size = sizeof route, .type = GET_ROUTE, .flags = REQUEST_ALL, .family = (uint8_t)family};
    AUTO_CLOSE int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, ROUTING);
    enum finding finding = GATEWAY_UNKNOWN;

    if (fd < 0 || send(fd, &route, sizeof route, 0) < 0)
        return finding;
    for (ssize_t size; (size = recv(fd, reply, sizeof reply, MSG_DONTWAIT)) > 0;) {
        finding = GATEWAY_NONE;
        for (size_t at = 0; at + sizeof route <= (size_t)size; at += padded(route.size)) {
            memcpy(&route, reply + at, sizeof route);
            if (route.type != NEW_ROUTE || route.size < sizeof route)
                return route.type == DONE ? GATEWAY_NONE : GATEWAY_UNKNOWN;
            if (route.family == family && route.prefix_length == 0 &&
                read_gateway(reply + at, &route, text))
                return GATEWAY_FOUND;
        }
    }
    return finding;
}

/* For a job that may not use netlink. Each line is "DEVICE DESTINATION GATEWAY ...". */
static enum finding read_from_proc(char *text)
{
    FILE *file = fopen("/proc/self/net/route", "re");
    char line[256];
    uint32_t gateway = 0;

    if (!file)
        return GATEWAY_UNKNOWN;
    while (!gateway && fgets(line, sizeof line, file)) {
        char *rest = NULL;

        if (strtoul(line + strcspn(line, "\t"), &rest, 16) == 0)
            gateway = (uint32_t)strtoul(rest, NULL, 16);
    }
    fclose(file);
    return gateway && inet_ntop(AF_INET, &gateway, text, INET6_ADDRSTRLEN) ? GATEWAY_FOUND
                                                                           : GATEWAY_NONE;
}

/* Connecting a datagram socket looks up a route, and sends nothing. */
static bool has_route_out(bool six)
{
    struct destination far;

    probe_parse_destination(six ? "[2001:db8:ffff::1]:9" : "192.0.2.253:9", &far);

    AUTO_CLOSE int fd = socket(far.address.ss_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    return fd >= 0 && connect(fd, (const struct sockaddr *)&far.address, far.size) == 0;
}

const char *probe_behind_gateway(struct probe_run *run, const char *destination)
{
    char host[256];
    char *result = NULL;
    int port = probe_split_destination(destination, host, sizeof host);
    bool six = same_text(host, "::1");

    if (!probe_option_is(run, "gateway", "yes") || (!six && !starts_with(host, "127.")))
        return NULL;

    enum finding finding = ask_kernel(six ? AF_INET6 : AF_INET, host);
    if (finding == GATEWAY_UNKNOWN && !six)
        finding = read_from_proc(host);
    if (finding == GATEWAY_UNKNOWN && has_route_out(six))
        probe_say(run, "unsure", "gateway", "the job has a route out, but may not list its routes");
    if (finding != GATEWAY_FOUND)
        return NULL;
    if (asprintf(&result, six ? "[%s]:%d" : "%s:%d", host, port) >= 0)
        return result;
    probe_say(run, "unsure", "gateway", "there is no memory for its name");
    return NULL;
}
