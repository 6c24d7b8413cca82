/* Real secrets that are passed through to a target, which nothing that is shown or kept may hold.
 */
#pragma once

#include "runner/base/arena.h"

#define SECRET_MASK "***"

struct secrets {
    struct secret *items;
    size_t count;
    bool starts_one[UINT8_MAX + 1]; /* by byte */
};

/* Whether a variable or an option with this name looks as if it holds a credential. */
bool secrets_suspect(const char *name);

/*
 * Masks `value` from now on. One of fewer than four bytes would match all over, so it is masked
 * only after `lead`, such as "NAME=".
 */
void secrets_add(struct arena *arena, struct secrets *secrets, const char *lead, const char *value);

/* Masks a value, and each part of it, that is too odd to turn up by chance. A path is left alone.
 */
void secrets_add_tokens(struct arena *arena, struct secrets *secrets, const char *value);

/* Adds what looks like a credential in a command, also inside a word that is a shell script. */
void secrets_find(struct arena *arena, struct secrets *secrets, struct strings words);

/* Adds what looks like one in a plan or a target, and the values of the variables that it names. */
void secrets_find_json(struct arena *arena, struct secrets *secrets, const cJSON *value);

/* Each returns what it was given if there is nothing to mask. */
const char *secrets_mask(struct arena *arena, const struct secrets *secrets, const char *text);
struct strings secrets_mask_words(struct arena *arena, const struct secrets *secrets,
                                  struct strings words);

/* Masks every text in a value, but for those under the keys in `spared`, which ends with NULL. */
void secrets_mask_json(const struct secrets *secrets, cJSON *value, const char *const *spared);
