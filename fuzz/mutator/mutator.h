/*
 * The one mutator, which libFuzzer, AFL++ and the fuzzer of outside brokers all call. It unpacks an
 * input, changes a value, a step or a length, and leaves the rest whole, so that most of what it
 * makes gets past the parsers. The engines' own byte mutations run beside it.
 *
 * SANDPROOF_FUZZ_NO_MUTATOR=1 turns it off for both engines, along with the options in
 * runner/fuzz/libfuzzer.options.
 */
#pragma once

#include "lib/base.h"

enum format {
    FORMAT_JSON,
    FORMAT_DIALOGUE,
    FORMAT_FRAMES,
    FORMAT_LINES,
};

/* An input that is being changed in place. */
struct draft {
    char *bytes;
    size_t size, capacity;
    uint64_t random;
    const char *other; /* another input to borrow from */
    size_t other_size;
};

/* The format of a harness's inputs. */
enum format mutator_format_of(const char *harness);

/* Makes a few changes. Returns whether it made any. The same draft gives the same changes. */
bool mutator_change(struct draft *draft, enum format format);
