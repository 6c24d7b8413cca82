#include "runner/fuzz/cause.h"

#include "runner/base/path.h"

enum {
    NAMED_FRAMES = 3,
    UNNAMED_FRAMES = 8, /* without symbols, the runtime's own cannot be told apart */
    MOST_DIALOGUE = 200,
    MOST_EVIDENCE = 14,
};

static const char *after(const char *line, const char *marker)
{
    const char *found = strstr(line, marker);

    return found ? found + strlen(marker) : NULL;
}

/* Its words before the first address, size or type, which differ from one input to the next. */
static const char *first_words(struct arena *arena, const char *text)
{
    size_t size = strcspn(text, "0123456789:('");
    const char *on = strstr(text, " on ");

    if (on && (size_t)(on - text) < size)
        size = (size_t)(on - text);
    while (size > 0 && strchr(" -", text[size - 1]))
        size--;
    return arena_copy(arena, text, size);
}

static const char *kind_of(struct arena *arena, const char *line)
{
    const char *error = after(line, "ERROR: ");
    const char *text =
        error ? after(error, "Sanitizer: ") : after(line, "WARNING: MemorySanitizer: ");

    if (starts_with(line, "| "))
        return NULL;
    if (starts_with(line, "ORACLE "))
        return arena_format(arena, "%.300s", line + strlen("ORACLE "));
    if (after(line, ": runtime error: "))
        return arena_format(arena, "undefined behaviour (%s)",
                            first_words(arena, after(line, ": runtime error: ")));
    if (!text && error)
        text = after(error, "libFuzzer: ");
    if (!text)
        return NULL;
    if (starts_with(text, "deadly signal") || starts_with(text, "ABRT") || starts_with(text, "ILL"))
        return "abort";
    return starts_with(text, "timeout") ? CAUSE_TIMEOUT : first_words(arena, text);
}

static bool is_runtime(const char *function)
{
    static const char *const names[] = {"raise",  "abort",   "gsignal", "pthread_kill", "malloc",
                                        "calloc", "realloc", "free",    "operator"};

    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (same_text(function, names[i]))
            return true;
    return starts_with(function, "__") || starts_with(function, "fuzzer::");
}

/* A frame is "#1 0x55d0 in FUNCTION FILE:LINE", or without symbols "#1 0x55d0 (PROGRAM+0x1f0)". */
static struct strings top_frames(struct arena *arena, const char *const *lines)
{
    struct strings frames = {0};
    size_t most = UNNAMED_FRAMES;
    bool inside = false;

    for (; *lines && frames.count < most; lines++) {
        const char *function = after(*lines, " in ");
        bool is_frame = (*lines)[strspn(*lines, " ")] == '#' && strstr(*lines, " 0x");

        if (inside && (!is_frame || strstr(*lines, "#0 ")))
            break;
        inside = is_frame;
        if (!is_frame || strstr(*lines, "libc.so"))
            continue;
        most = function ? NAMED_FRAMES : most;
        function = function ? function : after(*lines, "+");
        function = function ? arena_copy(arena, function, strcspn(function, " ()")) : "?";

        bool is_entry =
            same_text(function, "LLVMFuzzerTestOneInput") || same_text(function, "main");
        if (!is_runtime(function) && !(is_entry && frames.count))
            strings_add(arena, &frames, function);
        if (is_entry)
            break;
    }
    return frames;
}

const char *cause_title(struct arena *arena, const char *output)
{
    struct strings lines = strings_split(arena, output, "\n");

    for (size_t i = 0; i < lines.count; i++) {
        const char *kind = kind_of(arena, lines.items[i]);

        if (!kind)
            continue;
        /* Where these happen to be caught says nothing of their cause. */
        if (starts_with(lines.items[i], "ORACLE ") || same_text(kind, CAUSE_TIMEOUT) ||
            same_text(kind, "stack-overflow") || same_text(kind, "out-of-memory"))
            return kind;

        struct strings frames = top_frames(arena, lines.items + i + 1);
        return frames.count
                   ? arena_format(arena, "%s in %s", kind, strings_join(arena, frames, " < "))
                   : kind;
    }
    return NULL;
}

void cause_add_place(struct arena *arena, const char *output, cJSON *entry)
{
    struct strings lines = strings_split(arena, output, "\n");

    STRINGS_EACH (line, lines) {
        bool is_frame = line[strspn(line, " ")] == '#' && strstr(line, " 0x");
        const char *place = !is_frame            ? line
                            : strstr(line, " /") ? strstr(line, " /") + 1
                                                 : strrchr(line, ' ') + 1;
        const char *colon = strchr(place, ':');
        long number = colon ? strtol(colon + 1, NULL, 10) : 0;
        const char *file =
            number > 0 && (is_frame || strstr(line, ": runtime error: "))
                ? path_below_here(arena, arena_copy(arena, place, (size_t)(colon - place)))
                : NULL;

        if (file) {
            cJSON_AddStringToObject(entry, "file", file);
            cJSON_AddNumberToObject(entry, "line", (double)number);
            return;
        }
    }
}

bool cause_is_specific(const char *title, const char *output)
{
    const char *oracle = after(output, "ORACLE ");

    return strstr(title, " in ") || (oracle && starts_with(oracle, title));
}

cJSON *cause_dialogue(struct arena *arena, const char *output)
{
    struct strings lines = strings_split(arena, output, "\n");
    struct strings dialogue = {0};

    STRINGS_EACH (line, lines)
        if (starts_with(line, "| "))
            strings_add(arena, &dialogue, line + 2);
    if (dialogue.count > MOST_DIALOGUE) {
        dialogue = (struct strings){dialogue.items + dialogue.count - MOST_DIALOGUE, MOST_DIALOGUE};
        dialogue.items[0] = "...";
    }
    return strings_to_json(dialogue);
}

cJSON *cause_evidence(struct arena *arena, const char *output)
{
    struct strings lines = strings_split(arena, output, "\n");
    struct strings evidence = {0};

    STRINGS_EACH (line, lines) {
        if (evidence.count && strstr(line, " in fuzzer::Fuzzer::Ex"))
            break;
        if (evidence.count == MOST_EVIDENCE) {
            strings_add(arena, &evidence, "...");
            break;
        }
        if (evidence.count || kind_of(arena, line) || strstr(line, ": Assertion "))
            strings_add(arena, &evidence, arena_format(arena, "%.300s", line));
        if (starts_with(line, "ORACLE "))
            break;
    }
    return strings_to_json(evidence);
}
