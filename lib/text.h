/* UTF-8, text that is safe to show, and the nearest valid spelling. None depends on the locale. */
#pragma once

#include "lib/buffer.h"

/* The length of the well-formed UTF-8 character at `bytes`, or 0 if there is none. */
size_t text_decode_utf8(const char *bytes, size_t size, uint32_t *code);

/* Fills an empty buffer with a file's text, as UTF-8 with no byte-order mark. Windows tools save
 * UTF-16. What is not valid in that comes through as a byte that is not valid in UTF-8. */
int text_append_saved(struct buffer *into, const void *bytes, size_t size);

/*
 * Appends any bytes as UTF-8 that a terminal shows and does not obey. Control characters, those
 * that reorder text, and invalid bytes become \xNN or \uNNNN. `keep` lists control characters to
 * let through, such as "\n".
 */
int text_append_printable(struct buffer *into, const char *bytes, size_t size, const char *keep);

/* Whether it starts or ends with a blank of any kind, as a text that was pasted often does. */
bool text_is_padded(const char *text);

/* Finds the candidate that is fewest edits away from a word, ignoring case, width and blanks. */
struct spelling {
    const char *word;
    const char *nearest; /* NULL until a candidate was offered */
    size_t distance;
};

void spelling_offer(struct spelling *spelling, const char *candidate);

/* Whether the word is not the nearest candidate, but so near that this was surely meant. */
bool spelling_is_slip(const struct spelling *spelling);
