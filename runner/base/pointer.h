/*
 * JSON Pointers (RFC 6901), with three additions for the replies of real services. The step `*`
 * takes each item of a list, and KEY=VALUE each item whose KEY has that value. A step into a text
 * goes into the JSON that the text holds.
 */
#pragma once

#include "runner/base/arena.h"

struct values {
    const cJSON **items;
    size_t count;
};

bool pointer_is_valid(const char *pointer);

struct values pointer_find(struct arena *arena, const cJSON *root, const char *pointer);

/* The first value found, or NULL. A NULL pointer finds nothing. */
const cJSON *pointer_first(struct arena *arena, const cJSON *root, const char *pointer);

/* All that it finds, joined, and a list of texts too. A null is "". NULL if it finds nothing. */
const char *pointer_text(struct arena *arena, const cJSON *root, const char *pointer);

/* Whether each key of `conditions`, a pointer, finds its value or one of its list of values. */
bool pointer_holds(struct arena *arena, const cJSON *root, const cJSON *conditions);

/* Puts `value`, which it takes, at a plain pointer, and makes what is missing on the way. A NULL
 * value removes what is there. */
void pointer_set(struct arena *arena, cJSON *root, const char *pointer, cJSON *value);

/* The pointer to a member or an item of what `pointer` names. */
const char *pointer_into(struct arena *arena, const char *pointer, const cJSON *parent,
                         const cJSON *child);
const char *pointer_join(struct arena *arena, const char *pointer, const char *key);

/* The pointer to the first text that holds `part`, or NULL. */
const char *pointer_to_text(struct arena *arena, const cJSON *root, const char *part);

/* A text as it is, and any other value as JSON. */
const char *value_text(struct arena *arena, const cJSON *value);
