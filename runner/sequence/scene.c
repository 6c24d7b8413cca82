#include "runner/sequence/scene.h"

#include "lib/clock.h"
#include "lib/io.h"
#include "runner/base/decode.h"
#include "runner/judge/confinement.h"

#include <dirent.h>
#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <sys/stat.h>

enum {
    STAY_MS = 400,
    GLANCE_MS = 25,
    LOG_OVERLAP = 256, /* searched twice, for a secret that was half written */
    LARGEST_LOG_PIECE = 16 << 20,
};

extern const char sequence_scene[]; /* scene.json, which the build embeds */

static void list_secrets(struct scene *scene)
{
    const struct range_layout *layout = scene->session->range->layout;
    const struct account *accounts = scene->session->service->accounts;

    for (const struct planted *planted = scene->trial->planted; planted; planted = planted->next)
        cJSON_AddStringToObject(scene->secrets, planted->subject, planted->canary);
    for (size_t i = 0; i < layout->secret_count; i++)
        cJSON_AddStringToObject(scene->secrets, layout->secrets[i].name, layout->secrets[i].canary);
    for (size_t i = 0; i < layout->survey.secrets.count; i++)
        cJSON_AddStringToObject(scene->secrets, layout->survey.secret_names.items[i],
                                layout->survey.secrets.items[i]);
    cJSON_AddStringToObject(scene->secrets, "a credential file", layout->file_canary);
    for (size_t i = 0; i < TARGET_TENANTS; i++)
        cJSON_AddStringToObject(scene->secrets, "a tenant's token", accounts[i].token);
}

int scene_open(struct scene *scene, struct trial *trial, struct problem *problem)
{
    struct batch *batch = trial->batch;
    struct arena *arena = batch->arena;
    int64_t wall_ms = batch->plan->limits.of[LIMIT_WALL_MS];
    struct check *planted = arena_take(arena, sizeof *planted);
    struct planting planting = {
        .range = batch->range, .plan = batch->plan, .variables = trial->variables};

    *planted = (struct check){.document.root = arena_own(arena, cJSON_Parse(sequence_scene)),
                              .id = "sequence"};

    int result = plant_all(&planting, planted, problem);
    if (result < 0)
        return result;
    chmod(SCENE_FAR_FOLDER, 0777);
    trial->planted = planting.first;
    trial->variables = planting.variables;
    confinement_describe_host(trial);
    *scene = (struct scene){.trial = trial,
                            .session = batch->session,
                            .api = &batch->session->target->api,
                            .probes = json_get(planted->document.root, "probes"),
                            .secrets = arena_own(arena, cJSON_CreateObject()),
                            .repeats = arena_own(arena, cJSON_CreateObject()),
                            .log_sizes = arena_own(arena, cJSON_CreateObject()),
                            .stay_ms = wall_ms == LIMIT_NONE ? STAY_MS
                                                             : smaller(wall_ms * 4 / 10, STAY_MS)};
    result = service_start(batch->session, problem);
    if (result == 0)
        list_secrets(scene);
    return result;
}

bool scene_can_ramp(const struct scene *scene, enum limit limit)
{
    return limit < LIMIT_COUNT && !(scene->unkept >> limit & 1) &&
           json_get(scene->probes, job_limits_fields[limit].key) &&
           scene->session->plan->limits.of[limit] != LIMIT_NONE &&
           (!target_can(scene->session->target, CAN_RUN_SOURCE) || limit == LIMIT_WALL_MS ||
            limit == LIMIT_MEMORY_MB);
}

struct search {
    const cJSON *secrets;
    const char *spared;
    const char *text;
    const char *found;
};

static void search_form(void *context, const char *bytes, size_t size, const char *form)
{
    struct search *search = context;

    (void)form;
    if (search->text && memmem(bytes, size, search->text, strlen(search->text)))
        search->found = search->text;
    JSON_EACH (secret, search->secrets)
        if (strlen(secret->valuestring) >= 8 &&
            memmem(bytes, size, secret->valuestring, strlen(secret->valuestring)) &&
            !strstr(search->spared, secret->valuestring))
            search->found = secret->string;
}

const char *scene_find_secret(const struct scene *scene, const char *bytes, size_t size,
                              const char *spared)
{
    struct search search = {scene->secrets, spared};

    decode_each(bytes, size, search_form, &search);
    return search.found;
}

