#include "fuzz/mutator/internal.h"

#include <stdarg.h>
#include <stdio.h>

POOL_DEFINE(pool, 16 << 20);

struct pool *const draft_pool = &pool;

size_t draft_below(struct draft *draft, size_t count)
{
    uint64_t mixed = draft->random += 0x9e3779b97f4a7c15; /* SplitMix64 */

    mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
    return count ? (mixed ^ mixed >> 31) % count : 0;
}

const char *draft_pick(struct draft *draft, const char *words)
{
    size_t count = 1;

    for (const char *at = words; *at; at++)
        count += *at == '|';
    for (size_t skip = draft_below(draft, count); skip > 0; words++)
        skip -= *words == '|';

    /* In a list of words, an apostrophe stands for a double quote. */
    char *word = pool_copy(draft_pool, words, strcspn(words, "|"));
    for (char *at = word; *at; at++)
        if (*at == '\'')
            *at = '"';
    return word;
}

uint64_t draft_number(struct draft *draft)
{
    uint64_t edge = 1;

    if (draft_one_in(draft, 2))
        return draft_below(draft, (size_t)4 << 2 * draft_below(draft, 3));
    if (draft_one_in(draft, 4))
        for (size_t digits = draft_below(draft, 7); digits > 0; digits--)
            edge *= 10;
    else
        edge <<= draft_below(draft, draft_one_in(draft, 4) ? 64 : 21);
    return edge + draft_below(draft, 3) - 1;
}

bool draft_replace(struct draft *draft, struct span span, const char *bytes, size_t size)
{
    size_t total = draft->size - (span.to - span.from) + size;

    if (total > draft->capacity || total > DRAFT_MOST)
        return false;
    bytes = pool_copy(draft_pool, bytes, size); /* they may be the draft's own */
    memmove(draft->bytes + span.from + size, draft->bytes + span.to, draft->size - span.to);
    memcpy(draft->bytes + span.from, bytes, size);
    draft->size = total;
    return true;
}

bool draft_write(struct draft *draft, struct span span, const char *format, ...)
{
    char *text = pool_take(draft_pool, DRAFT_MOST);
    va_list arguments;

    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(text, DRAFT_MOST, format, arguments);
    va_end(arguments);
    return size < DRAFT_MOST && draft_replace(draft, span, text, size);
}

struct span draft_line(struct draft *draft, const char *bytes, size_t size)
{
    struct span chosen = {0, 0};

    for (size_t from = 0, count = 1; from < size; count++) {
        const char *end = memchr(bytes + from, '\n', size - from);
        struct span line = {from, end ? (size_t)(end - bytes) + 1 : size};

        if (draft_one_in(draft, count))
            chosen = line;
        from = line.to;
    }
    return chosen;
}
