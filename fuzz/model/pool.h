/*
 * Memory for the models. It never calls malloc, so an injected failure cannot reach an oracle, and
 * the sanitizers' time goes to the code under test. Setting `used` back frees what came later.
 */
#pragma once

#include "lib/base.h"

struct pool {
    char *base;
    size_t size;
    size_t used;
};

/* Defines a pool at file scope. Its pages cost nothing until they are used. */
#define POOL_DEFINE(name, bytes)                                                                   \
    static _Alignas(16) char name##_bytes[bytes];                                                  \
    static struct pool name = {name##_bytes, sizeof name##_bytes, 0}

/* Not zeroed. Callers bound their inputs, so running out is a bug in the harness. */
static inline void *pool_take(struct pool *pool, size_t size)
{
    char *taken = pool->base + pool->used;

    size = (size + 15) & ~(size_t)15;
    if (size > pool->size - pool->used)
        abort();
    pool->used += size;
    return taken;
}

static inline char *pool_copy(struct pool *pool, const char *bytes, size_t size)
{
    char *copy = pool_take(pool, size + 1);

    memcpy(copy, bytes, size);
    copy[size] = '\0';
    return copy;
}
