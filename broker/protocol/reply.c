#include "broker/protocol/reply.h"

#include "lib/base64.h"
#include "lib/text.h"

const char *const refusal_names[REFUSAL_COUNT] = {
    "bad-frame", "bad-json", "bad-request", "unauthenticated", "denied",
    "not-found", "conflict", "busy",        "unavailable",
};

static void start(struct buffer *into, int64_t id)
{
    buffer_clear(into);
    buffer_append_text(into, "{\"id\":");
    if (id == REPLY_NO_ID)
        buffer_append_text(into, "null");
    else
        reply_write_integer(into, id);
}

void reply_start(struct buffer *into, int64_t id)
{
    start(into, id);
    buffer_append_text(into, ",\"ok\":true");
}

void reply_start_refusal(struct buffer *into, int64_t id, enum refusal code, const char *message)
{
    bool retryable = code == REFUSAL_BUSY || code == REFUSAL_UNAVAILABLE;

    start(into, id);
    buffer_append_text(into, ",\"ok\":false,\"error\":{\"code\":\"");
    buffer_append_text(into, refusal_names[code]);
    buffer_append_text(into, "\",\"message\":");
    reply_write_text(into, message);
    buffer_append_text(into, retryable ? ",\"retryable\":true}" : ",\"retryable\":false}");
}

/* Returns how many bytes the escaped character had. */
static size_t write_escaped(struct buffer *into, const char *text)
{
    uint32_t code = 0;
    size_t size = text_decode_utf8(text, strnlen(text, 4), &code);

    if (size == 0)
        code = 0xfffd;
    if (code > 0xffff)
        buffer_format(into, "\\u%04x\\u%04x", 0xd7c0 + (code >> 10), 0xdc00 + (code & 0x3ff));
    else
        buffer_format(into, "\\u%04x", code);
    return size ? size : 1;
}

void reply_write_text(struct buffer *into, const char *text)
{
    buffer_append(into, "\"", 1);
    while (*text) {
        const char *end = text;

        while (*end >= ' ' && *end <= '~' && *end != '"' && *end != '\\')
            end++;
        buffer_append(into, text, (size_t)(end - text));
        text = *end ? end + write_escaped(into, end) : end;
    }
    buffer_append(into, "\"", 1);
}

void reply_write_integer(struct buffer *into, int64_t value)
{
    char digits[24];
    size_t at = sizeof digits;
    uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value;

    do
        digits[--at] = (char)('0' + rest % 10);
    while (rest /= 10);
    if (value < 0)
        digits[--at] = '-';
    buffer_append(into, digits + at, sizeof digits - at);
}

void reply_write_base64(struct buffer *into, const void *bytes, size_t size)
{
    buffer_append(into, "\"", 1);
    base64_encode(into, bytes, size);
    buffer_append(into, "\"", 1);
}
