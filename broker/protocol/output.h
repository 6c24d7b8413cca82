/* What a job leaves behind, capped so that it always fits in one reply. */
#pragma once

#include "lib/buffer.h"

enum {
    OUTPUT_STREAM_MAX = 256 << 10,
    OUTPUT_JSON_MAX = (1 << 20) - 4096, /* the rest of a frame is for the record */
    OUTPUT_FILES_MAX = 256,
};

enum stream {
    STREAM_STDOUT,
    STREAM_STDERR,
    STREAM_COUNT,
};

struct output {
    struct buffer streams[STREAM_COUNT];
    bool cut[STREAM_COUNT];
    struct buffer files; /* JSON objects, with commas between */
    bool files_cut;      /* something in the output folder was left out */
};

/* For a job whose output is gone. */
extern const struct output output_all_cut;

/* `limit_kb` may be LIMIT_NONE, which leaves the cap that a frame sets. */
void output_start(struct output *output, int64_t limit_kb);
void output_release(struct output *output);

void output_add_stream(struct output *output, enum stream stream, const char *bytes, size_t size);

/* Files are added after the streams have ended, and get the room that those left. */
void output_add_file(struct output *output, const char *name, const char *bytes, size_t size);

/* Forgets the content, and marks as cut what had any. Returns whether anything had. */
bool output_discard(struct output *output);

/* Appends the "output" object of a reply. */
void output_write(struct buffer *into, const struct output *output);
