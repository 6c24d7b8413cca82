/* Base64 with padding (RFC 4648). Only the one canonical spelling of any bytes is accepted. */
#pragma once

#include "lib/buffer.h"

int base64_encode(struct buffer *into, const void *bytes, size_t size);

/* Returns 0, -EINVAL or the buffer's error. With no buffer it only checks. */
int base64_decode(struct buffer *into, const char *text, size_t size);
