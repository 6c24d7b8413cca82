/* Runs one input in a process of its own. */
#pragma once

#include "runner/fuzz/fuzz.h"

struct replay {
    const char *title; /* NULL if it passed */
    const char *output;
    bool ran;
};

/* `fully` looks up symbols, which is slow, and asks for the dialogue. */
struct replay replay_file(struct arena *arena, const struct fuzz_harness *harness,
                          enum fuzz_engine engine, const char *path, bool fully);
