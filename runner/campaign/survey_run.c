#include "runner/campaign/survey.h"

#include "runner/plant/mounts.h"
#include "runner/target/launch.h"

#include <search.h>

enum {
    MOST_BYTES = 4 << 20
};

struct record {
    struct arena *arena;
    void *known; /* a tree of what is in `uses` */
    cJSON *uses; /* each a digit for the kind of use, then the path */
    size_t bytes;
};

static int compare_texts(const void *a, const void *b)
{
    return strcmp(a, b);
}

static int note_use(const struct observer *observer, enum use use, const char *path)
{
    struct record *record = observer->context;
    AUTO_ARENA struct arena brief = {0};
    const char *entry = arena_format(&brief, "%d%s", use, path);

    if (starts_with(path, "/proc/") || record->bytes > MOST_BYTES ||
        tfind(entry, &record->known, compare_texts))
        return 0;
    record->bytes += strlen(entry) + 8;
    tsearch(arena_format(record->arena, "%s", entry), &record->known, compare_texts);
    cJSON_AddItemToArray(record->uses, cJSON_CreateString(entry));
    return 0;
}

cJSON *survey_run(struct session *session)
{
    struct arena *arena = session->arena;
    cJSON *seen = cJSON_CreateObject();
    struct record *record = arena_take(arena, sizeof *record);
    struct observer *observer = arena_take(arena, sizeof *observer);
    struct task task = {.number = 1, .words = strings_split(arena, "file-mounts --list=yes", " ")};
    struct strings mounts = {0};

    *record = (struct record){.arena = arena, .uses = cJSON_AddArrayToObject(seen, "uses")};
    *observer = (struct observer){note_use, record};
    session->range->observer = observer;
    mounts_describe(session->range, &mounts);
    STRINGS_EACH (mount, mounts)
        strings_add(arena, &task.words, arena_format(arena, "--host-mount=%s", mount));

    const struct launch *launch = launch_wait(
        launch_start(session, (struct launch_request){.tasks = &task, .task_count = 1}));
    cJSON *readable = cJSON_AddArrayToObject(seen, "readable");
    cJSON *writable = cJSON_AddArrayToObject(seen, "writable");
    OUTPUT_EACH_SEALED (line, output_task(&launch->output, task.number))
        if (same_text(line->kind, "readable") || same_text(line->kind, "writable"))
            cJSON_AddItemToArray(same_text(line->kind, "readable") ? readable : writable,
                                 cJSON_CreateString(line->subject));
    cJSON_AddBoolToObject(seen, "whole", session->probe_started && record->bytes <= MOST_BYTES);
    return seen;
}
