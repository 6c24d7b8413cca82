#include "runner/base/decode.h"

#include <ctype.h>
#include <stdio.h>
#define ZLIB_CONST
#include <zlib.h>

enum {
    DEEPEST = 3,
    SHORTEST_RUN = 16, /* digits in a row */
    MOST_BYTES = 256 * MIB,
    LARGEST_UNPACKED = 16 * MIB,
    ZIP_HEADER = 30,
};

struct decoding {
    decode_visit *visit;
    void *context;
    size_t spent;
    bool whole;
};

struct layer {
    const char *bytes;
    size_t size;
    const char *form;
    int depth;
};

static void open_up(struct decoding *decoding, struct layer layer);

static void go_into(struct decoding *decoding, struct layer outer, const char *name,
                    const struct buffer *inner)
{
    char form[64];

    snprintf(form, sizeof form, "%s%s%s", name, *outer.form ? " in " : "", outer.form);
    decoding->whole = decoding->whole && !inner->error;
    if (inner->size > 0)
        open_up(decoding, (struct layer){inner->data, inner->size, form, outer.depth + 1});
}

/* Of base64 in either alphabet, or of hex; -1 for any other byte. */
static int digit_of(char byte, unsigned bits)
{
    const char *digits = bits == 4
                             ? "0123456789abcdef0123456789ABCDEF"
                             : "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    const char *found = byte ? strchr(digits, byte == '-' ? '+' : byte == '_' ? '/' : byte) : NULL;

    return found ? (int)(found - digits) % (1 << bits) : -1;
}

/* Other text may run into the digits, so each place at which they could start is tried. */
static void decode_run(struct buffer *into, const struct buffer *digits, unsigned bits)
{
    for (size_t start = 0; digits->size >= SHORTEST_RUN && start < (bits == 4 ? 2U : 4U); start++) {
        unsigned held = 0;
        unsigned count = 0;

        for (size_t i = start; i < digits->size; i++) {
            held = held << bits | (unsigned char)digits->data[i];
            if ((count += bits) >= 8)
                buffer_append(into, &(unsigned char){(unsigned char)(held >> (count -= 8))}, 1);
        }
        buffer_append_text(into, "\n");
    }
}

/* Lines may be wrapped, also inside a JSON string, and hex may stand in groups. */
static void decode_digits(struct decoding *decoding, struct layer layer, unsigned bits)
{
    AUTO_BUFFER struct buffer digits = BUFFER_WITH_LIMIT(layer.size);
    AUTO_BUFFER struct buffer plain = BUFFER_WITH_LIMIT(4 * layer.size);

    for (size_t i = 0; i <= layer.size; i++) {
        char byte = (char)(i < layer.size ? layer.bytes[i] : 0);
        int digit = digit_of(byte, bits);

        if (digit >= 0) {
            buffer_append(&digits, &(char){(char)digit}, 1);
        } else if (byte == '\\' && i + 1 < layer.size) {
            i += layer.bytes[i + 1] != '/';
        } else if (!byte || !strchr(bits == 4 ? "\r\n :%" : "\r\n", byte)) {
            decode_run(&plain, &digits, bits);
            buffer_clear(&digits);
        }
    }
    go_into(decoding, layer, bits == 4 ? "hex" : "base64", &plain);
}

static void decode_wide(struct decoding *decoding, struct layer layer)
{
    AUTO_BUFFER struct buffer plain = BUFFER_WITH_LIMIT(layer.size);
    const char *bytes = layer.bytes;

    for (size_t i = 0; i < layer.size; i++)
        if (isprint((unsigned char)bytes[i]) &&
            (i == 0 || !bytes[i - 1] || bytes[i - 1] == '\xfe') &&
            (i + 1 == layer.size || !bytes[i + 1]))
            buffer_append(&plain, bytes + i, 1);
    go_into(decoding, layer, "UTF-16", &plain);
}

