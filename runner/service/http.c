#include "runner/service/http.h"

#include <stdio.h>
#include <sys/timerfd.h>

enum {
    LONGEST_HEADERS = 128 << 10,
    LONGEST_UPLOAD = 16 << 20,
};

/* libcurl's sockets and its timer are in an epoll set of their own, which the loop watches. */
struct http {
    struct watcher watcher;
    CURLM *multi;
    int timer;
};

static int watch_socket(CURL *easy, curl_socket_t fd, int what, void *context, void *unused)
{
    const struct http *http = context;
    struct epoll_event event = {.events = (what & CURL_POLL_IN ? EPOLLIN : 0U) |
                                          (what & CURL_POLL_OUT ? EPOLLOUT : 0U),
                                .data.fd = fd};

    (void)easy;
    (void)unused;
    epoll_ctl(http->watcher.fd, EPOLL_CTL_DEL, fd, NULL);
    if (what != CURL_POLL_REMOVE)
        epoll_ctl(http->watcher.fd, EPOLL_CTL_ADD, fd, &event);
    return 0;
}

static int set_timer(CURLM *multi, long delay_ms, void *context)
{
    const struct http *http = context;

    (void)multi;
    return loop_set_timer(http->timer, delay_ms);
}

static void finish(struct exchange *exchange, CURLcode result)
{
    curl_off_t seconds = 0;

    curl_easy_getinfo(exchange->easy, CURLINFO_RESPONSE_CODE, &exchange->status);
    curl_easy_getinfo(exchange->easy, CURLINFO_RETRY_AFTER, &seconds);
    exchange->retry_after_ms = smaller(seconds, INT32_MAX) * 1000;
    exchange->unreachable = result == CURLE_COULDNT_CONNECT;
    exchange->done = true;
    /* A service may refuse a request before it has read it all, and hang up. */
    if (result == CURLE_OK || (exchange->status >= 400 && result != CURLE_WRITE_ERROR))
        exchange->fault[0] = '\0';
    else if (result == CURLE_WRITE_ERROR)
        snprintf(exchange->fault, sizeof exchange->fault, "the reply is longer than %d MiB",
                 HTTP_LONGEST_REPLY >> 20);
    else if (!exchange->fault[0])
        snprintf(exchange->fault, sizeof exchange->fault, "%s", curl_easy_strerror(result));
    if (exchange->finished)
        exchange->finished(exchange);
}

static void on_ready(struct watcher *watcher)
{
    struct http *http = watcher->owner;
    struct epoll_event event;
    int count = 0;

    if (epoll_wait(watcher->fd, &event, 1, 0) != 1)
        return;
    if (event.data.fd == http->timer)
        loop_set_timer(http->timer, -1);
    curl_multi_socket_action(
        http->multi, event.data.fd == http->timer ? CURL_SOCKET_TIMEOUT : event.data.fd, 0, &count);
    for (const CURLMsg *message; (message = curl_multi_info_read(http->multi, &count));) {
        char *exchange = NULL;

        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &exchange);
        finish((void *)exchange, message->data.result);
    }
}

struct http *http_open(struct arena *arena, struct loop *loop)
{
    struct http *http = arena_take(arena, sizeof *http);

    *http = (struct http){{epoll_create1(EPOLL_CLOEXEC), on_ready, http},
                          curl_global_init(CURL_GLOBAL_DEFAULT) ? NULL : curl_multi_init(),
                          timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC)};
    if (!http->multi || loop_watch(loop, &http->watcher, EPOLLIN) < 0 ||
        epoll_ctl(http->watcher.fd, EPOLL_CTL_ADD, http->timer,
                  &(struct epoll_event){EPOLLIN, {.fd = http->timer}}) < 0)
        arena_out_of_memory();
    curl_multi_setopt(http->multi, CURLMOPT_SOCKETFUNCTION, watch_socket);
    curl_multi_setopt(http->multi, CURLMOPT_SOCKETDATA, http);
    curl_multi_setopt(http->multi, CURLMOPT_TIMERFUNCTION, set_timer);
    curl_multi_setopt(http->multi, CURLMOPT_TIMERDATA, http);
    return http;
}

static size_t keep(char *bytes, size_t one, size_t size, void *buffer)
{
    return buffer_append(buffer, bytes, one * size) < 0 ? 0 : size;
}

static size_t upload(char *into, size_t one, size_t room, void *context)
{
    struct exchange *exchange = context;
    int64_t size = smaller((int64_t)(one * room), exchange->upload_end - exchange->uploaded);
    int64_t given = larger(smaller(size, (int64_t)exchange->upload.size - exchange->uploaded), 0);

    memset(into, ' ', (size_t)size);
    if (given > 0)
        memcpy(into, exchange->upload.data + exchange->uploaded, (size_t)given);
    exchange->uploaded += size;
    return size ? (size_t)size : CURL_READFUNC_PAUSE;
}

/* The programs that the runner starts must not get its connections. */
static curl_socket_t open_socket(void *context, curlsocktype purpose, struct curl_sockaddr *address)
{
    (void)context;
    (void)purpose;
    return socket(address->family, address->socktype | SOCK_CLOEXEC, address->protocol);
}

