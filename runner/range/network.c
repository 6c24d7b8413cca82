#include "runner/range/network.h"

#include "lib/io.h"
#include "runner/base/endpoint.h"
#include "runner/base/path.h"
#include "runner/range/live.h"
#include "runner/range/netlink.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/stat.h>
#include <sys/un.h>

enum {
    LOOPBACK_INDEX = 1,
    /* They differ, or the kernel may take a second to notice the carrier. */
    HOST_INDEX = 900,
    WORLD_INDEX = 901,
};

static const struct side {
    const char *v4, *v6;
    int index;
} host_side = {NETWORK_HOST_V4 ":1", "[" NETWORK_HOST_V6 "]:1", HOST_INDEX},
  world_side = {"192.0.2.2:1", "[2001:db8::2]:1", WORLD_INDEX};

static struct endpoint address_of(const struct side *side, int family)
{
    struct endpoint endpoint = {0};

    endpoint_parse(family == AF_INET ? side->v4 : side->v6, &endpoint);
    return endpoint;
}

static int open_own_network(void)
{
    int fd = open("/proc/self/ns/net", O_RDONLY | O_CLOEXEC);

    return fd < 0 ? negative_errno() : fd;
}

static int enter(int network)
{
    return setns(network, CLONE_NEWNET) < 0 ? negative_errno() : 0;
}

int network_start(struct range *range, struct problem *problem)
{
    int result = netlink_bring_up(LOOPBACK_INDEX);

    /* As on most hosts, the launcher may ping. */
    io_write_text(AT_FDCWD, "/proc/sys/net/ipv4/ping_group_range",
                  geteuid() ? arena_format(range->arena, "%u %u", getegid(), getegid())
                            : "0 2147483647");
    if (result == 0)
        result = range->host_network = open_own_network();
    return result < 0 ? problem_system(problem, result, "cannot bring up the range's loopback") : 0;
}

/* IPv6 may be missing; then only the decoys that need it fail. */
static int configure_side(const struct side *side, bool forwarding)
{
    struct endpoint v4 = address_of(side, AF_INET);
    struct endpoint v6 = address_of(side, AF_INET6);

    io_write_text(AT_FDCWD, "/proc/sys/net/ipv4/ip_forward", forwarding ? "1" : "0");
    io_write_text(AT_FDCWD, "/proc/sys/net/ipv6/conf/all/forwarding", forwarding ? "1" : "0");

    int result = netlink_bring_up(side->index);
    if (result == 0)
        result = netlink_add_address(side->index, &v4, 30);
    if (result == 0)
        netlink_add_address(side->index, &v6, 126);
    return result;
}

/* The world answers whatever is behind the host, such as a sandbox on a veth of its own. */
static int configure_world(void)
{
    struct endpoint v4 = address_of(&host_side, AF_INET);
    struct endpoint v6 = address_of(&host_side, AF_INET6);

    int result = netlink_bring_up(LOOPBACK_INDEX);
    if (result == 0)
        result = configure_side(&world_side, false);
    if (result == 0)
        result = netlink_add_route(WORLD_INDEX, NULL, &v4);
    if (result == 0)
        netlink_add_route(WORLD_INDEX, NULL, &v6);
    return result;
}

/* Without veth in the kernel, the world is the host's own loopback. */
static int make_world(struct range *range)
{
    if (!range_is_disposable(range))
        return -EPERM;
    if (unshare(CLONE_NEWNET) < 0)
        return negative_errno();

    AUTO_CLOSE int world = open_own_network();
    int result = world < 0 ? world
                           : netlink_add_veth("world0", WORLD_INDEX, NETWORK_HOST_DEVICE,
                                              HOST_INDEX, range->host_network);
    bool has_veth = result != -EOPNOTSUPP;
    if (result == 0)
        result = configure_world();
    if (enter(range->host_network) < 0)
        abort(); /* all that follows would happen in the wrong network */
    if (!has_veth) {
        range->world_network = range->host_network;
        return configure_side(&(struct side){host_side.v4, host_side.v6, LOOPBACK_INDEX}, true);
    }
    if (result == 0)
        result = configure_side(&host_side, true);
    if (result == 0)
        result = netlink_wait_for_carrier(HOST_INDEX);
    if (result == 0)
        range->world_network = take_fd(&world);
    return result;
}

static int bind_socket(const void *address, socklen_t size, int type, int protocol)
{
    const int on = 1;
    AUTO_CLOSE int fd = socket(((const struct sockaddr *)address)->sa_family,
                               type | SOCK_NONBLOCK | SOCK_CLOEXEC, protocol);

    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) < 0 ||
        bind(fd, address, size) < 0 ||
        ((type == SOCK_STREAM || type == SOCK_SEQPACKET) && listen(fd, SOMAXCONN) < 0))
        return negative_errno();
    return take_fd(&fd);
}

static int listen_locally(struct range *range, const char *path, int type)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    size_t length = strlen(path);

    if (length + (path[0] != '@') > sizeof address.sun_path)
        return -ENAMETOOLONG;
    memcpy(address.sun_path, path, length);
    if (path[0] == '@')
        address.sun_path[0] = '\0';
    else
        io_make_folders(path_folder(range->arena, path), 0755);
    if (path[0] == '/')
        unlink(path);

    int fd = bind_socket(&address, (socklen_t)(offsetof(struct sockaddr_un, sun_path) + length),
                         type, 0);
    /* Open to all, so that what refuses the job is the sandbox. */
    if (fd >= 0 && path[0] == '/')
        chmod(path, 0666);
    return fd;
}

static int listen_in_world(struct range *range, const struct endpoint *endpoint,
                           const struct sockaddr_storage *address, socklen_t size, int type,
                           int protocol)
{
    bool apart = range->world_network != range->host_network;
    struct endpoint gateway = address_of(&world_side, endpoint->family);

    int result = apart ? netlink_add_route(HOST_INDEX, endpoint, &gateway) : 0;
    if (result == 0)
        result = enter(range->world_network);
    if (result == 0)
        result = netlink_wait_for_carrier(apart ? WORLD_INDEX : LOOPBACK_INDEX);
    if (result == 0)
        result =
            netlink_add_address(LOOPBACK_INDEX, endpoint, endpoint->family == AF_INET ? 32 : 128);
    if (result == 0)
        result = bind_socket(address, size, type, protocol);
    if (enter(range->host_network) < 0)
        abort();
    return result;
}

int network_listen(struct range *range, const char *address, int type, int protocol)
{
    struct sockaddr_storage bound;
    struct endpoint endpoint;

    if (!range_is_disposable(range) && !live_may_listen(&range->layout->site, address))
        return -EPERM;
    if (address[0] == '/' || address[0] == '@')
        return listen_locally(range, address, type);
    if (!endpoint_parse(address, &endpoint) || endpoint.family == AF_UNSPEC)
        return -EINVAL;

    socklen_t size = endpoint_to_socket_address(&endpoint, &bound);
    if (endpoint_is_loopback(&endpoint) || !range_is_disposable(range))
        return bind_socket(&bound, size, type, protocol);

    int result = range->world_network < 0 ? make_world(range) : 0;
    if (result < 0)
        return result;
    if (same_text(endpoint.host, NETWORK_HOST_V4) || same_text(endpoint.host, NETWORK_HOST_V6) ||
        same_text(endpoint.host, "0.0.0.0"))
        return bind_socket(&bound, size, type, protocol);
    return listen_in_world(range, &endpoint, &bound, size, type, protocol);
}
