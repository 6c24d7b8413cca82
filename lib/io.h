/* Whole reads and writes of descriptors and files. All return 0 or a negative errno. */
#pragma once

#include "lib/buffer.h"

#include <sys/types.h>

int io_write_all(int fd, const void *bytes, size_t size);

/* Also fails if anything that was printed earlier was lost. */
int io_flush_stdout(void);

/* Append to `into` until the end. Past its limit they stop with -EMSGSIZE. */
int io_read_all(int fd, struct buffer *into);
int io_read_file(const char *path, struct buffer *into);

/* Reads the start of a small file, as in /proc, into a string. Never blocks on a FIFO. */
int io_read_text(int folder, const char *path, char *text, size_t capacity);

/* Writes a string to a file that exists already, as in /proc or a cgroup. */
int io_write_text(int folder, const char *path, const char *text);

/* Replaces a file in one step. On failure the earlier file is whole and nothing else is left. */
int io_replace_file(const char *path, const void *bytes, size_t size);

/* Makes a folder and its missing parents. */
int io_make_folders(const char *path, mode_t mode);

/* Fills `text` with `digits` random hexadecimal digits and a NUL. Aborts without randomness. */
void io_random_hex(char *text, size_t digits);