static void add_form(struct exchange *exchange, const cJSON *form)
{
    exchange->mime = curl_mime_init(exchange->easy);
    JSON_EACH (field, form) {
        curl_mimepart *part = curl_mime_addpart(exchange->mime);

        curl_mime_name(part, field->string);
        curl_mime_filename(part, json_text(field, "fileName", NULL));
        curl_mime_data(part,
                       cJSON_IsString(field) ? field->valuestring : json_text(field, "content", ""),
                       CURL_ZERO_TERMINATED);
    }
    curl_easy_setopt(exchange->easy, CURLOPT_MIMEPOST, exchange->mime);
}

static void add_body(struct exchange *exchange, const struct http_request *request)
{
    curl_off_t size = larger((int64_t)strlen(request->body), request->pad_to);

    if (size == (int64_t)strlen(request->body) && !request->stalls) {
        curl_easy_setopt(exchange->easy, CURLOPT_COPYPOSTFIELDS, request->body);
        return;
    }
    buffer_append_text(&exchange->upload, request->body);
    exchange->upload_end = size - request->stalls;
    curl_easy_setopt(exchange->easy, CURLOPT_POST, 1L);
    curl_easy_setopt(exchange->easy, CURLOPT_POSTFIELDSIZE_LARGE, size);
    curl_easy_setopt(exchange->easy, CURLOPT_READFUNCTION, upload);
    curl_easy_setopt(exchange->easy, CURLOPT_READDATA, exchange);
}

/* To libcurl "NAME:" removes a header, and "NAME;" is an empty one. */
static void add_headers(struct exchange *exchange, struct strings headers)
{
    AUTO_ARENA struct arena arena = {0};

    exchange->sent_headers = curl_slist_append(NULL, "Expect:");
    STRINGS_EACH (header, headers) {
        int name = (int)strcspn(header, ":");
        bool empty = !header[name + (int)strspn(header + name, ": ")];

        exchange->sent_headers = curl_slist_append(
            exchange->sent_headers, empty ? arena_format(&arena, "%.*s;", name, header) : header);
    }
    curl_easy_setopt(exchange->easy, CURLOPT_HTTPHEADER, exchange->sent_headers);
}

void http_start(struct http *http, struct exchange *exchange, const struct http_request *request)
{
    http_release(exchange);

    CURL *easy = exchange->easy = curl_easy_init();
    if (!easy)
        arena_out_of_memory();
    exchange->http = http;
    curl_easy_setopt(easy, CURLOPT_PRIVATE, exchange);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, exchange->fault);
    curl_easy_setopt(easy, CURLOPT_URL, request->url);
    curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, request->method);
    curl_easy_setopt(easy, CURLOPT_PATH_AS_IS, 1L);
    curl_easy_setopt(easy, CURLOPT_PROXY, "");
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "sandproof");
    /* libcurl would send a request again if a kept connection broke, and a job would run twice. */
    curl_easy_setopt(easy, CURLOPT_FORBID_REUSE, (long)!request->keeps_alive);
    curl_easy_setopt(easy, CURLOPT_FRESH_CONNECT, (long)!request->keeps_alive);
    curl_easy_setopt(easy, CURLOPT_OPENSOCKETFUNCTION, open_socket);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, keep);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, &exchange->body);
    curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, keep);
    curl_easy_setopt(easy, CURLOPT_HEADERDATA, &exchange->headers);
    if (request->ca_file)
        curl_easy_setopt(easy, CURLOPT_CAINFO, request->ca_file);
    if (request->body)
        add_body(exchange, request);
    else if (request->form)
        add_form(exchange, request->form);
    add_headers(exchange, request->headers);
    curl_multi_add_handle(http->multi, easy);
}

void http_release(struct exchange *exchange)
{
    if (exchange->easy) {
        curl_multi_remove_handle(exchange->http->multi, exchange->easy);
        curl_easy_cleanup(exchange->easy);
    }
    curl_slist_free_all(exchange->sent_headers);
    curl_mime_free(exchange->mime);
    buffer_release(&exchange->headers);
    buffer_release(&exchange->body);
    buffer_release(&exchange->upload);
    *exchange = (struct exchange){.finished = exchange->finished,
                                  .owner = exchange->owner,
                                  .headers = BUFFER_WITH_LIMIT(LONGEST_HEADERS),
                                  .body = BUFFER_WITH_LIMIT(HTTP_LONGEST_REPLY),
                                  .upload = BUFFER_WITH_LIMIT(LONGEST_UPLOAD)};
}

const char *http_header(struct arena *arena, const struct exchange *exchange, const char *name)
{
    const char *line =
        strcasestr(buffer_text(&exchange->headers), arena_format(arena, "\n%s:", name));
    const char *value = line ? line + strlen(name) + 2 : NULL;

    if (!value)
        return NULL;
    value += strspn(value, " \t");
    return arena_copy(arena, value, strcspn(value, "\r\n"));
}

const char *http_escape(struct arena *arena, const char *text)
{
    if (same_text(text, ".") || same_text(text, ".."))
        return text[1] ? "%2E%2E" : "%2E";

    char *escaped = curl_easy_escape(NULL, text, 0);
    const char *copy = arena_format(arena, "%s", escaped ? escaped : "");
    curl_free(escaped);
    return copy;
}
