/* Gives AFL++ the mutator, as a library that it loads. SANDPROOF_FUZZ_HARNESS names the harness. */
#include "fuzz/mutator/mutator.h"

enum {
    CHANGES_IN_A_TURN = 256
};

struct state {
    enum format format;
    uint64_t random;
    char bytes[4096]; /* as long as libFuzzer lets an input grow */
};

void *afl_custom_init(void *afl, unsigned seed)
{
    const char *harness = getenv("SANDPROOF_FUZZ_HARNESS");
    struct state *state = malloc(sizeof *state);

    (void)afl;
    if (state)
        *state = (struct state){mutator_format_of(harness ? harness : ""), seed};
    return state;
}

/* Left to itself, AFL++ doubles an input's turn at each find, and stays a minute on a slow one. */
unsigned afl_custom_fuzz_count(void *context, const uint8_t *data, size_t size)
{
    (void)context;
    (void)data;
    (void)size;
    return CHANGES_IN_A_TURN;
}

size_t afl_custom_fuzz(void *context, uint8_t *data, size_t size, uint8_t **changed, uint8_t *other,
                       size_t other_size, size_t capacity)
{
    struct state *state = context;
    struct draft draft = {state->bytes,
                          size,
                          capacity < sizeof state->bytes ? capacity : sizeof state->bytes,
                          state->random,
                          (const char *)other,
                          other ? other_size : 0};

    *changed = (uint8_t *)state->bytes;
    if (size > draft.capacity)
        return 0;
    memcpy(state->bytes, data, size);

    bool made = mutator_change(&draft, state->format);
    state->random = draft.random;
    return made ? draft.size : 0;
}

void afl_custom_deinit(void *context)
{
    free(context);
}
