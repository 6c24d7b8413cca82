/* Credentials that can be told by their form. It needs only libc, for the probes use it too. */
#pragma once

#include <stddef.h>

/*
 * The first credential in a text, and its size; or NULL. It knows the password in a URL or in a
 * connection string, private keys, and tokens with a well-known prefix.
 */
const char *secret_text_find(const char *text, size_t *size);
