/*
 * The frame decoder, against a reading of the whole stream at once. An input is four bytes that
 * give the sizes of the pieces in turn (0 for all that is left), one that adds filler to the
 * stream's end, so that short inputs reach large frames, and then the stream.
 */
#include "lib/frame.h"
#include "fuzz/harness/harness.h"
#include "fuzz/model/header.h"

enum {
    PIECES = 4,
    PREFIX = PIECES + 1,
    MOST_INPUT = 1 << 16,
    LARGEST_FRAME = 1 << 20,
};

struct reading {
    const char *stream;
    size_t next; /* where the next frame begins */
    size_t seen; /* how much the decoder has taken */
};

/* What the decoder must say now, and the size of the frame if it has a header. */
static int expect(const struct reading *reading, size_t *size)
{
    size_t held = reading->seen - reading->next;

    *size = 0;
    if (held < HEADER_SIZE)
        return 0;
    *size = header_read(reading->stream + reading->next);
    if (*size == 0 || *size > LARGEST_FRAME)
        return -EBADMSG;
    ORACLE_REQUIRE(held <= HEADER_SIZE + *size, ORACLE_MODEL,
                   "the decoder read past the end of a frame");
    return held == HEADER_SIZE + *size;
}

static void judge_frame(struct reading *reading, const struct buffer *body, size_t size)
{
    AUTO_BUFFER struct buffer again = BUFFER_WITH_LIMIT(2 * LARGEST_FRAME);

    ORACLE_REQUIRE(body->size == size && frame_encode(&again, body->data, size) == 0 &&
                       again.size == HEADER_SIZE + size &&
                       memcmp(again.data, reading->stream + reading->next, again.size) == 0,
                   ORACLE_MODEL, "a frame is not the bytes that were sent");
    reading->next = reading->seen;
}

/* Returns whether the stream may go on. */
static bool feed(struct frame_decoder *decoder, struct reading *reading, size_t left)
{
    AUTO_FREE char *piece = memcpy(malloc(left), reading->stream + reading->seen, left);
    const char *at = piece;
    int result = 1;

    oracle_trace(piece, left, "piece ");
    while (result > 0) {
        size_t before = left;
        size_t size = 0;

        result = frame_decode(decoder, &at, &left);
        reading->seen += before - left;

        int expected = expect(reading, &size);
        ORACLE_REQUIRE(expected >= 0 || result == expected, ORACLE_LIMIT,
                       "a frame that is empty or above 1 MiB was not refused by its header");
        ORACLE_REQUIRE(result == expected && (result != 0 || left == 0), ORACLE_MODEL,
                       "a frame was refused, missed, or delivered before its end");
        if (result > 0)
            judge_frame(reading, &decoder->body, size);
        ORACLE_REQUIRE(frame_is_partial(decoder) == (reading->seen > reading->next), ORACLE_MODEL,
                       "the decoder is wrong about standing inside a frame");
    }
    return result == 0;
}

static void run(const char *bytes, size_t size)
{
    static char stream[MOST_INPUT + LARGEST_FRAME];
    const unsigned char *choices = (const unsigned char *)bytes;
    struct frame_decoder decoder = FRAME_DECODER_EMPTY;
    struct reading reading = {stream};

    if (size < PREFIX)
        return;

    size_t given = size - PREFIX;
    size_t filler = choices[PIECES] < 248 ? 0 : (size_t)LARGEST_FRAME >> (255 - choices[PIECES]);
    memcpy(stream, bytes + PREFIX, given);
    memset(stream + given, 'x', filler);
    for (size_t turn = 0; reading.seen < given + filler; turn++) {
        size_t left = given + filler - reading.seen;
        size_t piece = reading.seen < given ? choices[turn % PIECES] : 0;

        if (!feed(&decoder, &reading, piece && piece < left ? piece : left))
            break;
    }
    frame_decoder_release(&decoder);
}

HARNESS(run, MOST_INPUT)
