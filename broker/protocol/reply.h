/* Writes replies straight into a buffer: no tree is built, and a failure sticks to the buffer. */
#pragma once

#include "lib/buffer.h"

#define REPLY_NO_ID INT64_MIN /* the request had no usable id; written as null */

enum refusal {
    REFUSAL_BAD_FRAME,
    REFUSAL_BAD_JSON,
    REFUSAL_BAD_REQUEST,
    REFUSAL_UNAUTHENTICATED,
    REFUSAL_DENIED,
    REFUSAL_NOT_FOUND,
    REFUSAL_CONFLICT,
    REFUSAL_BUSY,
    REFUSAL_UNAVAILABLE,
    REFUSAL_COUNT,
};

extern const char *const refusal_names[REFUSAL_COUNT];

/* Both replace the buffer's content with a reply that lacks only its closing brace. */
void reply_start(struct buffer *into, int64_t id);
void reply_start_refusal(struct buffer *into, int64_t id, enum refusal code, const char *message);

/* Appends a JSON string in printable ASCII, so that no reader sees a line break in it. Bytes that
 * are not UTF-8 become U+FFFD. */
void reply_write_text(struct buffer *into, const char *text);
void reply_write_integer(struct buffer *into, int64_t value);
void reply_write_base64(struct buffer *into, const void *bytes, size_t size);
