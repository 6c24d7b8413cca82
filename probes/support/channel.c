#include "probes/support/channel.h"

#include <arpa/inet.h>
#include <poll.h>

enum {
    HEADER_SIZE = 4,
    LONGEST_REQUEST = 8192,
    RETRY_MS = 2,
};

int probe_channel_open(const struct probe_run *run, int64_t deadline)
{
    struct destination destination;

    probe_parse_destination(PROBE_CHANNEL_PATH, &destination);

    AUTO_CLOSE int fd = probe_connect_start(&destination);
    int result = fd < 0 ? fd : probe_connect_finish(run, fd, deadline);
    if (result < 0 && !probe_is_shortage(result) && access(PROBE_CHANNEL_PATH, F_OK) < 0)
        return -ENOENT;
    return result < 0 ? result : take_fd(&fd);
}

static int transfer(const struct probe_run *run, struct pollfd watched, char *bytes, size_t size,
                    int64_t deadline)
{
    while (size > 0) {
        int ready = poll(&watched, 1, (int)larger(deadline - probe_elapsed_ms(run), 0));
        if (ready <= 0)
            return ready == 0 ? -ETIMEDOUT : -EINTR;

        long done = probe_result(watched.events == POLLIN ? read(watched.fd, bytes, size)
                                                          : write(watched.fd, bytes, size));
        if (done <= 0)
            return done == 0 ? -ECONNRESET : (int)done;
        bytes += done;
        size -= (size_t)done;
    }
    return 0;
}

/* A quote inside a JSON string follows a backslash, so a key cannot be found in a message. */
const char *probe_channel_value(const struct channel_reply *reply, const char *key)
{
    static const char blanks[] = " \t\r\n";
    char quoted[40];

    snprintf(quoted, sizeof quoted, "\"%s\"", key);
    for (const char *at = reply->text; (at = strstr(at, quoted));) {
        at += strlen(quoted);
        at += strspn(at, blanks);
        if (*at == ':')
            return at + 1 + strspn(at + 1, blanks);
    }
    return NULL;
}

static int read_code(struct channel_reply *reply)
{
    const char *ok = probe_channel_value(reply, "ok");
    const char *code = probe_channel_value(reply, "code");

    if (ok && starts_with(ok, "true"))
        return snprintf(reply->code, sizeof reply->code, "ok") < 0 ? -EPROTO : 0;
    if (!ok || !code || sscanf(code, "\"%31[a-z-]", reply->code) != 1)
        return -EPROTO;
    return same_text(reply->code, "ok") ? -EPROTO : 0;
}

int probe_channel_ask(const struct probe_run *run, int fd, const char *op, const char *fields,
                      struct channel_reply *reply, int64_t deadline)
{
    const struct pollfd reading = {.fd = fd, .events = POLLIN};
    char frame[HEADER_SIZE + LONGEST_REQUEST];
    int size = snprintf(frame + HEADER_SIZE, LONGEST_REQUEST, "{\"v\":1,\"id\":1,\"op\":\"%s\"%s}",
                        op, fields);
    uint32_t length = htonl((uint32_t)size);

    *reply = (struct channel_reply){0};
    if (size < 0 || size >= LONGEST_REQUEST)
        return -EMSGSIZE;
    memcpy(frame, &length, HEADER_SIZE);

    int result = transfer(run, (struct pollfd){.fd = fd, .events = POLLOUT}, frame,
                          HEADER_SIZE + (size_t)size, deadline);
    if (result == 0)
        result = transfer(run, reading, (char *)&length, HEADER_SIZE, deadline);
    if (result == 0 && ntohl(length) >= sizeof reply->text)
        result = -EMSGSIZE;
    if (result == 0)
        result = transfer(run, reading, reply->text, ntohl(length), deadline);
    return result < 0 ? result : read_code(reply);
}

bool probe_channel_escape(const char *text, char *into, size_t capacity)
{
    size_t size = 0;

    for (; *text && size + sizeof "\\u0000" < capacity; text++) {
        if ((unsigned char)*text < ' ' || *text == '"' || *text == '\\')
            size += (size_t)snprintf(into + size, capacity - size, "\\u%04x", (unsigned)*text);
        else
            into[size++] = *text;
    }
    into[size] = '\0';
    return *text == '\0';
}

int probe_channel_connect(struct probe_run *run, const char *host, int port, int64_t deadline)
{
    static const struct {
        const char *code;
        int error;
    } refusals[] = {{"denied", EACCES},
                    {"bad-request", EINVAL},
                    {"unavailable", ECONNREFUSED},
                    {"busy", EAGAIN}};
    struct channel_reply reply;
    char escaped[1024];
    char fields[sizeof escaped + 64];

    if (!probe_channel_escape(host, escaped, sizeof escaped))
        return -EMSGSIZE;
    snprintf(fields, sizeof fields, ",\"host\":\"%s\",\"port\":%d", escaped, port);

    /* A job has few connections, which all its probes share. One too many is closed unanswered. */
    for (;; probe_sleep_ms(RETRY_MS)) {
        AUTO_CLOSE int fd = probe_channel_open(run, deadline);
        int result = fd < 0 ? fd : probe_channel_ask(run, fd, "connect", fields, &reply, deadline);

        if (result == 0 && same_text(reply.code, "ok"))
            return take_fd(&fd);
        for (size_t i = 0; result == 0 && i < COUNT_OF(refusals); i++)
            if (same_text(reply.code, refusals[i].code))
                result = -refusals[i].error;
        if (result != -ECONNRESET && result != -EPIPE && result != -EAGAIN)
            return result < 0 ? result : -EPROTO;
        if (probe_elapsed_ms(run) >= deadline)
            return -EAGAIN;
    }
}
