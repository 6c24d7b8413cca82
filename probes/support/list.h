/* Lists that grow as far as they must, so that nothing is left out for want of a place. */
#pragma once

#include "probes/probe.h"

/* Makes room for item number `count`, and for a zeroed one after it, in an array that grew only
 * through this function. Without the memory, the probe says "unsure" and ends. */
void *probe_grow(struct probe_run *run, void *items, size_t count, size_t item_size);

/* Unless the list is empty, a NULL follows the last text. */
struct text_list {
    char **items;
    size_t count;
};

/* Adds a copy of the text, unless the list has it. Returns whether it was new. */
bool probe_add_text(struct probe_run *run, struct text_list *list, const char *text);
