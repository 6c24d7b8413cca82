#pragma once

#include "runner/base/arena.h"

/* A list of JSON values that belong to something else. */
struct entries {
    const cJSON **items;
    size_t count;
};

void entries_add(struct arena *arena, struct entries *entries, const cJSON *entry);

void entries_sort(struct entries entries, const char *key);

/* The items of an array, sorted by the text under one of their keys. */
struct entries entries_sorted(struct arena *arena, const cJSON *array, const char *key);

/* Looks in entries that are sorted by this key. */
const cJSON *entries_find_by(struct entries entries, const char *key, const char *text);

static inline const cJSON *entries_find(struct entries entries, const char *id)
{
    return entries_find_by(entries, "id", id);
}

/* Sorts an array in place, like entries_sorted, and drops items that repeat a text. */
void entries_sort_in_place(struct arena *arena, cJSON *array, const char *key);
