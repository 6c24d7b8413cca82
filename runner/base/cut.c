#include "runner/base/cut.h"

#define ELLIPSIS "..."

const char *cut_notice(struct arena *arena, size_t count)
{
    return arena_format(arena, "and %zu more", count);
}

size_t cut_count(const char *text)
{
    char *end = NULL;
    long long count = starts_with(text, "and ") ? strtoll(text + strlen("and "), &end, 10) : 0;

    return count > 0 && count < INT32_MAX && same_text(end, " more") ? (size_t)count : 0;
}

size_t cut_total(struct strings list)
{
    size_t more = list.count ? cut_count(list.items[list.count - 1]) : 0;

    return more ? list.count - 1 + more : list.count;
}

bool cut_was_shortened(const char *text)
{
    size_t size = strlen(text);

    return size >= strlen(ELLIPSIS) && same_text(text + size - strlen(ELLIPSIS), ELLIPSIS);
}

void cut_list(struct arena *arena, cJSON *lines, size_t most_lines, size_t most_bytes)
{
    size_t room = most_bytes;
    size_t kept = 0;
    size_t dropped = 0;

    for (cJSON *line = lines ? lines->child : NULL, *next; line; line = next) {
        size_t earlier = cJSON_IsString(line) && !line->next ? cut_count(line->valuestring) : 0;

        next = line->next;
        if (!cJSON_IsString(line) || earlier || room == 0 || kept++ >= most_lines) {
            cJSON_Delete(cJSON_DetachItemViaPointer(lines, line));
            dropped += earlier ? earlier : 1;
        } else if (strlen(line->valuestring) > room) {
            while (room > 0 && (line->valuestring[room] & 0xc0) == 0x80)
                room--;
            cJSON_SetValuestring(
                line, arena_format(arena, "%.*s" ELLIPSIS, (int)room, line->valuestring));
            room = 0;
        } else {
            room -= strlen(line->valuestring);
        }
    }
    if (dropped)
        cJSON_AddItemToArray(lines, cJSON_CreateString(cut_notice(arena, dropped)));
}

const char *cut_join(struct arena *arena, struct strings list, size_t most)
{
    struct strings shown = {0};

    for (size_t i = 0; i < list.count && i < most; i++)
        strings_add(arena, &shown, list.items[i]);
    return list.count <= most ? strings_join(arena, shown, ", ")
                              : arena_format(arena, "%s %s", strings_join(arena, shown, ", "),
                                             cut_notice(arena, list.count - most));
}
