#include "broker/protocol/output.h"

#include "broker/protocol/reply.h"

enum {
    KEYS_SIZE = 128 /* more than the keys and punctuation of the whole object, or of one file */
};

const struct output output_all_cut = {.cut = {true, true}, .files_cut = true};

static size_t encoded_size(size_t size)
{
    return (size + 2) / 3 * 4;
}

void output_start(struct output *output, int64_t limit_kb)
{
    struct buffer stream = BUFFER_WITH_LIMIT(limit_kb < 0 ? OUTPUT_STREAM_MAX : limit_kb * KIB);

    *output = (struct output){
        .streams = {stream, stream},
        .files = BUFFER_WITH_LIMIT(OUTPUT_JSON_MAX),
    };
}

void output_release(struct output *output)
{
    buffer_release(&output->streams[STREAM_STDOUT]);
    buffer_release(&output->streams[STREAM_STDERR]);
    buffer_release(&output->files);
}

void output_add_stream(struct output *output, enum stream stream, const char *bytes, size_t size)
{
    if (!buffer_append_capped(&output->streams[stream], bytes, size))
        output->cut[stream] = true;
}

void output_add_file(struct output *output, const char *name, const char *bytes, size_t size)
{
    AUTO_BUFFER struct buffer file = BUFFER_WITH_LIMIT(
        OUTPUT_JSON_MAX - KEYS_SIZE - encoded_size(output->streams[STREAM_STDOUT].size) -
        encoded_size(output->streams[STREAM_STDERR].size) - output->files.size);

    buffer_append_text(&file, output->files.size ? ",{\"name\":" : "{\"name\":");
    reply_write_text(&file, name);
    buffer_append_text(&file, ",\"data\":");
    reply_write_base64(&file, bytes, size);
    if (buffer_append_text(&file, "}") < 0 ||
        buffer_append(&output->files, file.data, file.size) < 0)
        output->files_cut = true;
}

bool output_discard(struct output *output)
{
    bool had_any = output->streams[STREAM_STDOUT].size || output->streams[STREAM_STDERR].size ||
                   output->files.size;

    for (size_t i = 0; i < STREAM_COUNT; i++)
        output->cut[i] |= output->streams[i].size > 0;
    output->files_cut |= output->files.size > 0;
    output_release(output);
    return had_any;
}

void output_write(struct buffer *into, const struct output *output)
{
    static const char *const keys[STREAM_COUNT][2] = {
        {"{\"stdout\":", ",\"stdoutCut\":"},
        {",\"stderr\":", ",\"stderrCut\":"},
    };

    for (size_t i = 0; i < STREAM_COUNT; i++) {
        buffer_append_text(into, keys[i][0]);
        reply_write_base64(into, buffer_text(&output->streams[i]), output->streams[i].size);
        buffer_append_text(into, keys[i][1]);
        buffer_append_text(into, output->cut[i] ? "true" : "false");
    }
    buffer_append_text(into, ",\"files\":[");
    buffer_append(into, output->files.data, output->files.size);
    buffer_append_text(into, output->files_cut ? "],\"filesCut\":true}" : "],\"filesCut\":false}");
}
