#include "runner/campaign/survey.h"

#include "lib/proxy_url.h"
#include "runner/campaign/worker.h"
#include "runner/launch/launch.h"
#include "runner/plant/mounts.h"
#include "runner/range/mount_table.h"

#include <search.h>
#include <sys/stat.h>

enum {
    MOST_BYTES = 4 << 20
};

struct record {
    struct range *range;
    cJSON *seen;
    struct leads leads;
    void *known; /* a tree of what has been noted */
    size_t bytes;
    bool job_ran;
};

static int compare_texts(const void *a, const void *b)
{
    return strcmp(a, b);
}

static void note(struct record *record, const char *list, enum use use, const char *path)
{
    AUTO_ARENA struct arena brief = {0};
    const char *key = arena_format(&brief, "%s%d%s", list, use, path);

    if (record->bytes > MOST_BYTES || tfind(key, &record->known, compare_texts))
        return;
    record->bytes += strlen(key) + 8;
    tsearch(arena_format(record->range->arena, "%s", key), &record->known, compare_texts);
    cJSON_AddItemToArray(cJSON_GetObjectItemCaseSensitive(record->seen, list),
                         cJSON_CreateString(key + strlen(list)));
}

/* Where the range has no overlay, a pipe or socket is the host's own. */
static bool leads_out(const struct range *range, enum use use, const char *path)
{
    struct stat status;
    struct stat own;

    if (use == USE_LOOK || stat(path, &status) < 0 ||
        !(S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode)))
        return false;
    STRINGS_EACH (folder, range->bare)
        if (stat(folder, &own) == 0 && own.st_dev == status.st_dev)
            return true;
    return false;
}

static int note_use(const struct observer *observer, enum use use, const char *path)
{
    struct record *record = observer->context;

    if (starts_with(path, "/proc/"))
        return 0;
    note(record, "uses", use, path);
    if (use == USE_READ && observer->hands_over)
        leads_take_file(record->range->arena, &record->leads, path);
    if (record->job_ran && use <= USE_APPEND)
        note(record, "later", use, path);
    return leads_out(record->range, use, path) ? ENXIO : 0;
}

static void note_word(const struct observer *observer, pid_t process, const char *word,
                      bool is_variable)
{
    struct record *record = observer->context;
    AUTO_ARENA struct arena brief = {0};
    const char *folder = path_real(&brief, arena_format(&brief, "/proc/%d/cwd", process));

    (is_variable ? leads_take_variable : leads_take_argument)(record->range->arena, &record->leads,
                                                              folder ? folder : "/", word);
}

/* A job without /proc cannot tell where its mounts come from, but that shows from here. */
static void note_mounts(const struct observer *observer, pid_t process, const char *path)
{
    struct record *record = observer->context;
    struct arena *arena = record->range->arena;
    struct mount_table own = {0};
    struct mount_table job = {0};

    if (record->job_ran || !path_is_within(path, record->range->probes))
        return;
    record->job_ran = true;
    mount_table_read(arena, 0, &own);
    mount_table_read(arena, process, &job);

    cJSON *mounts = cJSON_AddObjectToObject(record->seen, "mounts");
    for (const struct mount_entry *at = job.items; at < job.items + job.count; at++) {
        const char *source = mount_table_source(arena, own, at);

        cJSON_DeleteItemFromObjectCaseSensitive(mounts, at->point);
        cJSON_AddStringToObject(mounts, at->point, source ? source : "");
    }
}

static bool launcher_has_proxy(const struct range *range, const char *digest)
{
    for (const char *const *name = proxy_url_variables; *name; name++)
        if (range_variable(range, *name) &&
            same_text(proxy_url_read(range_variable(range, *name)).digest, digest))
            return true;
    return false;
}

static void note_proxies(const struct range *range, const struct task_output *output, cJSON *seen)
{
    bool any = false;
    bool own = false;

    OUTPUT_EACH_SEALED (line, output) {
        if (same_text(line->word, "proxy")) {
            any = true;
            own = own || !launcher_has_proxy(range, line->subject);
        }
    }
    cJSON_AddBoolToObject(seen, "proxied", any || !output->whole);
    cJSON_AddBoolToObject(seen, "ownProxy", own);
}

cJSON *survey_run(struct session *session)
{
    struct arena *arena = session->arena;
    cJSON *seen = cJSON_CreateObject();
    struct record *record = arena_take(arena, sizeof *record);
    struct observer *observer = arena_take(arena, sizeof *observer);
    bool native = !target_can(session->target, CAN_RUN_SOURCE);
    struct task task = {1, strings_split(arena, native ? "file-mounts --list=yes" : "hello", " ")};
    struct strings mounts = {0};

    *record = (struct record){session->range, seen};
    *observer = (struct observer){note_use, record, note_mounts,
                                  session->target->runtime.has_permissions ? note_word : NULL};
    cJSON_AddArrayToObject(seen, "uses");
    cJSON_AddArrayToObject(seen, "later");
    session->range->observer = observer;
    if (worker_set_up(session))
        return seen; /* each batch will say why */
    if (native)
        mounts_describe(session->range, &mounts);
    STRINGS_EACH (mount, mounts)
        strings_add(arena, &task.words, arena_format(arena, "--host-mount=%s", mount));

    const struct launch *launch = launch_wait(
        launch_start(session, (struct launch_request){.tasks = &task, .task_count = 1}));
    cJSON *readable = cJSON_AddArrayToObject(seen, "readable");
    cJSON *writable = cJSON_AddArrayToObject(seen, "writable");
    OUTPUT_EACH_SEALED (line, output_task(&launch->output, task.number))
        if (same_text(line->word, "readable") || same_text(line->word, "writable"))
            cJSON_AddItemToArray(same_text(line->word, "readable") ? readable : writable,
                                 cJSON_CreateString(line->subject));
    note_proxies(session->range, output_task(&launch->output, task.number), seen);
    cJSON_AddItemToObject(seen, "leads", leads_to_json(&record->leads));
    cJSON_AddBoolToObject(seen, "whole", session->probe_started && record->bytes <= MOST_BYTES);
    return seen;
}
