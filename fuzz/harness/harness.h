/*
 * What a harness defines. One source serves libFuzzer, AFL++ and the plain replayer.
 *
 * To add a harness, write fuzz/harness/NAME.c, and corpora/fuzz/NAME/ with seeds/ and words.dict.
 * After you fix a bug, copy its input to corpora/fuzz/NAME/regressions/, which the tests replay.
 */
#pragma once

#include "fuzz/oracle/oracle.h"

/* Optional: runs once, before any input. */
int LLVMFuzzerInitialize(int *count, char ***arguments);

/* Returns 0, or aborts through an oracle. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define HARNESS_PREPARE(function)                                                                  \
    int LLVMFuzzerInitialize(int *count, char ***arguments)                                        \
    {                                                                                              \
        (void)count;                                                                               \
        (void)arguments;                                                                           \
        function();                                                                                \
        return 0;                                                                                  \
    }

/* `function` takes the bytes and their size. Inputs of more than `most` bytes are skipped. */
#define HARNESS(function, most)                                                                    \
    int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)                                   \
    {                                                                                              \
        if (size <= (most))                                                                        \
            function((const char *)data, size);                                                    \
        return 0;                                                                                  \
    }
