/* Files in a folder that others may have tampered with: no link is followed, no FIFO waited on. */
#pragma once

#include "lib/buffer.h"
#include "lib/sha256.h"

int files_open_folder(int folder, const char *name);

/* Only a regular file is read. */
int files_read(int folder, const char *name, struct buffer *into);

/* The SHA-256 of a regular file of any size. */
int files_digest(int folder, const char *name, char digest[SHA256_HEX_SIZE]);

/* The file must not exist yet. */
int files_create(int folder, const char *name, const void *bytes, size_t size);

/* Removes whatever has this name, with all that it holds. */
void files_remove(int folder, const char *name);
