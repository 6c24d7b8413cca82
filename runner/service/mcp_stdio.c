/* MCP's transport on a server's stdin and stdout: one JSON message a line. */
#include "runner/service/mcp.h"
#include "runner/service/service.h"

#include <stdio.h>
#include <sys/socket.h>

enum {
    MOST_UNSENT = 64 << 20,
    MOST_VALUES = 50000,
    NO_SUCH_METHOD = -32601,
};

struct mcp_stream {
    struct watcher watcher;
    struct session *session;
    struct buffer unsent, line;
    struct exchange *waiting;
};

void mcp_forget(struct session *session, const struct exchange *exchange)
{
    struct mcp_stream *stream = session->service->stream;

    for (struct exchange **at = stream ? &stream->waiting : NULL; at && *at; at = &(*at)->next) {
        if (*at == exchange) {
            *at = exchange->next;
            return;
        }
    }
}

static void finish(struct mcp_stream *stream, struct exchange *exchange, const char *fault)
{
    mcp_forget(stream->session, exchange);
    snprintf(exchange->fault, sizeof exchange->fault, "%s", fault);
    exchange->status = *fault ? 0 : 200;
    exchange->done = true;
    if (exchange->finished)
        exchange->finished(exchange);
}

static void break_off(struct mcp_stream *stream, const char *fault)
{
    loop_close_watcher(&stream->session->range->loop, &stream->watcher);
    while (stream->waiting)
        finish(stream, stream->waiting, fault);
}

static void flush(struct mcp_stream *stream)
{
    if (stream->watcher.fd < 0)
        return;

    ssize_t sent =
        send(stream->watcher.fd, buffer_text(&stream->unsent), stream->unsent.size, MSG_NOSIGNAL);
    if (sent >= 0 || errno != EAGAIN)
        buffer_consume(&stream->unsent, sent < 0 ? stream->unsent.size : (size_t)sent);
    loop_watch(&stream->session->range->loop, &stream->watcher,
               EPOLLIN | (stream->unsent.size ? EPOLLOUT : 0U));
}

/* A server may ask the client something, and wait for the answer. */
static void answer(struct mcp_stream *stream, const cJSON *request)
{
    buffer_append_text(&stream->unsent, "{\"jsonrpc\":\"2.0\",\"id\":");
    json_append(&stream->unsent, json_get(request, "id"), false);
    if (same_text(json_text(request, "method", ""), "ping"))
        buffer_append_text(&stream->unsent, ",\"result\":{}}\n");
    else
        buffer_format(&stream->unsent, ",\"error\":{\"code\":%d,\"message\":\"not offered\"}}\n",
                      NO_SUCH_METHOD);
}

/* What is no response counts as part of the server's log. */
static void take_line(struct mcp_stream *stream, const char *text, size_t size)
{
    AUTO_JSON cJSON *message = NULL;
    struct json_fault fault;

    json_parse(text, size, MOST_VALUES, &message, &fault);
    if (json_get(message, "method") && json_get(message, "id")) {
        answer(stream, message);
    } else if (!json_get(message, "result") && !json_get(message, "error")) {
        capture_add(&stream->session->service->errors, text, size + 1);
    } else {
        struct exchange *exchange = stream->waiting;

        while (exchange && exchange->call != json_integer(message, "id", 0))
            exchange = exchange->next;
        if (exchange && buffer_append(&exchange->body, text, size) == 0)
            finish(stream, exchange, "");
    }
}

static void on_ready(struct watcher *watcher)
{
    struct mcp_stream *stream = watcher->owner;
    char bytes[65536];
    ssize_t got = read(watcher->fd, bytes, sizeof bytes);

    if (got == 0 || (got < 0 && errno != EAGAIN))
        break_off(stream, "it closed its output");
    else if (got > 0 && buffer_append(&stream->line, bytes, (size_t)got) < 0)
        break_off(stream, "the reply is longer than 4 MiB");
    for (const char *end;
         stream->line.size && (end = memchr(stream->line.data, '\n', stream->line.size));) {
        take_line(stream, stream->line.data, (size_t)(end - stream->line.data));
        buffer_consume(&stream->line, (size_t)(end - stream->line.data) + 1);
    }
    flush(stream);
}

void mcp_attach(struct session *session, int fd)
{
    struct mcp_stream *stream = arena_take(session->arena, sizeof *stream);

    if (session->service->stream)
        break_off(session->service->stream, "it was started again");
    *stream = (struct mcp_stream){{fd, on_ready, stream},
                                  session,
                                  BUFFER_WITH_LIMIT(MOST_UNSENT),
                                  BUFFER_WITH_LIMIT(HTTP_LONGEST_REPLY)};
    session->service->stream = stream;
    flush(stream);
}

void mcp_send(struct session *session, struct exchange *exchange,
              const struct http_request *request, int64_t id)
{
    struct mcp_stream *stream = session->service->stream;

    if (session->target->api.url) {
        http_start(session->service->http, exchange, request);
        return;
    }
    http_release(exchange);
    exchange->call = id;
    exchange->next = stream->waiting;
    stream->waiting = exchange;
    if (stream->watcher.fd < 0)
        finish(stream, exchange, "it closed its output");
    else if (buffer_format(&stream->unsent, "%s\n", request->body) < 0)
        break_off(stream, "it does not read its input");
    else if (!id)
        finish(stream, exchange, "");
    flush(stream);
}
