#include "lib/document.h"

#include "lib/io.h"
#include "lib/text.h"

static uint32_t utf16_unit(const unsigned char *bytes, bool big_endian)
{
    return big_endian ? (uint32_t)bytes[0] << 8 | bytes[1] : (uint32_t)bytes[1] << 8 | bytes[0];
}

/* A lone surrogate comes through as invalid UTF-8, which the validator then points at. */
static int decode_utf16(struct buffer *into, const unsigned char *bytes, size_t size,
                        bool big_endian)
{
    for (size_t at = 0; at + 2 <= size; at += 2) {
        uint32_t code = utf16_unit(bytes + at, big_endian);
        uint32_t low = at + 4 <= size ? utf16_unit(bytes + at + 2, big_endian) : 0;

        if ((code & 0xfc00) == 0xd800 && (low & 0xfc00) == 0xdc00) {
            code = 0x10000 + ((code - 0xd800) << 10) + (low - 0xdc00);
            at += 2;
        }
        text_append_utf8(into, code);
    }
    return size % 2 ? buffer_append_text(into, "\xff") : into->error;
}

/* JSON starts with an ASCII character, so a NUL beside it gives away UTF-16 that has no mark. */
static int decode(struct buffer *into, const unsigned char *bytes, size_t size)
{
    bool big = size >= 2 && (utf16_unit(bytes, true) == 0xfeff || (!bytes[0] && bytes[1]));
    bool little = size >= 2 && (utf16_unit(bytes, false) == 0xfeff || (bytes[0] && !bytes[1]));
    int result =
        big || little ? decode_utf16(into, bytes, size, big) : buffer_append(into, bytes, size);

    if (starts_with(buffer_text(into), "\xef\xbb\xbf"))
        buffer_consume(into, 3);
    return result;
}

static int refuse_unreadable(const char *name, int error, struct problem *problem)
{
    if (error == -EMSGSIZE)
        return problem_set(problem, error, "%s: larger than the limit of %d MiB", name,
                           DOCUMENT_MAX_BYTES >> 20);
    return problem_system(problem, error, "%s", name);
}

int document_parse(struct document *document, const char *name, const void *bytes, size_t size,
                   const struct field *fields, struct problem *problem)
{
    AUTO_DOCUMENT struct document parsed = {.name = strdup(name),
                                            .text = BUFFER_WITH_LIMIT(DOCUMENT_MAX_BYTES)};
    struct json_fault fault = {0};

    int result = parsed.name ? decode(&parsed.text, bytes, size) : -ENOMEM;
    if (result == 0)
        result = json_parse(buffer_text(&parsed.text), parsed.text.size, DOCUMENT_MAX_VALUES,
                            &parsed.root, &fault);
    if (result == -EINVAL)
        return document_refuse_at(&parsed, fault.offset, problem,
                                  parsed.text.size ? fault.cause : "the file is empty");
    if (result < 0)
        return refuse_unreadable(name, result, problem);
    if (fields && document_check(&parsed, parsed.root, fields, problem) < 0)
        return -EINVAL;
    *document = parsed;
    parsed = (struct document){0};
    return 0;
}

int document_load(struct document *document, const char *path, const struct field *fields,
                  struct problem *problem)
{
    AUTO_BUFFER struct buffer bytes = BUFFER_WITH_LIMIT(DOCUMENT_MAX_BYTES);

    int result = io_read_file(path, &bytes);
    if (result < 0)
        return refuse_unreadable(path, result, problem);
    return document_parse(document, path, buffer_text(&bytes), bytes.size, fields, problem);
}

void document_release(struct document *document)
{
    free_and_clear(&document->name);
    buffer_release(&document->text);
    json_release(&document->root);
}
