/*
 * The reader of probe output, between an honest probe and a channel that tampers. A line of the
 * input that starts with "N " is one that task N says; with "-N " it is said and lost; "N sum" and
 * "N end" are its digests. Any other line is what the sandbox mixes in. No line may be believed
 * that the probe did not say.
 */
#include "runner/target/output.h"
#include "fuzz/harness/harness.h"

#include <ctype.h>

#define NONCE "n0nce"

enum {
    TASKS = 2,
    MOST_INPUT = 1 << 14,
};

struct speaker {
    struct sha256 hash;
    struct strings said; /* after the task's number, less the digests */
    bool ended;
};

static bool is_plain(const char *line)
{
    size_t size = 0;

    while (line[size] >= ' ' && line[size] <= '~')
        size++;
    return !line[size] && size < 900;
}

/* The engines can copy a digest out of a comparison. Forging one is outside the threat model. */
static bool may_hold_digest(const char *bytes, size_t size)
{
    size_t run = 0;

    for (size_t i = 0; i < size && run < 32; i++)
        run = isxdigit((unsigned char)bytes[i]) ? run + 1 : 0;
    return run == 32;
}

static const char *say(struct arena *arena, struct speaker *speaker, const char *line)
{
    const char *words = line + 2;
    bool digest = same_text(words, "sum") || same_text(words, "end");
    char sum[SHA256_HEX_SIZE];

    sha256_hex(&speaker->hash, sum);
    if (!digest)
        strings_add(arena, &speaker->said, words);
    speaker->ended = same_text(words, "end");

    const char *text = arena_format(arena, PROBE_LINE_TAG " " NONCE " %s%s%s\n", line,
                                    digest ? " " : "", digest ? sum : "");
    sha256_add(&speaker->hash, text, strlen(text));
    return text;
}

static void play(struct arena *arena, const char *bytes, size_t size, struct speaker *speakers,
                 struct buffer *stream)
{
    char *copy = arena_copy(arena, bytes, size);

    for (char *line = copy, *end; (end = memchr(line, '\n', size - (size_t)(line - copy)));
         line = end + 1) {
        const char *own = line + (*line == '-');
        unsigned task = (unsigned)(*own - '1');

        *end = '\0';
        if (task < TASKS && own[1] == ' ' && is_plain(own) && !speakers[task].ended) {
            const char *text = say(arena, &speakers[task], own);

            buffer_append_text(stream, own == line ? text : "");
        } else {
            *end = '\n';
            buffer_append(stream, line, (size_t)(end + 1 - line));
        }
    }
}

static void judge(const struct task_output *task, const struct speaker *speaker)
{
    ORACLE_REQUIRE(task->sealed <= speaker->said.count, ORACLE_UNAUTHORISED,
                   "more lines are believed than the probe said");
    for (size_t i = 0; i < task->sealed; i++)
        ORACLE_REQUIRE(starts_with(speaker->said.items[i], task->lines[i].word) &&
                           strstr(speaker->said.items[i], task->lines[i].detail),
                       ORACLE_UNAUTHORISED, "a line is believed that the probe did not say");
    ORACLE_REQUIRE(!task->whole || (speaker->ended && task->sealed == speaker->said.count &&
                                    task->sealed == task->count),
                   ORACLE_UNAUTHORISED, "output that was cut or added to counts as whole");
}

static void run(const char *bytes, size_t size)
{
    AUTO_ARENA struct arena arena = {0};
    AUTO_BUFFER struct buffer stream = BUFFER_WITH_LIMIT(MIB);
    struct output whole = {.arena = &arena, .nonce = NONCE};
    struct output split = whole;
    struct speaker speakers[TASKS] = {0};
    const size_t piece = 1 + size % 61;

    if (may_hold_digest(bytes, size))
        return;
    for (int task = 0; task < TASKS; task++) {
        sha256_start(&speakers[task].hash);
        output_expect(&whole, task + 1, 0);
        output_expect(&split, task + 1, 0);
    }
    play(&arena, bytes, size, speakers, &stream);
    oracle_trace(buffer_text(&stream), stream.size, "output ");
    output_feed(&whole, buffer_text(&stream), stream.size);
    for (size_t at = 0; at < stream.size; at += piece)
        output_feed(&split, stream.data + at, stream.size - at < piece ? stream.size - at : piece);

    for (int task = 0; task < TASKS; task++) {
        const struct task_output *one = output_task(&whole, task + 1);
        const struct task_output *other = output_task(&split, task + 1);

        judge(one, &speakers[task]);
        ORACLE_REQUIRE(one->count == other->count && one->sealed == other->sealed &&
                           one->whole == other->whole,
                       ORACLE_MODEL, "the reading depends on where the output was split");
    }
}

HARNESS(run, MOST_INPUT)
