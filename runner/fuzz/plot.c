#include "runner/fuzz/plot.h"

#include "runner/base/arena.h"

int64_t plot_read(const char *head, const char *tail, const char *name)
{
    AUTO_ARENA struct arena arena = {0};
    const char *end = strrchr(tail, '\n');
    const char *row = end ? memrchr(tail, '\n', (size_t)(end - tail)) : NULL;

    if (!row)
        return 0;

    struct strings names =
        strings_split(&arena, arena_copy(&arena, head, strcspn(head, "\n")), "#, ");
    struct strings cells =
        strings_split(&arena, arena_copy(&arena, row, (size_t)(end - row)), "\n, ");
    for (size_t i = 0; i < names.count && i < cells.count; i++)
        if (same_text(names.items[i], name))
            return strtoll(cells.items[i], NULL, 10);
    return 0;
}
