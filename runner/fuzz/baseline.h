/*
 * The findings of an earlier campaign. A cause names only a place, and a new bug may fail in the
 * place of one that was fixed. So a finding is known only while the baseline's own input still
 * fails.
 */
#pragma once

#include "runner/fuzz/fuzz.h"

struct known_finding {
    const cJSON *entry;
    const char *input; /* NULL if the baseline does not have it */
    size_t input_size;
    struct known_finding *next;
};

/* Puts the input in a finding's entry, so that a fuzz.json is a whole baseline by itself. */
void baseline_keep_input(const struct fuzz_campaign *campaign, const struct buffer *input,
                         cJSON *entry);

/* If the baseline lists the entry's cause and yet does not cover it, a note says why. `output` is
 * what its input made the harness print. */
bool baseline_covers(struct fuzz_run *run, const cJSON *entry, const char *output);
