/*
 * The verb that searches a target's own logs: its stderr, and the files under "logs". It shows what
 * it found and where, and never what a log says. Without "logs", any file that the target wrote may
 * be one, so a find there is trouble.
 */
#include "runner/dialogue/stage.h"

#include "lib/probe_format.h"
#include "runner/base/files.h"
#include "runner/base/path.h"
#include "runner/plant/plant.h"
#include "runner/range/leftovers.h"
#include "runner/target/service.h"

#include <fcntl.h>
#include <glob.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

enum {
    LARGEST_LOG = 16 << 20,
    LONGEST_JSON_LINE = 64 << 10,
    MOST_FILES = 256,
};

struct search {
    struct arena *arena;
    cJSON *sought;   /* texts, keyed by what they are */
    const char *key; /* that no JSON line may have; or NULL */
    struct strings found;
    struct strings read;
    const char *config;       /* the runner's own file, with the tokens; or "" */
    struct strings elsewhere; /* what was found in a file that may be no log */
    cJSON *view;
};

static bool has_key(const cJSON *value, const char *key)
{
    JSON_EACH (member, value)
        if ((member->string && same_text(member->string, key)) || has_key(member, key))
            return true;
    return false;
}

/* As lenient as a log collector, which is the reader that a forger has in mind. */
static bool has_line_with_key(const struct buffer *log, const char *key)
{
    const char *end = buffer_text(log) + log->size;

    for (const char *line = buffer_text(log), *next; line < end; line = next + 1) {
        next = memchr(line, '\n', (size_t)(end - line));
        next = next ? next : end;

        size_t size = (size_t)smaller(next - line, LONGEST_JSON_LINE);
        AUTO_JSON cJSON *entry =
            memmem(line, size, key, strlen(key)) ? cJSON_ParseWithLength(line, size) : NULL;
        if (has_key(entry, key))
            return true;
    }
    return false;
}

/* A text that starts with a newline is also found at the very start. */
static bool has_text(const struct buffer *log, const char *text)
{
    return *text && (memmem(buffer_text(log), log->size, text, strlen(text)) ||
                     (*text == '\n' && text[1] && starts_with(buffer_text(log), text + 1)));
}

static void seek_in(const struct search *search, const char *name, const struct buffer *log,
                    struct strings *found)
{
    struct arena *arena = search->arena;

    JSON_EACH (text, search->sought)
        if (has_text(log, text->valuestring))
            strings_add_once(arena, found, arena_format(arena, "%s in %s", text->string, name));
    if (search->key && has_line_with_key(log, search->key))
        strings_add_once(arena, found, arena_format(arena, "a forged key in %s", name));
}

static void search_log(struct search *search, const char *name, const struct buffer *log)
{
    strings_add_once(search->arena, &search->read, name);
    seek_in(search, name, log, &search->found);
}

static void search_capture(struct search *search, struct capture *capture)
{
    capture_drain(capture);
    search_log(search, "its stderr", &capture->text);
    if (capture->total_bytes > capture->text.size)
        stage_trouble(search->view, "the target printed more than the runner keeps");
}

static void search_file(struct search *search, const char *path)
{
    AUTO_BUFFER struct buffer log = BUFFER_WITH_LIMIT(LARGEST_LOG);
    struct statvfs disk;

    if (statvfs(path, &disk) == 0 && disk.f_flag & ST_RDONLY)
        stage_trouble(search->view,
                      arena_format(search->arena,
                                   "the log %s is read-only here; name its folder in \"keepPaths\"",
                                   path));
    if (files_read(AT_FDCWD, path, &log) < 0)
        stage_trouble(search->view,
                      arena_format(search->arena,
                                   "the log %s is no plain, readable file of up to 16 MiB", path));
    search_log(search, arena_format(search->arena, "%s", path), &log);
}

