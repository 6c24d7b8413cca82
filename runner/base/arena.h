/*
 * Memory that lasts until its arena is released, and lists of strings in it. The runner holds
 * little and bounds all that it reads, so when memory runs out it says so and exits as unproven.
 */
#pragma once

#include "lib/json.h"

struct arena {
    struct arena_block *blocks;
    cJSON *values;
};

#define AUTO_ARENA __attribute__((cleanup(arena_release)))

_Noreturn void arena_out_of_memory(void);

/* Makes cJSON exit in the same way, so that what it builds need not be checked. */
void arena_guard_json(void);

/* Zeroed memory. */
void *arena_take(struct arena *arena, size_t size);

/* Makes room for item number `count` in an array that grew only through this function. */
void *arena_grow(struct arena *arena, void *items, size_t count, size_t item_size);

char *arena_copy(struct arena *arena, const char *text, size_t size);
char *arena_format(struct arena *arena, const char *format, ...) PRINTF_LIKE(2);
char *arena_vformat(struct arena *arena, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));

/* Gives a value that has no parent to the arena, and returns it. */
cJSON *arena_own(struct arena *arena, cJSON *value);

void arena_release(struct arena *arena);

/* The strings are not copied. Unless the list is empty, a NULL follows the last. */
struct strings {
    const char **items;
    size_t count;
};

#define STRINGS_EACH(item, list)                                                                   \
    for (const char *const *item##_at = (list).items, *(item); item##_at && ((item) = *item##_at); \
         item##_at++)

void strings_add(struct arena *arena, struct strings *list, const char *text);
void strings_add_once(struct arena *arena, struct strings *list, const char *text);
void strings_add_all(struct arena *arena, struct strings *list, struct strings more);
bool strings_contain(struct strings list, const char *text);
const char *strings_join(struct arena *arena, struct strings list, const char *separator);

/* Whether a text matches a glob with @(a|b) and its like, in any letter case. */
bool text_is_like(const char *text, const char *pattern);

/* Splits at any of the separators, and drops empty pieces. */
struct strings strings_split(struct arena *arena, const char *text, const char *separators);

/* Joins words into a line that a POSIX shell splits into the same words. */
const char *strings_quote(struct arena *arena, struct strings words);

struct strings strings_from_json(struct arena *arena, const cJSON *array);
cJSON *strings_to_json(struct strings list);
