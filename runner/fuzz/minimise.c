#include "runner/fuzz/minimise.h"

#include "lib/clock.h"
#include "lib/io.h"
#include "runner/fuzz/cause.h"
#include "runner/fuzz/corpus.h"
#include "runner/fuzz/process.h"
#include "runner/fuzz/replay.h"

enum {
    LEAST_MINIMISING_MS = 2000,
    MOST_MINIMISING_MS = 30000,
};

/* An input that is being made smaller. */
struct shrinking {
    const struct fuzz_run *run;
    struct buffer *input;
    const char *trace; /* the title that it must keep */
    int64_t deadline_ms;
};

static bool may_go_on(const struct shrinking *shrinking)
{
    return clock_now_ms() < shrinking->deadline_ms && !process_interrupted();
}

static bool try_without(const struct shrinking *shrinking, size_t from, size_t to)
{
    AUTO_ARENA struct arena arena = {0};
    AUTO_BUFFER struct buffer rest = CORPUS_INPUT;
    const struct fuzz_run *run = shrinking->run;
    const char *path = path_from(&arena, run->campaign->scratch, "candidate");
    struct buffer *input = shrinking->input;

    buffer_append(&rest, input->data, from);
    if (buffer_append(&rest, input->data + to, input->size - to) < 0 || rest.size == 0 ||
        io_replace_file(path, rest.data, rest.size) < 0)
        return false;

    struct replay replay = replay_file(&arena, run->harness, run->engine, path, false);
    if (!replay.title || !same_text(replay.title, shrinking->trace))
        return false;
    buffer_clear(input);
    buffer_append(input, rest.data, rest.size);
    return true;
}

/* Where `count` pieces end. A piece ends with one of the separators, or with NULL is one byte. */
static size_t skip_pieces(const struct buffer *input, size_t at, size_t count,
                          const char *separators)
{
    for (; at < input->size && count > 0; at++)
        count -= !separators || (input->data[at] && strchr(separators, input->data[at]));
    return at;
}

static void remove_pieces(const struct shrinking *shrinking, const char *separators)
{
    size_t count = 1;

    while (skip_pieces(shrinking->input, 0, 2 * count, separators) < shrinking->input->size)
        count *= 2;
    for (; count > 0; count /= 2) {
        for (size_t at = 0; at < shrinking->input->size && may_go_on(shrinking);) {
            size_t end = skip_pieces(shrinking->input, at, count, separators);

            if (!try_without(shrinking, at, end))
                at = end;
        }
    }
}

/* Lines, then members, then bytes. Our own inputs stay readable only if their words stay whole. */
void minimise(const struct fuzz_run *run, struct buffer *input, const char *trace)
{
    int64_t most_ms =
        smaller(larger(run->campaign->seconds * 100, LEAST_MINIMISING_MS), MOST_MINIMISING_MS);
    const struct shrinking shrinking = {run, input, trace, clock_now_ms() + most_ms};

    if (same_text(trace, CAUSE_TIMEOUT))
        return;
    remove_pieces(&shrinking, "\n");
    remove_pieces(&shrinking, "\n");
    remove_pieces(&shrinking, ",");
    if (!run->harness->shipped || !memchr(buffer_text(input), '\n', input->size))
        remove_pieces(&shrinking, NULL);
}
