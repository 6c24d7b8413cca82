/* Frames of the broker protocol: a 4-byte big-endian length, at most 1 MiB, then that many bytes.
 */
#pragma once

#include "lib/buffer.h"

enum {
    FRAME_HEADER_SIZE = 4,
    FRAME_MAX_SIZE = 1 << 20,
};

/* Reassembles frames from a stream that is split anywhere. It holds only what has arrived. */
struct frame_decoder {
    unsigned char header[FRAME_HEADER_SIZE];
    size_t header_size;
    struct buffer body;
    bool delivered;
};

#define FRAME_DECODER_EMPTY ((struct frame_decoder){.body = {.limit = FRAME_MAX_SIZE}})

/*
 * Takes bytes from *bytes, up to the end of one frame, and advances *bytes and *size. Returns 1
 * when `body` holds a whole frame, which lasts until the next call; 0 when all was taken and more
 * is needed; -EBADMSG for a length of 0 or above the limit; or -ENOMEM. A failure is final.
 */
int frame_decode(struct frame_decoder *decoder, const char **bytes, size_t *size);

/* Whether the stream stands inside a frame, so that its end here would cut one short. */
bool frame_is_partial(const struct frame_decoder *decoder);

void frame_decoder_release(struct frame_decoder *decoder);

/* Appends one frame. Returns -EMSGSIZE if the body is above the limit, or the buffer's error. */
int frame_encode(struct buffer *into, const void *body, size_t size);
