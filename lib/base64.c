#include "lib/base64.h"

static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

int base64_encode(struct buffer *into, const void *bytes, size_t size)
{
    const unsigned char *from = bytes;
    char chunk[1024];
    size_t used = 0;

    for (size_t at = 0; at < size; at += 3) {
        size_t count = size - at < 3 ? size - at : 3;
        uint32_t group = 0;

        for (size_t i = 0; i < count; i++)
            group |= (uint32_t)from[at + i] << (16 - 8 * i);
        memset(chunk + used, '=', 4);
        for (size_t i = 0; i <= count; i++)
            chunk[used + i] = alphabet[group >> (18 - 6 * i) & 63];
        used += 4;
        if (used == sizeof chunk) {
            buffer_append(into, chunk, used);
            used = 0;
        }
    }
    return buffer_append(into, chunk, used);
}

static int value_of(char letter)
{
    if (letter >= 'A' && letter <= 'Z')
        return letter - 'A';
    if (letter >= 'a' && letter <= 'z')
        return letter - 'a' + 26;
    if (letter >= '0' && letter <= '9')
        return letter - '0' + 52;
    return letter == '+' ? 62 : letter == '/' ? 63 : -1;
}

int base64_decode(struct buffer *into, const char *text, size_t size)
{
    if (size % 4)
        return -EINVAL;
    for (size_t at = 0; at < size; at += 4) {
        size_t count = at + 4 < size || text[at + 3] != '=' ? 3 : text[at + 2] == '=' ? 1 : 2;
        uint32_t group = 0;

        for (size_t i = 0; i <= count; i++) {
            int value = value_of(text[at + i]);
            if (value < 0)
                return -EINVAL;
            group |= (uint32_t)value << (18 - 6 * i);
        }
        if (group & (0xffffffU >> (8 * count)))
            return -EINVAL;

        const unsigned char bytes[] = {(unsigned char)(group >> 16), (unsigned char)(group >> 8),
                                       (unsigned char)group};
        if (into && buffer_append(into, bytes, count) < 0)
            return into->error;
    }
    return 0;
}
