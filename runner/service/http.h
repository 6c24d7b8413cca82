/* HTTP exchanges on the range's loop, through libcurl. No redirect is followed, and no proxy used.
 */
#pragma once

#include "lib/buffer.h"
#include "runner/base/arena.h"
#include "runner/base/loop.h"

#include <curl/curl.h>

enum {
    HTTP_LONGEST_REPLY = 4 << 20
};

/* It need last only until the exchange has started. */
struct http_request {
    const char *method, *url;
    struct strings headers; /* "NAME: VALUE" */
    const char *body;       /* or NULL */
    const cJSON *form;      /* multipart: each member a text, or {"fileName", "content"}; or NULL */
    const char *ca_file;    /* or NULL */
    int64_t pad_to;         /* blanks follow the body, up to this many bytes */
    bool stalls;            /* the body's last byte is never sent */
    bool keeps_alive;
};

/* Set `finished` and `owner`, or leave them zero. It must not move while it runs. */
struct exchange {
    void (*finished)(struct exchange *exchange);
    void *owner;

    bool done;
    long status; /* 0 if no reply came */
    struct buffer headers, body;
    char fault[CURL_ERROR_SIZE]; /* why no whole reply came; or "" */
    bool unreachable;            /* nothing listens there */
    int64_t retry_after_ms;

    struct http *http;
    CURL *easy;
    struct curl_slist *sent_headers;
    curl_mime *mime;
    struct buffer upload;
    int64_t uploaded, upload_end;

    int64_t call; /* the id of the JSON-RPC request that it carries, or 0 */
    struct exchange *next;
};

struct http *http_open(struct arena *arena, struct loop *loop);

void http_start(struct http *http, struct exchange *exchange, const struct http_request *request);

/* Breaks it off if it still runs, and frees what it holds. It can then be started again. */
void http_release(struct exchange *exchange);

/* A header of the reply, or NULL. */
const char *http_header(struct arena *arena, const struct exchange *exchange, const char *name);

/* The text as one segment of a path, or one value of a query. */
const char *http_escape(struct arena *arena, const char *text);
