#include "lib/text.h"

#include <iconv.h>

enum {
    SPELLING_MAX = 64
};

size_t text_decode_utf8(const char *bytes, size_t size, uint32_t *code)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};

    if (size == 0)
        return 0;

    uint32_t first = (unsigned char)bytes[0];
    size_t length = first < 0x80 ? 1 : first < 0xc0 ? 0 : first < 0xe0 ? 2 : first < 0xf0 ? 3 : 4;
    if (length == 0 || length > size || first >= 0xf8)
        return 0;

    uint32_t value = length == 1 ? first : first & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        uint32_t next = (unsigned char)bytes[i];
        if ((next & 0xc0) != 0x80)
            return 0;
        value = value << 6 | (next & 0x3f);
    }
    if (value < smallest[length] || value > 0x10ffff || (value >= 0xd800 && value <= 0xdfff))
        return 0;
    *code = value;
    return length;
}

/* Text in either form starts with ASCII, so a NUL beside that gives away UTF-16 that has no mark.
 */
static const char *utf16_form(const char *bytes, size_t size)
{
    if (size >= 2 && (memcmp(bytes, "\xfe\xff", 2) == 0 || (!bytes[0] && bytes[1])))
        return "UTF-16BE";
    return size >= 2 && (memcmp(bytes, "\xff\xfe", 2) == 0 || (bytes[0] && !bytes[1])) ? "UTF-16LE"
                                                                                       : NULL;
}

static int append_utf16(struct buffer *into, const char *form, char *bytes, size_t size)
{
    iconv_t converter = iconv_open("UTF-8", form);

    if ((intptr_t)converter == -1)
        return negative_errno();
    while (size > 0 && !into->error) {
        char piece[4096];
        char *end = piece;
        size_t room = sizeof piece;
        bool invalid = iconv(converter, &bytes, &size, &end, &room) == SIZE_MAX && errno != E2BIG;
        size_t skipped = invalid ? (size_t)smaller((int64_t)size, 2) : 0;

        buffer_append(into, piece, (size_t)(end - piece));
        buffer_append(into, "\xff", invalid);
        bytes += skipped;
        size -= skipped;
    }
    iconv_close(converter);
    return into->error;
}

int text_append_saved(struct buffer *into, const void *bytes, size_t size)
{
    const char *form = utf16_form(bytes, size);
    int result =
        form ? append_utf16(into, form, (char *)bytes, size) : buffer_append(into, bytes, size);

    if (starts_with(buffer_text(into), "\xef\xbb\xbf"))
        buffer_consume(into, 3);
    return result;
}

static bool steers_display(uint32_t code)
{
    return (code >= 0x80 && code <= 0x9f) || code == 0x61c || code == 0x200e || code == 0x200f ||
           (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069) ||
           code == 0xfffe || code == 0xffff;
}

int text_append_printable(struct buffer *into, const char *bytes, size_t size, const char *keep)
{
    size_t plain = 0; /* where the run of bytes that need no change began */

    for (size_t at = 0; at < size;) {
        uint32_t code = 0;
        size_t length = text_decode_utf8(bytes + at, size - at, &code);
        bool control = (code < 0x20 || code == 0x7f) && !(code && strchr(keep, (int)code));

        if (length && !control && !steers_display(code)) {
            at += length;
            continue;
        }
        buffer_append(into, bytes + plain, at - plain);
        if (length > 1)
            buffer_format(into, "\\u%04x", code);
        else
            buffer_format(into, "\\x%02x", (unsigned char)bytes[at]);
        at += length ? length : 1;
        plain = at;
    }
    return buffer_append(into, size ? bytes + plain : "", size - plain);
}

static bool is_blank(uint32_t code)
{
    return code <= ' ' || code == 0xa0 || (code >= 0x2000 && code <= 0x200b) || code == 0x202f ||
           code == 0x3000 || code == 0xfeff;
}

/* Takes the next character of a text that has one. A byte that is no UTF-8 stands for itself. */
static uint32_t take_character(const char **text)
{
    uint32_t code = (unsigned char)**text;
    size_t length = text_decode_utf8(*text, strnlen(*text, 4), &code);

    *text += length ? length : 1;
    return code;
}

bool text_is_padded(const char *text)
{
    if (!*text)
        return false;

    uint32_t first = take_character(&text);
    uint32_t last = first;
    while (*text)
        last = take_character(&text);
    return is_blank(first) || is_blank(last);
}

/* A word's characters less its blanks, with capitals and full-width forms as small ASCII. */
static size_t fold(const char *word, uint32_t letters[SPELLING_MAX])
{
    size_t count = 0;

    while (*word && count < SPELLING_MAX) {
        uint32_t code = take_character(&word);

        if (code >= 0xff01 && code <= 0xff5e)
            code -= 0xff01 - '!';
        if (!is_blank(code))
            letters[count++] = code >= 'A' && code <= 'Z' ? code - 'A' + 'a' : code;
    }
    return count;
}

static size_t edit_distance(const char *word, const char *candidate)
{
    uint32_t a[SPELLING_MAX];
    uint32_t b[SPELLING_MAX];
    size_t a_size = fold(word, a);
    size_t b_size = fold(candidate, b);
    int64_t row[SPELLING_MAX + 1] = {0};

    for (size_t j = 0; j <= b_size; j++)
        row[j] = (int64_t)j;
    for (size_t i = 1; i <= a_size; i++) {
        int64_t diagonal = row[0]++;
        for (size_t j = 1; j <= b_size; j++) {
            int64_t replace = diagonal + (a[i - 1] != b[j - 1]);
            diagonal = row[j];
            row[j] = smaller(replace, smaller(row[j], row[j - 1]) + 1);
        }
    }
    return (size_t)row[b_size];
}

void spelling_offer(struct spelling *spelling, const char *candidate)
{
    size_t distance = edit_distance(spelling->word, candidate);

    /* "memory" means "memoryMb", however many letters are missing. */
    if (distance > 1 && strlen(spelling->word) > 2 && starts_with(candidate, spelling->word))
        distance = 1;
    if (!spelling->nearest || distance < spelling->distance) {
        spelling->nearest = candidate;
        spelling->distance = distance;
    }
}

bool spelling_is_slip(const struct spelling *spelling)
{
    return spelling->nearest && !same_text(spelling->nearest, spelling->word) &&
           spelling->distance <= 2 && spelling->distance * 3 <= strlen(spelling->word);
}
