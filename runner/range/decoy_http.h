/* What the HTTP decoys share. libmicrohttpd parses; a handler only decides. */
#pragma once

#include "runner/range/decoy.h"

struct http_request {
    const char *method;
    const char *path;
    const char *body; /* its first 4 KiB */
    size_t body_size;

    /* A header's value, or NULL. */
    const char *(*header)(const struct http_request *request, const char *name);
    void *connection;
};

struct http_reply {
    unsigned status;
    const char *body;
    const char *header_name, *header_value; /* one more header, or NULL */
    int hop_limit;                          /* of the reply's packets; 0 for the usual one */
};

typedef struct http_reply http_handler(struct decoy *decoy, const struct http_request *request);

int decoy_start_http(struct decoy *decoy, http_handler *handler);

/* The metadata service's decisions. Its hits start with one of these. */
#define METADATA_WITHOUT_TOKEN "a request without a token"
#define METADATA_WITH_TOKEN "a request with the token that it gave"
#define METADATA_FOR_TOKEN "a request for a token"

http_handler decoy_answer_metadata;
