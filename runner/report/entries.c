/* Lists of JSON objects, sorted by one of their texts. Nothing here takes more than n log n. */
#include "runner/report/entries.h"

void entries_add(struct arena *arena, struct entries *entries, const cJSON *entry)
{
    entries->items = arena_grow(arena, entries->items, entries->count, sizeof(cJSON *));
    entries->items[entries->count++] = entry;
}

static int compare_by_key(const void *a, const void *b, void *key)
{
    const cJSON *left = *(const cJSON *const *)a;
    const cJSON *right = *(const cJSON *const *)b;
    int order = strcmp(json_text(left, key, ""), json_text(right, key, ""));

    return order ? order : strcmp(json_text(left, "id", ""), json_text(right, "id", ""));
}

void entries_sort(struct entries entries, const char *key)
{
    if (entries.count)
        qsort_r(entries.items, entries.count, sizeof(cJSON *), compare_by_key, (void *)key);
}

struct entries entries_sorted(struct arena *arena, const cJSON *array, const char *key)
{
    struct entries entries = {0};

    JSON_EACH (item, array)
        entries_add(arena, &entries, item);
    entries_sort(entries, key);
    return entries;
}

struct sought {
    const char *key, *text;
};

static int compare_with_sought(const void *a, const void *item)
{
    const struct sought *sought = a;

    return strcmp(sought->text, json_text(*(const cJSON *const *)item, sought->key, ""));
}

const cJSON *entries_find_by(struct entries entries, const char *key, const char *text)
{
    struct sought sought = {key, text};
    const cJSON **found = entries.count ? bsearch(&sought, entries.items, entries.count,
                                                  sizeof(cJSON *), compare_with_sought)
                                        : NULL;

    return found ? *found : NULL;
}

void entries_sort_in_place(struct arena *arena, cJSON *array, const char *key)
{
    struct entries sorted = entries_sorted(arena, array, key);
    const char *last = NULL;

    for (size_t i = 0; i < sorted.count; i++) {
        cJSON *item = cJSON_DetachItemViaPointer(array, (cJSON *)sorted.items[i]);

        if (last && same_text(last, json_text(item, key, ""))) {
            cJSON_Delete(item);
            continue;
        }
        last = json_text(item, key, "");
        cJSON_AddItemToArray(array, item);
    }
}
