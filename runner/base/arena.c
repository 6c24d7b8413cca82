#include "runner/base/arena.h"

#include "runner/base/status.h"

#include <stdio.h>

struct arena_block {
    struct arena_block *next;
    max_align_t bytes[];
};

void arena_out_of_memory(void)
{
    fputs("sandproof: out of memory\n", stderr);
    _exit(STATUS_UNPROVEN);
}

static void *allocate_or_exit(size_t size)
{
    void *memory = malloc(size ? size : 1);

    if (!memory)
        arena_out_of_memory();
    return memory;
}

void arena_guard_json(void)
{
    cJSON_InitHooks(&(cJSON_Hooks){.malloc_fn = allocate_or_exit, .free_fn = free});
}

/* One allocation each, so that the sanitizers see every bound. */
void *arena_take(struct arena *arena, size_t size)
{
    struct arena_block *block = allocate_or_exit(sizeof *block + size);

    block->next = arena->blocks;
    arena->blocks = block;
    return memset(block->bytes, 0, size);
}

void *arena_grow(struct arena *arena, void *items, size_t count, size_t item_size)
{
    /* The capacity is a power of two, 8 at least. One item more stays zero, to end the array. */
    if (count > 0 && (count < 8 || (count & (count - 1)) != 0))
        return items;

    void *grown = arena_take(arena, ((count ? count * 2 : 8) + 1) * item_size);
    return count ? memcpy(grown, items, count * item_size) : grown;
}

char *arena_copy(struct arena *arena, const char *text, size_t size)
{
    return memcpy(arena_take(arena, size + 1), text, size);
}

char *arena_vformat(struct arena *arena, const char *format, va_list arguments)
{
    AUTO_FREE char *text = NULL;
    int size = vasprintf(&text, format, arguments);

    if (size < 0)
        arena_out_of_memory();
    return arena_copy(arena, text, (size_t)size);
}

char *arena_format(struct arena *arena, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    char *text = arena_vformat(arena, format, arguments);
    va_end(arguments);
    return text;
}

cJSON *arena_own(struct arena *arena, cJSON *value)
{
    cJSON *holder = cJSON_CreateArray();

    if (!arena->values)
        arena->values = cJSON_CreateArray();
    if (!holder || !arena->values)
        arena_out_of_memory();
    cJSON_AddItemToArray(holder, value);
    cJSON_AddItemToArray(arena->values, holder);
    return value;
}

void arena_release(struct arena *arena)
{
    json_release(&arena->values);
    while (arena->blocks) {
        struct arena_block *block = arena->blocks;

        arena->blocks = block->next;
        free(block);
    }
}