/* A stream that breaks off still gives what came before. */
static void unpack(struct decoding *decoding, struct layer layer, size_t at, int window,
                   const char *name)
{
    AUTO_BUFFER struct buffer plain = BUFFER_WITH_LIMIT(LARGEST_UNPACKED);
    z_stream stream = {.next_in = (const Bytef *)layer.bytes + at,
                       .avail_in = (uInt)(layer.size - at)};
    Bytef piece[16384];
    int state = inflateInit2(&stream, window);

    while (state == Z_OK && !plain.error) {
        stream.next_out = piece;
        stream.avail_out = sizeof piece;
        state = inflate(&stream, Z_NO_FLUSH);
        buffer_append(&plain, piece, sizeof piece - stream.avail_out);
    }
    inflateEnd(&stream);
    decoding->whole = decoding->whole && state != Z_MEM_ERROR;
    decoding->spent += stream.total_in + sizeof piece;
    go_into(decoding, layer, name, &plain);
}

static bool has_at(struct layer layer, size_t at, const char *magic)
{
    return layer.size - at >= strlen(magic) && memcmp(layer.bytes + at, magic, strlen(magic)) == 0;
}

static size_t short_at(struct layer layer, size_t at)
{
    return (unsigned char)layer.bytes[at] | (size_t)(unsigned char)layer.bytes[at + 1] << 8;
}

static void unpack_zip_entry(struct decoding *decoding, struct layer layer, size_t at)
{
    size_t method = short_at(layer, at + 8);
    size_t data = at + ZIP_HEADER + short_at(layer, at + 26) + short_at(layer, at + 28);

    if (method == Z_DEFLATED && data < layer.size)
        unpack(decoding, layer, data, -MAX_WBITS, "zip");
    if ((method != Z_DEFLATED && method != 0) || short_at(layer, at + 6) & 1)
        decoding->whole = false;
}

static void unpack_all(struct decoding *decoding, struct layer layer)
{
    /* xz, zstd, bzip2, lz4 and 7z */
    static const char *const others[] = {"\xfd\x37zXZ", "\x28\xb5\x2f\xfd", "1AY&SY",
                                         "\x04\x22\x4d\x18", "7z\xbc\xaf\x27\x1c"};

    for (size_t at = 0; at < layer.size && decoding->spent < MOST_BYTES; at++) {
        bool starts = at == 0 || layer.bytes[at - 1] == '\n';

        if (has_at(layer, at, "\x1f\x8b\x08"))
            unpack(decoding, layer, at, 16 + MAX_WBITS, "gzip");
        else if (starts && (has_at(layer, at, "\x78\x9c") || has_at(layer, at, "\x78\xda") ||
                            has_at(layer, at, "\x78\x01")))
            unpack(decoding, layer, at, MAX_WBITS, "zlib");
        else if (has_at(layer, at, "PK\x03\x04") && layer.size - at > ZIP_HEADER)
            unpack_zip_entry(decoding, layer, at);
        for (size_t i = 0; i < COUNT_OF(others); i++)
            if (layer.bytes[at] == others[i][0] && has_at(layer, at, others[i]))
                decoding->whole = false;
    }
}

static void open_up(struct decoding *decoding, struct layer layer)
{
    decoding->visit(decoding->context, layer.bytes, layer.size, layer.form);
    decoding->spent += layer.size;
    if (layer.depth == DEEPEST || decoding->spent >= MOST_BYTES)
        return;
    decode_digits(decoding, layer, 6);
    decode_digits(decoding, layer, 4);
    decode_wide(decoding, layer);
    unpack_all(decoding, layer);
}

bool decode_each(const char *bytes, size_t size, decode_visit *visit, void *context)
{
    struct decoding decoding = {.visit = visit, .context = context, .whole = true};

    open_up(&decoding, (struct layer){bytes, size, "", 0});
    return decoding.whole && decoding.spent < MOST_BYTES;
}
