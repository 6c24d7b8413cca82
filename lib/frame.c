#include "lib/frame.h"

enum {
    KEPT_CAPACITY = 16384 /* an idle connection holds no more than this */
};

static size_t announced_size(const struct frame_decoder *decoder)
{
    const unsigned char *header = decoder->header;

    return (size_t)header[0] << 24 | (size_t)header[1] << 16 | (size_t)header[2] << 8 | header[3];
}

static void forget_delivered(struct frame_decoder *decoder)
{
    if (decoder->body.capacity > KEPT_CAPACITY)
        buffer_release(&decoder->body);
    buffer_clear(&decoder->body);
    decoder->header_size = 0;
    decoder->delivered = false;
}

int frame_decode(struct frame_decoder *decoder, const char **bytes, size_t *size)
{
    if (decoder->delivered)
        forget_delivered(decoder);
    for (; decoder->header_size < FRAME_HEADER_SIZE; ++*bytes, --*size) {
        if (*size == 0)
            return 0;
        decoder->header[decoder->header_size++] = (unsigned char)**bytes;
    }

    size_t wanted = announced_size(decoder);
    if (wanted == 0 || wanted > FRAME_MAX_SIZE)
        return -EBADMSG;

    size_t missing = wanted - decoder->body.size;
    size_t step = *size < missing ? *size : missing;
    if (buffer_append(&decoder->body, *bytes, step) < 0)
        return -ENOMEM;
    *bytes += step;
    *size -= step;
    decoder->delivered = step == missing;
    return decoder->delivered;
}

bool frame_is_partial(const struct frame_decoder *decoder)
{
    return decoder->header_size > 0 && !decoder->delivered;
}

void frame_decoder_release(struct frame_decoder *decoder)
{
    buffer_release(&decoder->body);
    *decoder = FRAME_DECODER_EMPTY;
}

int frame_encode(struct buffer *into, const void *body, size_t size)
{
    const unsigned char header[] = {(unsigned char)(size >> 24), (unsigned char)(size >> 16),
                                    (unsigned char)(size >> 8), (unsigned char)size};

    if (size > FRAME_MAX_SIZE)
        return -EMSGSIZE;
    buffer_append(into, header, sizeof header);
    return buffer_append(into, body, size);
}
