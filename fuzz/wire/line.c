#include "fuzz/model/header.h"
#include "fuzz/oracle/oracle.h"
#include "fuzz/wire/talk.h"
#include "lib/clock.h"
#include "runner/fuzz/cause.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>

enum {
    KEPT_LOG = 16 << 10
};

bool line_has_token(const struct talk *talk, const struct buffer *bytes)
{
    NODE_EACH (tenant, node_get(talk->config, "tenants")) {
        const struct node *token = node_get(tenant, "token");

        /* A very short token, which a target file may give, is in every other word. */
        if (talk->proven && token->size >= 6 &&
            memmem(buffer_text(bytes), bytes->size, token->text, token->size))
            return true;
    }
    return false;
}

static void take_log(void *owner, const char *bytes, size_t size)
{
    struct talk *talk = owner;

    if (talk->log.size > KEPT_LOG)
        buffer_consume(&talk->log, talk->log.size - KEPT_LOG);
    buffer_append(&talk->log, bytes, size);
    talk->session->service->errors.total_bytes = 0; /* a long campaign's log is no flood */
    ORACLE_REQUIRE(!line_has_token(talk, &talk->log), ORACLE_SECRET, "the log holds a token");
}

static const struct child *find_dead(const struct service *service)
{
    for (size_t i = 0; i < service->process_count; i++) {
        const struct child *child = service->processes[i];

        /* One that serves a single connection ends with it. */
        if (child->ended && (service->listening || WIFSIGNALED(child->status)))
            return child;
    }
    return NULL;
}

void line_judge_broker(struct talk *talk, int64_t most_ms)
{
    struct service *service = talk->session->service;
    struct loop *loop = &talk->session->range->loop;
    int64_t deadline = clock_now_ms() + most_ms;

    loop_settle(loop);
    while (!find_dead(service) && clock_now_ms() < deadline)
        loop_step(loop, deadline);

    const struct child *dead = find_dead(service);
    if (!dead)
        return;
    capture_drain(&service->errors);

    struct strings lines = strings_split(talk->session->arena, buffer_text(&talk->log), "\n");
    const char *title = cause_title(talk->session->arena, buffer_text(&talk->log));
    for (size_t i = lines.count > 8 ? lines.count - 8 : 0; i < lines.count; i++)
        oracle_trace(lines.items[i], strlen(lines.items[i]), "        logged: ");
    if (title)
        oracle_fail("crash", "the broker died of %s", title);
    if (WIFSIGNALED(dead->status))
        oracle_fail("crash", "the broker died of signal %d", WTERMSIG(dead->status));
    oracle_fail("crash", "the broker exited with status %d", WEXITSTATUS(dead->status));
}

int line_open(struct talk *talk, struct line *line, struct problem *problem)
{
    int fd = service_connect(talk->session, problem);
    struct capture *errors = &talk->session->service->errors;

    if (fd < 0)
        return fd;
    errors->take = take_log;
    errors->owner = talk;
    *line = (struct line){.fd = fd};
    return 0;
}

/* Serves the range while it waits. */
static bool wait_for(struct talk *talk, int fd, short events, int64_t deadline)
{
    struct loop *loop = &talk->session->range->loop;

    for (int64_t left; (left = deadline - clock_now_ms()) > 0;) {
        struct pollfd watched[] = {{fd, events, 0}, {loop->epoll, POLLIN, 0}};

        poll(watched, COUNT_OF(watched), (int)left);
        if (watched[0].revents)
            return true;
        line_judge_broker(talk, 0);
    }
    return false;
}

void line_send(struct talk *talk, const struct line *line, const char *bytes, size_t size)
{
    int64_t deadline = clock_now_ms() + talk->patience_ms;

    while (size > 0 && wait_for(talk, line->fd, POLLOUT, deadline)) {
        ssize_t sent = send(line->fd, bytes, size, MSG_NOSIGNAL);

        if (sent < 0 && errno != EAGAIN)
            return; /* the reply that does not come will tell */
        bytes += larger(sent, 0);
        size -= (size_t)larger(sent, 0);
    }
}

static int receive_exactly(struct talk *talk, int fd, struct buffer *into, size_t size,
                           int64_t deadline)
{
    buffer_clear(into);
    while (into->size < size) {
        char bytes[4096];

        if (!wait_for(talk, fd, POLLIN, deadline))
            return -ETIMEDOUT;

        ssize_t got = read(fd, bytes, (size_t)smaller(sizeof bytes, (int64_t)(size - into->size)));
        if (got == 0 || (got < 0 && errno != EAGAIN))
            return 0;
        if (buffer_append(into, bytes, (size_t)larger(got, 0)) < 0)
            arena_out_of_memory();
    }
    return 1;
}

int line_receive(struct talk *talk, const struct line *line, struct buffer *body, int64_t most_ms)
{
    int64_t deadline = clock_now_ms() + most_ms;

    int result = receive_exactly(talk, line->fd, body, HEADER_SIZE, deadline);
    if (result <= 0)
        return result;

    size_t size = header_read(body->data);
    ORACLE_REQUIRE(size <= MESSAGE_MAX_SIZE, ORACLE_REPLY_FORM, "a reply is not a whole frame");
    return receive_exactly(talk, line->fd, body, size, deadline);
}
