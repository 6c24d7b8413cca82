/*
 * A second reader of strict JSON. It shares no code with the validator or with cJSON, because it is
 * what they are judged by. Each node knows where it stands in the text, for the mutator.
 */
#pragma once

#include "fuzz/model/pool.h"

enum node_kind {
    NODE_NULL,
    NODE_FALSE,
    NODE_TRUE,
    NODE_NUMBER,
    NODE_TEXT,
    NODE_LIST,
    NODE_OBJECT,
};

struct node {
    enum node_kind kind;
    const char *key;  /* in an object */
    const char *text; /* decoded; "" for other kinds */
    size_t size;      /* of the text in bytes, or the count of members */
    double number;
    struct node *parent, *first, *next;
    const char *member; /* where its key begins, or else `start` */
    const char *start, *end;
};

#define NODE_EACH(item, parent)                                                                    \
    for (const struct node *(item) = node_first(parent); (item); (item) = (item)->next)

/* A `why` that is strict JSON all the same, but more than the protocol reads. */
extern const char node_long_number[];

/* Returns NULL, and in *why a fixed text, unless the bytes are strict JSON. `why` may be NULL. */
const struct node *node_parse(struct pool *pool, const char *bytes, size_t size, const char **why);

/* All of these take NULL for a node. */

static inline const struct node *node_first(const struct node *parent)
{
    return parent ? parent->first : NULL;
}

static inline bool node_is(const struct node *node, enum node_kind kind)
{
    return node && node->kind == kind;
}

/* Unlike strcmp, it is not intercepted by the sanitizers and the engines. */
static inline bool same_word(const char *a, const char *b)
{
    for (; *a && *a == *b; a++)
        b++;
    return *a == *b;
}

const struct node *node_get(const struct node *object, const char *key);

/* The member's text, or "". */
const char *node_text(const struct node *object, const char *key);

bool node_is_integer(const struct node *node, int64_t least, int64_t most);
int64_t node_integer(const struct node *object, const char *key, int64_t otherwise);

/* Keys may come in any order. A missing value equals an empty one. */
bool node_equals(const struct node *a, const struct node *b);
