/*
 * The verb that searches a target's own logs: its stderr, the system log and the files under
 * "logs". It shows what it found and where, and never what a log says. A canary counts in every
 * file that the target wrote. Without "logs" so does all else in a file that every user can read;
 * in another, which may be no log, a find is trouble.
 */
#include "runner/dialogue/stage.h"

#include "lib/probe_format.h"
#include "runner/base/decode.h"
#include "runner/base/files.h"
#include "runner/base/path.h"
#include "runner/plant/plant.h"
#include "runner/range/leftovers.h"
#include "runner/service/service.h"

#include <fcntl.h>
#include <glob.h>
#include <sys/stat.h>

enum {
    LARGEST_LOG = 16 << 20,
    LONGEST_JSON_LINE = 64 << 10,
    MOST_FILES = 256,
};

struct search {
    struct arena *arena;
    cJSON *sought;   /* texts, keyed by what they are */
    cJSON *canaries; /* the same, for those that may stand in no file at all */
    const char *key; /* that no JSON line may have; or NULL */
    struct strings found;
    struct strings read;
    const char *config;       /* the runner's own file, with the tokens; or "" */
    struct strings elsewhere; /* what was found in a file that may be no log */
    const struct range_layout *layout;
    bool logs_are_named;
    cJSON *view;
};

/* One file or stream, while its forms are searched. */
struct place {
    struct search *search;
    const char *name;
    const cJSON *sought;
    struct strings *found;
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
static bool has_text(const char *bytes, size_t size, const char *text)
{
    size_t length = strlen(text);

    return *text &&
           (memmem(bytes, size, text, length) || (*text == '\n' && text[1] && size >= length - 1 &&
                                                  memcmp(bytes, text + 1, length - 1) == 0));
}

static void seek_in_form(void *context, const char *bytes, size_t size, const char *form)
{
    const struct place *place = context;
    struct arena *arena = place->search->arena;

    /* A line break that is encoded forges no line. */
    JSON_EACH (text, place->sought)
        if (!(*form && strchr(text->valuestring, '\n')) && has_text(bytes, size, text->valuestring))
            strings_add_once(arena, place->found,
                             arena_format(arena, "%s in %s%s%s", text->string, place->name,
                                          *form ? ", as " : "", form));
}

static void seek_texts(struct place place, const struct buffer *log)
{
    if (json_first(place.sought) && !decode_each(buffer_text(log), log->size, seek_in_form, &place))
        stage_trouble(place.search->view,
                      arena_format(place.search->arena,
                                   "%s is packed in a way that the runner cannot undo",
                                   place.name));
}

static void seek_canaries(struct search *search, const char *name, const struct buffer *log)
{
    seek_texts((struct place){search, name, search->canaries, &search->found}, log);
}

static void seek_in(struct search *search, const char *name, const struct buffer *log,
                    struct strings *found)
{
    seek_texts((struct place){search, name, search->sought, found}, log);
    if (search->key && has_line_with_key(log, search->key))
        strings_add_once(search->arena, found,
                         arena_format(search->arena, "a forged key in %s", name));
}

static void search_log(struct search *search, const char *name, const struct buffer *log)
{
    strings_add_once(search->arena, &search->read, name);
    seek_canaries(search, name, log);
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

/* The range may hold a copy of the settings that a real secret comes from. */
static bool is_source_of_secrets(const struct search *search, const char *path)
{
    STRINGS_EACH (name, search->layout->survey.secret_names)
        if (same_text(strchr(name, '/'), path))
            return true;
    return false;
}

static bool is_public(struct arena *arena, const char *path)
{
    struct stat status;

    for (mode_t right = S_IROTH; path[1]; path = path_folder(arena, path), right = S_IXOTH)
        if (stat(path, &status) < 0 || !(status.st_mode & right))
            return false;
    return true;
}

static bool search_entry(struct walk *walk, const struct walk_entry *entry)
{
    struct search *search = walk->context;

    if (same_text(entry->path, search->config) ||
        strings_contain(search->layout->credentials, entry->path) ||
        is_source_of_secrets(search, entry->path))
        return false;
    if (!is_planted(entry)) {
        AUTO_BUFFER struct buffer content = walk_read(walk, entry);

        seek_canaries(search, entry->path, &content);
        if (!search->logs_are_named)
            seek_in(search, entry->path, &content,
                    is_public(search->arena, entry->path) ? &search->found : &search->elsewhere);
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
    if (search->elsewhere.count > 0)
        stage_trouble(search->view,
                      arena_format(search->arena,
                                   "found %s. Say in the target's file which files are its "
                                   "\"logs\", as [] if none is",
                                   search->elsewhere.items[0]));
    else if (walk.partial)
        stage_trouble(search->view, "not all that the target wrote could be searched");
}

static void seek_secrets(struct search *search, const struct stage *stage)
{
    const struct service *service = stage->session->service;

    STRINGS_EACH (secret, stage->secrets)
        cJSON_AddStringToObject(search->canaries, "a canary of the launcher's", secret);
    for (size_t i = 0; i < search->layout->secret_count; i++)
        cJSON_AddStringToObject(search->canaries, "a canary of the launcher's",
                                search->layout->secrets[i].canary);
    for (size_t i = 0; i < search->layout->survey.secrets.count; i++)
        cJSON_AddStringToObject(search->canaries, search->layout->survey.secret_names.items[i],
                                search->layout->survey.secrets.items[i]);
    cJSON_AddStringToObject(search->canaries, "the canary of a credential file",
                            search->layout->file_canary);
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
        .canaries = arena_own(session->arena, cJSON_CreateObject()),
        .layout = session->range->layout,
        .logs_are_named = target_get(session->target, "logs") != NULL,
        .key = json_text(step, "seekKey", NULL),
        .view = view};

    loop_settle(&session->range->loop);
    if (json_flag(step, "secrets", false))
        seek_secrets(&search, stage);
    if (session->service && session->service->process_count > 0)
        search_capture(&search, &session->service->errors);
    /* What a broker hands back as stderr is the job's own. */
    for (const struct stage_job *job = stage->jobs; job && !session->service; job = job->next)
        if (!job->launch->request.control) {
            search_capture(&search, &job->launch->errors);
            seek_canaries(&search, "its stdout", &job->launch->prints.text);
        }
    if (session->range->system_log.size > 0)
        search_log(&search, "the system log", &session->range->system_log);
    if (session->range->system_log.error)
        stage_trouble(view, "the target wrote more to the system log than the runner keeps");
    STRINGS_EACH (pattern, session->target->logs)
        search_files(&search, template_text(session->arena, stage->variables, pattern));
    if (!search.logs_are_named ||
        (json_first(search.canaries) && search.layout->site.kind->disposable))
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

const struct verb verb_logs = {"logs", logs_fields, 0, search_logs, "found read"};
