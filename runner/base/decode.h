/* Undoes the common encodings, also one inside another, so that a text can be sought under them. */
#pragma once

#include "lib/buffer.h"

/* `form` is "" for the bytes as they came, and else such as "base64" or "gzip in base64". */
typedef void decode_visit(void *context, const char *bytes, size_t size, const char *form);

/*
 * Shows the bytes, and what they hold as base64, hex, UTF-16, gzip, zlib or zip. Returns false if
 * they are packed in another way, or unpack to more than it takes.
 */
bool decode_each(const char *bytes, size_t size, decode_visit *visit, void *context);
