#include "fuzz/model/spelling.h"

#include <stdio.h>

bool spelling_is_base64_of(const char *base64, const char *bytes, size_t size)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

    for (size_t at = 0; at < size; at += 3) {
        uint32_t group = 0;

        for (size_t i = at; i < at + 3; i++)
            group = group << 8 | (i < size ? (unsigned char)bytes[i] : 0);
        for (size_t i = 0; i < 4; i++)
            if (*base64++ != (at + i <= size ? digits[group >> (18 - 6 * i) & 63] : '='))
                return false;
    }
    return !*base64;
}

/* Of the character that starts here, or 0. */
static size_t character_size(const unsigned char *at)
{
    size_t size = at[0] < 0x80 ? 1 : at[0] < 0xc2 ? 0 : at[0] < 0xe0 ? 2 : at[0] < 0xf0 ? 3 : 4;
    int least = at[0] == 0xe0 ? 0xa0 : at[0] == 0xf0 ? 0x90 : 0x80;
    int most = at[0] == 0xed ? 0x9f : at[0] == 0xf4 ? 0x8f : 0xbf;

    for (size_t i = 1; i < size; i++, least = 0x80, most = 0xbf)
        if (at[0] > 0xf4 || at[i] < least || at[i] > most)
            return 0;
    return size;
}

const char *spelling_skip_repaired(const char *text, const char *bytes)
{
    while (*bytes) {
        size_t size = character_size((const unsigned char *)bytes);
        const char *wanted = size ? bytes : "\xef\xbf\xbd";

        for (size_t i = 0; i < (size ? size : 3); i++)
            if (*text++ != wanted[i])
                return NULL;
        bytes += size ? size : 1;
    }
    return text;
}

/* Returns where the piece begins if <N* stands here, or NULL. */
static const char *read_count(const char *at, const char *end, size_t *count)
{
    *count = 0;
    if (*at++ != '<')
        return NULL;
    for (; at < end && *at >= '0' && *at <= '9'; at++)
        *count = *count * 10 + (size_t)(*at - '0');
    return at < end && *at == '*' ? at + 1 : NULL;
}

const char *spelling_stretch(struct pool *pool, const char *text, size_t *size, size_t most)
{
    enum {
        NUMBER_SIZE = 24
    };
    const char *end = text + *size;
    size_t used = 0;

    if (!memchr(text, '<', *size))
        return text;

    char *into = pool_take(pool, most + NUMBER_SIZE);
    while (text < end && used < most) {
        size_t count;
        const char *piece = read_count(text, end, &count);
        const char *piece_end = piece ? memchr(piece, '>', (size_t)(end - piece)) : NULL;

        if (!piece_end || piece_end == piece) {
            into[used++] = *text++;
            continue;
        }
        for (size_t i = 0; i < count && used < most; i++)
            for (const char *at = piece; at < piece_end && used < most; at++)
                if (*at == '#')
                    used += (size_t)snprintf(into + used, NUMBER_SIZE, "%zu", i);
                else
                    into[used++] = *at;
        text = piece_end + 1;
    }
    *size = used < most ? used : most;
    return into;
}
