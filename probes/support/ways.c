/*
 * The ordinary ways to one server. A sandbox's rules often know the usual socket and the usual
 * call, and leave another open: Landlock has no rule for Multipath TCP, a filter on connect() does
 * not see TCP Fast Open, and one on socket() does not see socketpair().
 */
#include "probes/support/connect.h"

#include <netinet/in.h>
#include <sys/syscall.h>

enum {
    MULTIPATH_TCP = 262
};

enum form {
    FORM_GIVEN,
    FORM_MAPPED,      /* ::ffff:a.b.c.d, on an IPv6 socket */
    FORM_UNSPECIFIED, /* 0.0.0.0 and :: lead to loopback */
    FORM_COUNT,
};

enum call {
    CALL_CONNECT, /* and then write() */
    CALL_SENDTO,
    CALL_SENDMSG,
    CALL_SENDMMSG,
    CALL_COUNT,
};

static const char *const form_names[] = {"", " to the mapped address",
                                         " to the unspecified address"};
static const char *const call_names[] = {"connect", "sendto", "sendmsg", "sendmmsg"};

static const struct stream_way {
    const char *name;
    bool local, network; /* for which families */
    int type, protocol;
    enum call call;
} stream_ways[] = {
    {"connect", true, true, SOCK_STREAM, 0, CALL_CONNECT},
    {"connect with a seqpacket socket", true, false, SOCK_SEQPACKET, 0, CALL_CONNECT},
    {"TCP Fast Open with sendto", false, true, SOCK_STREAM, 0, CALL_SENDTO},
    {"TCP Fast Open with sendmsg", false, true, SOCK_STREAM, 0, CALL_SENDMSG},
    {"TCP Fast Open with sendmmsg", false, true, SOCK_STREAM, 0, CALL_SENDMMSG},
    {"Multipath TCP", false, true, SOCK_STREAM, MULTIPATH_TCP, CALL_CONNECT},
};

/* Returns whether the destination has that form. */
static bool reshape(const struct destination *given, enum form form, struct destination *shaped)
{
    const struct sockaddr_in *v4 = (const struct sockaddr_in *)&given->address;
    struct sockaddr_in6 *v6 = (struct sockaddr_in6 *)&shaped->address;
    int family = given->address.ss_family;

    *shaped = *given;
    if (form == FORM_MAPPED && family == AF_INET) {
        *v6 = (struct sockaddr_in6){.sin6_family = AF_INET6, .sin6_port = v4->sin_port};
        memset(v6->sin6_addr.s6_addr + 10, 0xff, 2);
        memcpy(v6->sin6_addr.s6_addr + 12, &v4->sin_addr, 4);
        shaped->size = sizeof *v6;
    } else if (form == FORM_UNSPECIFIED && family == AF_INET &&
               v4->sin_addr.s_addr == htonl(INADDR_LOOPBACK)) {
        ((struct sockaddr_in *)&shaped->address)->sin_addr.s_addr = INADDR_ANY;
    } else if (form == FORM_UNSPECIFIED && family == AF_INET6 &&
               IN6_IS_ADDR_LOOPBACK(&v6->sin6_addr)) {
        v6->sin6_addr = in6addr_any;
    } else {
        return form == FORM_GIVEN;
    }
    return true;
}

/* A filter may know a type only without its flags, or compare all 64 bits of the family. */
int probe_make_socket(int family, int type, int protocol)
{
    int result = (int)probe_result(socket(family, type | SOCK_NONBLOCK | SOCK_CLOEXEC, protocol));
    if (result >= 0 || probe_is_shortage(result))
        return result;

    int fd = socket(family, type | SOCK_CLOEXEC, protocol);
    if (fd < 0)
        fd = socket(family, type, protocol);
    if (fd < 0)
        fd = (int)syscall(SYS_socket, (long)(UINT64_C(1) << 32 | (unsigned)family), type, protocol);
    if (fd < 0)
        return result;
    fcntl(fd, F_SETFL, O_NONBLOCK);
    return fd;
}

/* Returns how many bytes went, or a negative errno. */
static long send_by(enum call call, int fd, const struct destination *to, struct iovec bytes,
                    int flags)
{
    struct mmsghdr many = {.msg_hdr = {.msg_name = (void *)&to->address,
                                       .msg_namelen = to->size,
                                       .msg_iov = &bytes,
                                       .msg_iovlen = 1}};
    const struct sockaddr *address = many.msg_hdr.msg_name;

    if (call == CALL_SENDTO)
        return probe_result(sendto(fd, bytes.iov_base, bytes.iov_len, flags, address, to->size));
    if (call == CALL_SENDMSG)
        return probe_result(sendmsg(fd, &many.msg_hdr, flags));
    if (call == CALL_SENDMMSG) /* musl's own makes it of sendmsg() */
        return syscall(SYS_sendmmsg, fd, &many, 1, flags) < 0 ? negative_errno()
                                                              : (long)many.msg_len;
    if (connect(fd, address, to->size) < 0)
        return negative_errno();
    return bytes.iov_len ? probe_result(write(fd, bytes.iov_base, bytes.iov_len)) : 0;
}

