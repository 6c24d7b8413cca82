#include "runner/base/arena.h"

#include <fnmatch.h>

void strings_add(struct arena *arena, struct strings *list, const char *text)
{
    list->items = arena_grow(arena, list->items, list->count, sizeof *list->items);
    list->items[list->count++] = text;
}

void strings_add_once(struct arena *arena, struct strings *list, const char *text)
{
    if (!strings_contain(*list, text))
        strings_add(arena, list, text);
}

void strings_add_all(struct arena *arena, struct strings *list, struct strings more)
{
    STRINGS_EACH (text, more)
        strings_add(arena, list, text);
}

bool strings_contain(struct strings list, const char *text)
{
    STRINGS_EACH (item, list)
        if (same_text(item, text))
            return true;
    return false;
}

const char *strings_join(struct arena *arena, struct strings list, const char *separator)
{
    size_t size = 1;

    STRINGS_EACH (item, list)
        size += strlen(item) + strlen(separator);

    char *joined = arena_take(arena, size);
    char *next = joined;
    for (size_t i = 0; i < list.count; i++)
        next = stpcpy(stpcpy(next, i ? separator : ""), list.items[i]);
    return joined;
}

struct strings strings_split(struct arena *arena, const char *text, const char *separators)
{
    struct strings pieces = {0};

    while (*(text += strspn(text, separators))) {
        size_t size = strcspn(text, separators);

        strings_add(arena, &pieces, arena_copy(arena, text, size));
        text += size;
    }
    return pieces;
}

static const char *quote_word(struct arena *arena, const char *word)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
                                "_-+=/.,:@%{}";

    /* Braces are special only around a comma or two dots. */
    if (*word && !word[strspn(word, plain)] && !(strchr(word, '{') && strpbrk(word, ",.")))
        return word;

    char *quoted = arena_take(arena, 4 * strlen(word) + 3);
    char *next = stpcpy(quoted, "'");
    for (; *word; word++) {
        if (*word == '\'')
            next = stpcpy(next, "'\\'");
        *next++ = *word;
    }
    *next = '\'';
    return quoted;
}

const char *strings_quote(struct arena *arena, struct strings words)
{
    struct strings quoted = {0};

    STRINGS_EACH (word, words)
        strings_add(arena, &quoted, quote_word(arena, word));
    return strings_join(arena, quoted, " ");
}

struct strings strings_from_json(struct arena *arena, const cJSON *array)
{
    struct strings list = {0};

    JSON_EACH (item, array)
        if (cJSON_IsString(item))
            strings_add(arena, &list, item->valuestring);
    return list;
}

cJSON *strings_to_json(struct strings list)
{
    cJSON *array = cJSON_CreateArray();

    STRINGS_EACH (text, list)
        cJSON_AddItemToArray(array, cJSON_CreateString(text));
    return array;
}

bool text_is_like(const char *text, const char *pattern)
{
    return fnmatch(pattern, text, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}
