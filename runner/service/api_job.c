#include "runner/service/api_job.h"

#include "lib/base64.h"
#include "runner/base/pointer.h"
#include "runner/base/secrets.h"
#include "runner/service/service.h"
#include "runner/target/source.h"

enum {
    LONGEST_ID = 2048
};

struct api_job *api_job_named(struct session *session, const char *name)
{
    struct service *service = session->service;
    struct api_job *job = service->jobs;

    while (job && !same_text(job->name, name))
        job = job->next;
    if (job)
        return job;
    job = arena_take(session->arena, sizeof *job);
    *job = (struct api_job){arena_format(session->arena, "%s", name), .next = service->jobs};
    variables_set(session->arena, &job->given, "id", job->name);
    JSON_EACH (kept, session->target->api.keep)
        variables_set(session->arena, &job->given, kept->string, job->name);
    return service->jobs = job;
}

static void add_all(struct arena *arena, struct variables *variables, const struct variable *newest)
{
    if (!newest)
        return;
    add_all(arena, variables, newest->next);
    variables_set_list(arena, variables, newest->name, newest->values);
}

struct variables api_job_variables(struct arena *arena, struct session *session,
                                   const struct api_job *job, const struct account *account)
{
    struct variables variables = service_variables(arena, session, account);

    variables_set(arena, &variables, "job", job->name);
    add_all(arena, &variables, job->given.first);
    return variables;
}

const char *api_job_add_source(struct arena *arena, struct session *session, const cJSON *request,
                               struct variables *variables)
{
    enum language language = session->target->language;
    struct strings probe = strings_from_json(arena, json_get(request, "argv"));
    AUTO_BUFFER struct buffer encoded = BUFFER_WITH_LIMIT(HTTP_LONGEST_REPLY * 4);
    struct problem problem;
    const char *source = probe.count
                             ? (target_can(session->target, CAN_RUN_SOURCE)
                                    ? source_for_launch(arena, session, probe, false, &problem)
                                    : pack_for_job(arena, session, probe, &problem))
                             : "";

    if (!source)
        return arena_format(session->arena, "%s", problem.text);
    if (api_sends(&session->target->api, API_SUBMIT, "{source.base64}"))
        base64_encode(&encoded, source, strlen(source));
    variables_set(arena, variables, "source", source);
    variables_set(arena, variables, "source.base64",
                  arena_copy(arena, buffer_text(&encoded), encoded.size));
    variables_set(arena, variables, "fileName",
                  arena_format(arena, "main.%s", language_endings[language]));
    return NULL;
}

static bool is_fit_for_request(const char *text)
{
    for (const char *at = text; *at; at++)
        if ((unsigned char)*at < ' ')
            return false;
    return *text && strlen(text) <= LONGEST_ID && !same_text(text, ".") && !same_text(text, "..");
}

/* What only a header carries may be missing, and the header is then left out. */
static bool is_in_some_path(const struct session *session, const char *name)
{
    for (size_t verb = 0; verb < API_VERBS; verb++) {
        const char *path = session->target->api.calls[verb].path;

        if (path && strstr(path, arena_format(session->arena, "{%s}", name)))
            return true;
    }
    return false;
}

const char *api_job_take_session(struct session *session, struct api_job *job, const cJSON *root)
{
    struct arena *arena = session->arena;

    JSON_EACH (kept, session->target->api.keep) {
        const char *value = pointer_text(arena, root, kept->valuestring);
        const char *key = arena_format(arena, "before.keep.%s", kept->string);
        struct strings values = {0};

        if (value && is_fit_for_request(value))
            strings_add(arena, &values, value);
        else if (is_in_some_path(session, kept->string))
            return call_describe_miss(arena, key, kept->valuestring, root);
        if (values.count && secrets_suspect(kept->string))
            strings_add(arena, &session->service->secrets, value);
        variables_set_list(arena, &job->given, kept->string, values);
    }
    job->has_session = true;
    return NULL;
}

const char *api_job_take_id(struct session *session, struct api_job *job,
                            const struct exchange *exchange, const cJSON *root)
{
    struct arena *arena = session->arena;
    const char *where = session->target->api.id;
    const char *id =
        *where == '/' ? pointer_text(arena, root, where) : http_header(arena, exchange, where);

    if (!id && *where != '/')
        return arena_format(arena,
                            "submit.id (%s) names a header that the reply lacks. A pointer into "
                            "its body starts with a slash",
                            where);
    if (!id)
        return call_describe_miss(arena, "submit.id", where, root);
    if (*where != '/' && strrchr(id, '/'))
        id = strrchr(id, '/') + 1;
    if (!is_fit_for_request(id))
        return arena_format(arena, "submit.id (%s) finds nothing that could be a job's id", where);
    variables_set(arena, &job->given, "id", id);
    return NULL;
}
