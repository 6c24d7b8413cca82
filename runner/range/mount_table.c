#include "runner/range/mount_table.h"

#include "lib/io.h"
#include "runner/base/path.h"

static const char *unescape(struct arena *arena, const char *text)
{
    char *plain = arena_take(arena, strlen(text) + 1);

    for (char *next = plain; *text; next++) {
        bool escaped = text[0] == '\\' && strspn(text + 1, "01234567") >= 3;

        *next = (char)(escaped ? (text[1] - '0') << 6 | (text[2] - '0') << 3 | (text[3] - '0')
                               : text[0]);
        text += escaped ? 4 : 1;
    }
    return plain;
}

int mount_table_read(struct arena *arena, pid_t process, struct mount_table *table)
{
    AUTO_BUFFER struct buffer text = BUFFER_WITH_LIMIT(8 * MIB);
    struct mount_table all = {0};

    int result = io_read_file(process ? arena_format(arena, "/proc/%d/mountinfo", process)
                                      : "/proc/self/mountinfo",
                              &text);
    if (result < 0)
        return result;

    /* "ID PARENT MAJOR:MINOR ROOT POINT OPTIONS... - TYPE SOURCE OPTIONS" */
    struct strings lines = strings_split(arena, buffer_text(&text), "\n");
    STRINGS_EACH (line, lines) {
        struct strings words = strings_split(arena, line, " ");
        const char *type = strstr(line, " - ");

        if (words.count < 6 || !type)
            continue;
        all.items = arena_grow(arena, all.items, all.count, sizeof *all.items);
        all.items[all.count++] = (struct mount_entry){
            .id = words.items[0],
            .device = words.items[2],
            .type = arena_copy(arena, type + 3, strcspn(type + 3, " ")),
            .root = words.items[3],
            .point = unescape(arena, words.items[4]),
            .read_only = starts_with(words.items[5], "ro"),
        };
    }
    *table = all;
    return 0;
}

const struct mount_entry *mount_table_find(struct mount_table table, const char *path)
{
    const struct mount_entry *found = NULL;

    for (size_t i = 0; i < table.count; i++)
        if (path_is_within(path, table.items[i].point) &&
            (!found || strlen(table.items[i].point) >= strlen(found->point)))
            found = &table.items[i];
    return found;
}

const char *mount_table_source(struct arena *arena, struct mount_table table,
                               const struct mount_entry *mount)
{
    const struct mount_entry *found = NULL;

    for (const struct mount_entry *at = table.items; at < table.items + table.count; at++)
        if (same_text(at->device, mount->device) && path_is_within(mount->root, at->root) &&
            (!found || strlen(at->root) > strlen(found->root)))
            found = at;
    if (!found)
        return NULL;

    const char *rest = unescape(arena, mount->root + strlen(found->root));
    return *rest ? path_from(arena, found->point, rest + (*rest == '/')) : found->point;
}
