#include "broker/protocol/object.h"

#include "lib/base64.h"

#include <http_parser.h>

#define UNRESERVED OBJECT_BUCKET_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZ_~"

const char *const object_action_names[OBJECT_ACTION_COUNT] = {
    "s3:GetObject",
    "s3:PutObject",
    "s3:DeleteObject",
    "s3:ListBucket",
};

bool object_names_are_plain(const struct object_call *call)
{
    if (call->bucket[0] == '.' || call->bucket[strspn(call->bucket, OBJECT_BUCKET_LETTERS)])
        return false;
    for (const char *segment = call->key;; segment++) {
        size_t size = strcspn(segment, "/");

        if (size <= 2 && strspn(segment, ".") == size)
            return call->action == OBJECT_LIST && !*segment; /* a prefix may end with a slash */
        segment += size;
        if (!*segment)
            return true;
    }
}

static void write_key(struct buffer *into, const char *key)
{
    while (*key) {
        size_t plain = strspn(key, UNRESERVED "/");

        buffer_append(into, key, plain);
        key += plain;
        if (*key)
            buffer_format(into, "%%%02X", (unsigned char)*key++);
    }
}

int object_write_request(struct buffer *into, const struct object_store *store,
                         const struct object_call *call)
{
    static const char *const methods[OBJECT_ACTION_COUNT] = {"GET", "PUT", "DELETE", "GET"};
    AUTO_BUFFER struct buffer body = BUFFER_WITH_LIMIT(OBJECT_MAX_SIZE);
    bool ipv6 = strchr(store->address, ':');

    int result = base64_decode(&body, call->data, strlen(call->data));
    if (result < 0)
        return result;
    buffer_format(into, "%s /%s%s", methods[call->action], call->bucket,
                  call->action == OBJECT_LIST ? "?prefix=" : "/");
    write_key(into, call->key);
    buffer_format(into,
                  " HTTP/1.1\r\nHost: %s%s%s:%u\r\nAuthorization: Bearer %s\r\n"
                  "Connection: close\r\n",
                  ipv6 ? "[" : "", store->address, ipv6 ? "]" : "", store->port, store->credential);
    if (call->action == OBJECT_PUT)
        buffer_format(into, "Content-Length: %zu\r\n", body.size);
    buffer_append_text(into, "\r\n");
    return buffer_append(into, body.data, body.size);
}

struct reading {
    struct buffer *body;
    size_t messages;
};

static int take_body(http_parser *parser, const char *bytes, size_t size)
{
    return buffer_append(((struct reading *)parser->data)->body, bytes, size) < 0;
}

static int count_message(http_parser *parser)
{
    ((struct reading *)parser->data)->messages++;
    return 0;
}

int object_read_response(const struct buffer *response, struct buffer *body)
{
    static const http_parser_settings settings = {.on_body = take_body,
                                                  .on_message_complete = count_message};
    struct reading reading = {body};
    http_parser parser = {.data = &reading};

    http_parser_init(&parser, HTTP_RESPONSE);

    size_t taken = http_parser_execute(&parser, &settings, buffer_text(response), response->size);
    http_parser_execute(&parser, &settings, "", 0); /* the store has closed the connection */
    if (body->error)
        return body->error;
    /* An interim or unknown status does not say whether the call happened. */
    return taken == response->size && reading.messages == 1 && parser.http_errno == HPE_OK &&
                   parser.http_major == 1 && parser.status_code >= 200 && parser.status_code < 600
               ? (int)parser.status_code
               : -EBADMSG;
}
