#include "lib/buffer.h"

#include <stdio.h>

static int make_room(struct buffer *buffer, size_t extra)
{
    if (buffer->error)
        return buffer->error;
    if (extra > buffer->limit - buffer->size)
        return buffer->error = -EMSGSIZE;

    size_t needed = buffer->size + extra + 1;
    if (needed <= buffer->capacity)
        return 0;

    size_t capacity = buffer->capacity ? buffer->capacity * 2 : 256;
    if (capacity > buffer->limit)
        capacity = buffer->limit;
    if (capacity < needed)
        capacity = needed;

    char *data = realloc(buffer->data, capacity);
    if (!data)
        return buffer->error = -ENOMEM;
    buffer->data = data;
    buffer->capacity = capacity;
    return 0;
}

int buffer_append(struct buffer *buffer, const void *bytes, size_t size)
{
    if (make_room(buffer, size) != 0)
        return buffer->error;
    if (size)
        memcpy(buffer->data + buffer->size, bytes, size);
    buffer->size += size;
    buffer->data[buffer->size] = '\0';
    return 0;
}

int buffer_append_text(struct buffer *buffer, const char *text)
{
    return buffer_append(buffer, text, strlen(text));
}

bool buffer_append_capped(struct buffer *buffer, const void *bytes, size_t size)
{
    size_t room = buffer->limit - buffer->size;

    return buffer_append(buffer, bytes, size < room ? size : room) == 0 && size <= room;
}

int buffer_vformat(struct buffer *buffer, const char *format, va_list arguments)
{
    char brief[256];
    va_list again;

    va_copy(again, arguments);
    size_t size = (size_t)vsnprintf(brief, sizeof brief, format, arguments);
    if (size < sizeof brief) {
        buffer_append(buffer, brief, size);
    } else if (make_room(buffer, size) == 0) {
        vsnprintf(buffer->data + buffer->size, size + 1, format, again);
        buffer->size += size;
    }
    va_end(again);
    return buffer->error;
}

int buffer_format(struct buffer *buffer, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    buffer_vformat(buffer, format, arguments);
    va_end(arguments);
    return buffer->error;
}

const char *buffer_text(const struct buffer *buffer)
{
    return buffer->data ? buffer->data : "";
}

void buffer_consume(struct buffer *buffer, size_t size)
{
    if (size > buffer->size)
        size = buffer->size;
    if (size == 0)
        return;
    buffer->size -= size;
    memmove(buffer->data, buffer->data + size, buffer->size + 1);
}

void buffer_clear(struct buffer *buffer)
{
    buffer_consume(buffer, buffer->size);
    buffer->error = 0;
}

void buffer_release(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = BUFFER_WITH_LIMIT(buffer->limit);
}
