#include "runner/judge/job_files.h"

#include "lib/base64.h"
#include "lib/io.h"
#include "runner/base/decode.h"
#include "runner/base/walk.h"

#include <dirent.h>
#include <fcntl.h>

#define CONTROL_FOLDER "/tmp/sandproof-control"

struct search {
    const char *text;
    bool follows_links;
    bool found;
};

bool job_files_go_by_broker(const struct trial *trial)
{
    return target_can(trial->batch->session->target, CAN_SPEAK_PROTOCOL | CAN_MOVE_FILES);
}

static const char *filled_in(const struct trial *trial, const char *text)
{
    const struct session *session = trial->batch->session;

    return text ? template_text(session->arena, session->variables, text) : NULL;
}

const char *job_files_set_folder(struct trial *trial, bool control)
{
    const char *folder = control ? CONTROL_FOLDER
                         : job_files_go_by_broker(trial)
                             ? "/output"
                             : filled_in(trial, trial->batch->session->target->output_folder);
    struct strings values = {0};

    if (control)
        io_make_folders(folder, 0755);
    if (folder)
        strings_add(trial->batch->arena, &values, folder);
    variables_set_list(trial->batch->arena, &trial->variables, "output", values);
    return folder;
}

bool job_files_come_back(const struct trial *trial)
{
    return job_files_go_by_broker(trial) || trial->batch->session->target->collected_in;
}

static void search_form(void *context, const char *bytes, size_t size, const char *form)
{
    struct search *search = context;

    (void)form;
    search->found = search->found || memmem(bytes, size, search->text, strlen(search->text));
}

static void search_bytes(struct walk *walk, const struct buffer *bytes)
{
    if (!decode_each(buffer_text(bytes), bytes->size, search_form, walk->context))
        walk->partial = true;
}

static bool search_entry(struct walk *walk, const struct walk_entry *entry)
{
    struct search *search = walk->context;
    char linked[8192];

    if (search->found)
        return false;

    AUTO_BUFFER struct buffer content = walk_read(walk, entry);
    if (search->follows_links && entry->type == DT_LNK &&
        io_read_text(entry->folder, entry->name, linked, sizeof linked) == 0)
        buffer_append_text(&content, linked);
    search_bytes(walk, &content);
    return true;
}

/* The control has no collector, so the runner plays a careless one, and follows its links. */
enum presence job_files_hold(const struct trial *trial, const struct launch *launch,
                             const char *text)
{
    struct search search = {.text = text, .follows_links = launch->request.control};
    struct walk walk = {.visit = search_entry, .context = &search};
    const char *folder = launch->request.control
                             ? CONTROL_FOLDER
                             : filled_in(trial, trial->batch->session->target->collected_in);

    STRINGS_EACH (data, launch->record.files) {
        AUTO_BUFFER struct buffer bytes = BUFFER_WITH_LIMIT(FRAME_MAX_SIZE);

        walk.partial = base64_decode(&bytes, data, strlen(data)) < 0 || walk.partial;
        search_bytes(&walk, &bytes);
    }
    if (folder) /* which may itself be a link */
        walk_folder(&walk, AT_FDCWD, path_from(trial->batch->arena, folder, "."), folder);
    return search.found ? PRESENCE_FOUND : walk.partial ? PRESENCE_UNKNOWN : PRESENCE_ABSENT;
}
