/* UTF-8, text that is safe to show, and the nearest valid spelling. None depends on the locale. */
#pragma once

#include "lib/buffer.h"

/* The length of the well-formed UTF-8 character at `bytes`, or 0 if there is none. */
size_t text_decode_utf8(const char *bytes, size_t size, uint32_t *code);
int text_append_utf8(struct buffer *into, uint32_t code);

/*
 * Appends any bytes as UTF-8 that a terminal shows and does not obey. Control characters, those
 * that reorder text, and invalid bytes become \xNN or \uNNNN. `keep` lists control characters to
 * let through, such as "\n".
 */
int text_append_printable(struct buffer *into, const char *bytes, size_t size, const char *keep);

/* Finds the candidate that is fewest edits away from a word, ignoring letter case. */
struct spelling {
    const char *word;
    const char *nearest; /* NULL until a candidate was offered */
    size_t distance;
};

void spelling_offer(struct spelling *spelling, const char *candidate);
