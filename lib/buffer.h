/*
 * A growing run of bytes with a ceiling. A failure sticks: after one, appending does nothing and
 * `error` says why, so a writer may append many times and check once. Only buffer.c changes the
 * fields.
 */
#pragma once

#include "lib/base.h"

#include <stdarg.h>

struct buffer {
    char *data; /* NULL until the first append; then always followed by a NUL */
    size_t size;
    size_t capacity;
    size_t limit;
    int error; /* 0, -EMSGSIZE or -ENOMEM */
};

#define BUFFER_WITH_LIMIT(bytes) ((struct buffer){.limit = (size_t)(bytes)})
#define AUTO_BUFFER __attribute__((cleanup(buffer_release)))

/* Each appends all or nothing, and returns `error`. */
int buffer_append(struct buffer *buffer, const void *bytes, size_t size);
int buffer_append_text(struct buffer *buffer, const char *text);
int buffer_format(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2);
int buffer_vformat(struct buffer *buffer, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));

/* Appends as much as the limit allows, which is no failure. Returns whether all of it fitted. */
bool buffer_append_capped(struct buffer *buffer, const void *bytes, size_t size);

/* The content as a string; never NULL. */
const char *buffer_text(const struct buffer *buffer);

/* Drops the first `size` bytes. */
void buffer_consume(struct buffer *buffer, size_t size);

/* Empties the buffer and forgets a failure. Clearing keeps the memory; both keep the limit. */
void buffer_clear(struct buffer *buffer);
void buffer_release(struct buffer *buffer);
