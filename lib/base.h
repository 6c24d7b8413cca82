/* What nearly every file uses: scope-owned memory and descriptors, and a few small macros. */
#pragma once

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(at) __attribute__((format(printf, (at), (at) + 1)))
#define KIB ((int64_t)1024)
#define MIB (KIB * 1024)

static inline void free_and_clear(void *pointer)
{
    void **slot = pointer;

    free(*slot);
    *slot = NULL;
}

/* Closes an open descriptor and marks it closed. Leaves errno alone. */
static inline void close_and_clear(int *fd)
{
    int saved = errno;

    if (*fd >= 0)
        close(*fd);
    *fd = -1;
    errno = saved;
}

#define AUTO_FREE __attribute__((cleanup(free_and_clear)))
#define AUTO_CLOSE __attribute__((cleanup(close_and_clear)))

/* Hands a descriptor out of the scope that owns it. */
static inline int take_fd(int *fd)
{
    int taken = *fd;

    *fd = -1;
    return taken;
}

/* The failure of the last call, as a value that is certain to be negative. */
static inline int negative_errno(void)
{
    int value = -errno;

    return value < 0 ? value : -EIO;
}

static inline bool same_text(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

static inline bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static inline int64_t smaller(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t larger(int64_t a, int64_t b)
{
    return a > b ? a : b;
}