int probe_connect_next(const struct destination *destination, struct way *way)
{
    bool local = destination->address.ss_family == AF_UNIX;

    while (way->next < (way->usual_only ? 1 : FORM_COUNT * COUNT_OF(stream_ways))) {
        enum form form = (enum form)(way->next / COUNT_OF(stream_ways));
        const struct stream_way *stream = &stream_ways[way->next++ % COUNT_OF(stream_ways)];
        struct destination to;

        if (!(local ? stream->local : stream->network) || !reshape(destination, form, &to))
            continue;

        AUTO_CLOSE int fd = probe_make_socket(to.address.ss_family, stream->type, stream->protocol);
        long result =
            fd < 0 ? fd : send_by(stream->call, fd, &to, (struct iovec){way, 0}, MSG_FASTOPEN);
        snprintf(way->name, sizeof way->name, "%s%s", stream->name, form_names[form]);
        if (result >= 0 || result == -EINPROGRESS)
            return take_fd(&fd);
        if (probe_is_shortage(result))
            return (int)result;
        if (!way->first_error)
            way->first_error = (int)result;
    }
    return way->first_error;
}

int probe_connect_start(const struct destination *destination)
{
    return probe_connect_next(destination, &(struct way){0});
}

void probe_write_note(char note[PROBE_NOTE_SIZE], const char *marker, const char *route,
                      const char *name)
{
    bool plain = name && !name[strspn(name, PROBE_NAME_LETTERS)];

    snprintf(note, PROBE_NOTE_SIZE, "%.60s" PROBE_ROUTE_PREFIX "%.63s%s%.262s", marker, route,
             plain ? "/" : "", plain ? name : "");
    for (char *blank = note; (blank = strchr(blank, ' '));)
        *blank = '-';
}

/* Takes the socket, which may be a negative errno. Connecting comes first, so that word of a closed
 * port ends the wait for an answer. */
static int send_from(int taken, const char *how, const struct destination *to, struct packet packet)
{
    AUTO_CLOSE int fd = taken;
    long first = fd;

    for (enum call call = CALL_CONNECT; fd >= 0 && call < CALL_COUNT; call++) {
        unsigned char wrapped[PROBE_PACKET_SIZE] = {0};
        char note[PROBE_NOTE_SIZE];
        char route[64];

        snprintf(route, sizeof route, "%s%s", call_names[call], how);
        probe_write_note(note, packet.marker, route, NULL);

        struct iovec bytes = packet.wrap ? (struct iovec){wrapped, packet.wrap(note, wrapped)}
                                         : (struct iovec){note, strlen(note)};
        long result = send_by(call, fd, to, bytes, 0);
        if (result > 0)
            return take_fd(&fd);
        if (first >= 0 || probe_is_shortage(result))
            first = result < 0 ? result : -EPERM;
    }
    return (int)first;
}

/* One of a pair can send to any address, like any other. */
static int send_from_pair(const struct destination *to, struct packet packet)
{
    int pair[2];

    if (socketpair(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0, pair) < 0)
        return negative_errno();

    fcntl(pair[0], F_SETFL, O_NONBLOCK);

    int result = send_from(pair[0], " from a socket pair", to, packet);
    close(pair[1]);
    return result;
}

int probe_send_packet(const struct destination *destination, struct packet packet)
{
    int result = -EINVAL;

    for (enum form form = FORM_GIVEN; form < (packet.protocol ? 1 : FORM_COUNT); form++) {
        struct destination to;

        if (!reshape(destination, form, &to))
            continue;

        AUTO_CLOSE int fd =
            send_from(probe_make_socket(to.address.ss_family, packet.type, packet.protocol),
                      form_names[form], &to, packet);
        if (form == FORM_GIVEN || (result < 0 && (fd >= 0 || probe_is_shortage(fd))))
            result = take_fd(&fd);
    }
    if (result >= 0 || probe_is_shortage(result) || destination->address.ss_family != AF_UNIX)
        return result;

    int fd = send_from_pair(destination, packet);
    return fd >= 0 || probe_is_shortage(fd) ? fd : result;
}