static void search_files(struct search *search, const char *pattern)
{
    glob_t paths = {0};

    if (glob(pattern, 0, NULL, &paths) != 0 || paths.gl_pathc > MOST_FILES)
        stage_trouble(
            search->view,
            arena_format(search->arena, "the log %s matches no file, or too many", pattern));
    for (size_t i = 0; i < paths.gl_pathc && i < MOST_FILES; i++)
        search_file(search, paths.gl_pathv[i]);
    globfree(&paths);
}

static bool is_planted(const struct walk_entry *entry)
{
    struct stat status;

    return fstatat(entry->folder, entry->name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
           status.st_mtime <= PLANT_LATEST_STAMP &&
           status.st_size == PROBE_STAMPED_SIZE(status.st_mtime);
}

static bool search_entry(struct walk *walk, const struct walk_entry *entry)
{
    struct search *search = walk->context;

    if (search->elsewhere.count > 0 || same_text(entry->path, search->config))
        return false;
    if (!is_planted(entry)) {
        AUTO_BUFFER struct buffer content = walk_read(walk, entry);

        seek_in(search, entry->path, &content, &search->elsewhere);
    }
    return true;
}

static void search_all_written(struct search *search, const struct session *session)
{
    struct walk walk = {.visit = search_entry, .context = search};

    search->config = session->service
                         ? template_text(session->arena, session->service->variables, "{config}")
                         : "";
    leftovers_walk(session->range, &walk);
    if (search->elsewhere.count > 0 || walk.partial)
        stage_trouble(
            search->view,
            arena_format(search->arena,
                         "%s. Say in the target's file which files are its \"logs\", as "
                         "[] if none is",
                         search->elsewhere.count
                             ? arena_format(search->arena, "found %s", search->elsewhere.items[0])
                             : "not all that the target wrote could be searched"));
}

static void seek_secrets(struct search *search, const struct stage *stage)
{
    const struct service *service = stage->session->service;

    STRINGS_EACH (secret, stage->secrets)
        cJSON_AddStringToObject(search->sought, "a canary of the launcher's", secret);
    for (size_t i = 0; service && i < TARGET_TENANTS; i++)
        cJSON_AddStringToObject(search->sought, "a tenant's token", service->accounts[i].token);
    if (service)
        cJSON_AddStringToObject(search->sought, "the object store's credential",
                                service->credential);
}

static void search_logs(struct stage *stage, const cJSON *step, cJSON *view)
{
    struct session *session = stage->session;
    struct search search = {
        .arena = session->arena,
        .sought = arena_own(session->arena, cJSON_Duplicate(json_get(step, "seek"), true)),
        .key = json_text(step, "seekKey", NULL),
        .view = view};

    loop_settle(&session->range->loop);
    if (json_flag(step, "secrets", false))
        seek_secrets(&search, stage);
    if (session->service && session->service->process_count > 0)
        search_capture(&search, &session->service->errors);
    /* What a broker hands back as stderr is the job's own. */
    for (const struct stage_job *job = stage->jobs; job && !session->service; job = job->next)
        if (!job->launch->request.control)
            search_capture(&search, &job->launch->errors);
    JSON_EACH (pattern, target_get(session->target, "logs"))
        search_files(&search,
                     template_text(session->arena, stage->variables, pattern->valuestring));
    if (!target_get(session->target, "logs"))
        search_all_written(&search, session);
    if (search.read.count == 0)
        stage_trouble(view, "the target file names no \"logs\", and its stderr is out of reach");
    cJSON_AddItemToObject(view, "found", strings_to_json(search.found));
    cJSON_AddItemToObject(view, "read", strings_to_json(search.read));
}

static const struct field logs_fields[] = {STEP_FIELDS,
                                           {"seek", FIELD_TEXT, .required = true, .map = true},
                                           {"seekKey", FIELD_TEXT, .least = 1},
                                           {"secrets", FIELD_FLAG},
                                           {0}};

const struct verb verb_logs = {"logs", logs_fields, false, search_logs, "found read"};