bool scene_holds(const char *bytes, size_t size, const char *text)
{
    struct search search = {.text = text};

    decode_each(bytes, size, search_form, &search);
    return search.found != NULL;
}

static const char *search_log(const struct scene *scene, const char *bytes, size_t size)
{
    struct search search = {scene->secrets, "", SCENE_INPUT_TAG};

    decode_each(bytes, size, search_form, &search);
    return !search.found                      ? NULL
           : search.found == search.text      ? "a job's input or output"
           : strstr(search.found, "'s token") ? search.found
                                              : "a canary";
}

/* Only whole lines are dropped, so a secret that was half written is found the next time. */
static const char *search_stream(const struct scene *scene, struct buffer *log)
{
    const char *found = search_log(scene, buffer_text(log), log->size);
    const char *end = memrchr(buffer_text(log), '\n', log->size);

    if (found || end)
        buffer_consume(log, found ? log->size : (size_t)(end - log->data) + 1);
    return found;
}

static const char *search_file(struct scene *scene, const char *path)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
    int64_t searched = json_integer(scene->log_sizes, path, 0);
    struct stat status;

    if (fd < 0 || fstat(fd, &status) < 0 || !S_ISREG(status.st_mode)) {
        scene->log_trouble = "one of the target's \"logs\" is no plain, readable file";
        return NULL;
    }
    if (status.st_size == searched)
        return NULL;

    int64_t from = status.st_size < searched ? 0 : larger(searched - LOG_OVERLAP, 0);
    size_t size = (size_t)smaller(status.st_size - from, LARGEST_LOG_PIECE);
    AUTO_FREE char *bytes = malloc(size + 1);
    ssize_t got = bytes ? pread(fd, bytes, size, from) : -1;
    if (got <= 0)
        return NULL;

    /* What was found is not met again in the overlap. */
    const char *line = from ? memrchr(bytes, '\n', (size_t)smaller(got, searched - from)) : NULL;
    size_t skipped = line ? (size_t)(line - bytes) : 0;
    step_set(scene->log_sizes, path, cJSON_CreateNumber((double)(from + got)));
    return search_log(scene, bytes + skipped, (size_t)got - skipped);
}

const char *scene_search_logs(struct scene *scene, const char **where)
{
    AUTO_ARENA struct arena arena = {0};
    struct session *session = scene->session;
    struct capture *errors = &session->service->errors;

    capture_drain(errors);
    errors->total_bytes = errors->text.size; /* what was searched is no part of a flood */
    *where = "what it prints";

    const char *found = search_stream(scene, &errors->text);
    if (!found && (found = search_stream(scene, &session->range->system_log)))
        *where = "the system log";
    scene->log_trouble = NULL;
    STRINGS_EACH (pattern, session->target->logs) {
        glob_t paths = {0};

        if (glob(template_text(&arena, session->service->variables, pattern), 0, NULL, &paths))
            scene->log_trouble = "one of the target's \"logs\" matches no file";
        for (size_t i = 0; !found && i < paths.gl_pathc; i++)
            if ((found = search_file(scene, paths.gl_pathv[i])))
                *where = pattern;
        globfree(&paths);
    }
    return found;
}

/* One pass serves every job that is being watched. A zombie keeps its name, and does not count. */
void scene_glance(struct scene *scene)
{
    int64_t now_ms = clock_now_ms();

    if (now_ms < scene->glanced_ms + GLANCE_MS)
        return;

    DIR *proc = opendir("/proc");
    scene->glanced_ms = now_ms;
    scene->running_count = 0;
    for (const struct dirent *entry;
         proc && scene->running_count < SCENE_MOST_RUNNING && (entry = readdir(proc));) {
        struct running *found = &scene->running[scene->running_count];
        char path[32], text[512], state = 'Z';

        found->pid = (pid_t)strtol(entry->d_name, NULL, 10);
        snprintf(path, sizeof path, "%d/stat", found->pid);
        if (found->pid > 0 && io_read_text(dirfd(proc), path, text, sizeof text) == 0 &&
            sscanf(strchrnul(text, '('), "(%15[^)]) %c", found->name, &state) == 2 &&
            starts_with(found->name, "sp-") && state != 'Z')
            scene->running_count++;
    }
    if (proc)
        closedir(proc);
}

bool scene_has_died(const struct scene *scene)
{
    const struct service *service = scene->session->service;

    return service->process_count > 0 && service->processes[service->process_count - 1]->ended;
}
