/* Gives libFuzzer the mutator. The build names the harness in HARNESS_NAME. */
#include "fuzz/mutator/mutator.h"

/* Weak, because the same harness is linked with other engines' drivers too. */
__attribute__((weak)) size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);

static bool structured;

__attribute__((constructor)) static void read_environment(void)
{
    structured = !getenv("SANDPROOF_FUZZ_NO_MUTATOR");
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed)
{
    struct draft draft = {(char *)data, size, capacity, seed};

    /* libFuzzer's own mutations bring the dictionary, and the values that it saw compared. */
    if (structured && seed % 4 != 0 && mutator_change(&draft, mutator_format_of(HARNESS_NAME)))
        return draft.size;
    return LLVMFuzzerMutate ? LLVMFuzzerMutate(data, size, capacity) : size;
}

size_t LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t size, const uint8_t *other,
                                 size_t other_size, uint8_t *into, size_t capacity, unsigned seed)
{
    struct draft draft = {(char *)into, size, capacity, seed, (const char *)other, other_size};

    if (!structured || size > capacity)
        return 0;
    memcpy(into, data, size);
    return mutator_change(&draft, mutator_format_of(HARNESS_NAME)) ? draft.size : 0;
}
