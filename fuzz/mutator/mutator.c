#include "fuzz/model/header.h"
#include "fuzz/mutator/internal.h"

enum {
    FRAMES_PREFIX = 5, /* see fuzz/harness/frame.c */
};

enum format mutator_format_of(const char *harness)
{
    if (same_word(harness, "dialogue"))
        return FORMAT_DIALOGUE;
    if (same_word(harness, "frame"))
        return FORMAT_FRAMES;
    return same_word(harness, "output") || same_word(harness, "decoy") ? FORMAT_LINES : FORMAT_JSON;
}

/* Adds a frame at a boundary between frames, or gives the one there another length. */
static bool change_frames(struct draft *draft)
{
    size_t at = FRAMES_PREFIX;
    char frame[HEADER_SIZE + 16] = {0};
    size_t size = draft_number(draft) & UINT32_MAX;

    if (draft->size < FRAMES_PREFIX)
        return false;
    while (at + HEADER_SIZE <= draft->size && draft_one_in(draft, 2)) {
        size_t next = at + HEADER_SIZE + (unsigned char)draft->bytes[at + 3];

        at = next <= draft->size ? next : at;
    }
    header_write(frame, size);
    if (at + HEADER_SIZE <= draft->size && draft_one_in(draft, 2))
        return draft_replace(draft, (struct span){at, at + HEADER_SIZE}, frame, HEADER_SIZE);
    return draft_replace(draft, (struct span){at, at}, frame, HEADER_SIZE + size % 17);
}

static bool change_once(struct draft *draft, enum format format)
{
    draft_pool->used = 0;
    if (format == FORMAT_JSON)
        return values_change(draft, (struct span){0, draft->size});
    if (format == FORMAT_FRAMES)
        return change_frames(draft);
    return format == FORMAT_LINES ? lines_change(draft) : lines_change_dialogue(draft);
}

bool mutator_change(struct draft *draft, enum format format)
{
    bool changed = false;

    if (draft->size > DRAFT_MOST)
        return false;
    for (size_t left = 1 + draft_below(draft, draft_one_in(draft, 2) ? 1 : 4); left > 0; left--)
        changed |= change_once(draft, format);
    return changed;
}
