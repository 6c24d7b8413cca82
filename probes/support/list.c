#include "probes/support/list.h"

static void *or_give_up(struct probe_run *run, void *memory)
{
    if (!memory) {
        probe_say(run, "unsure", "memory", "there is too little for the probe's own lists");
        probe_finish(run);
    }
    return memory;
}

void *probe_grow(struct probe_run *run, void *items, size_t count, size_t item_size)
{
    char *grown = or_give_up(run, realloc(items, (count + 2) * item_size));

    memset(grown + count * item_size, 0, 2 * item_size);
    return grown;
}

bool probe_add_text(struct probe_run *run, struct text_list *list, const char *text)
{
    for (size_t i = 0; i < list->count; i++)
        if (same_text(list->items[i], text))
            return false;
    list->items = probe_grow(run, list->items, list->count, sizeof *list->items);
    list->items[list->count++] = or_give_up(run, strdup(text));
    return true;
}
