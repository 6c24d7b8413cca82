/* How bytes are spelt in a reply, and how a short step spells a long text. */
#pragma once

#include "fuzz/model/pool.h"

/* Whether `base64` is padded base64 of exactly these bytes. */
bool spelling_is_base64_of(const char *base64, const char *bytes, size_t size);

/* If `text` starts with `bytes`, with U+FFFD for each byte that is not UTF-8: the rest of it. */
const char *spelling_skip_repaired(const char *text, const char *bytes);

/* Copies the text with each <N*PIECE> as N pieces, in which # is the piece's number. What would
 * pass `most` bytes is left out. Returns the text itself if it has no <. */
const char *spelling_stretch(struct pool *pool, const char *text, size_t *size, size_t most);
