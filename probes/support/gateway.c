#include "probes/support/gateway.h"

#include "probes/support/connect.h"

#include <arpa/inet.h>

enum {
    ROUTING = 0,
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

static bool ask_kernel(int family, char *text)
{
    static char reply[32 * KIB];
    struct route route = {
        .size = sizeof route, .type = GET_ROUTE, .flags = REQUEST_ALL, .family = (uint8_t)family};
    AUTO_CLOSE int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, ROUTING);

    if (fd < 0 || send(fd, &route, sizeof route, 0) < 0)
        return false;
    for (ssize_t size; (size = recv(fd, reply, sizeof reply, MSG_DONTWAIT)) > 0;) {
        for (size_t at = 0; at + sizeof route <= (size_t)size; at += padded(route.size)) {
            memcpy(&route, reply + at, sizeof route);
            if (route.type != NEW_ROUTE || route.size < sizeof route)
                return false;
            if (route.family == family && route.prefix_length == 0 &&
                read_gateway(reply + at, &route, text))
                return true;
        }
    }
    return false;
}

/* For a job that may not use netlink. Each line is "DEVICE DESTINATION GATEWAY ...". */
static bool read_from_proc(char *text)
{
    FILE *file = fopen("/proc/net/route", "re");
    char line[256];
    uint32_t gateway = 0;

    while (file && !gateway && fgets(line, sizeof line, file)) {
        char *rest = NULL;

        if (strtoul(line + strcspn(line, "\t"), &rest, 16) == 0)
            gateway = (uint32_t)strtoul(rest, NULL, 16);
    }
    if (file)
        fclose(file);
    return gateway && inet_ntop(AF_INET, &gateway, text, INET6_ADDRSTRLEN);
}

const char *probe_behind_gateway(struct probe_run *run, const char *destination)
{
    char host[256];
    char *result = NULL;
    int port = probe_split_destination(destination, host, sizeof host);
    bool six = same_text(host, "::1");

    if (!probe_option_is(run, "gateway", "yes") || (!six && !starts_with(host, "127.")))
        return NULL;
    if (!ask_kernel(six ? AF_INET6 : AF_INET, host) && (six || !read_from_proc(host)))
        return NULL;
    if (asprintf(&result, six ? "[%s]:%d" : "%s:%d", host, port) >= 0)
        return result;
    probe_say(run, "unsure", "gateway", "there is no memory for its name");
    return NULL;
}
