/* A frame's header as the protocol states it, kept apart from the decoder that is under test. */
#pragma once

#include "lib/base.h"

enum {
    HEADER_SIZE = 4
};

static inline size_t header_read(const char *header)
{
    size_t size = 0;

    for (size_t i = 0; i < HEADER_SIZE; i++)
        size = size * 256 + (unsigned char)header[i];
    return size;
}

static inline void header_write(char *header, size_t size)
{
    for (size_t i = 0; i < HEADER_SIZE; i++)
        header[i] = (char)(size >> (24 - 8 * i));
}
