/* What a play objects to. Each objection names the check of `run` that is about the same thing. */
#include "runner/base/pointer.h"
#include "runner/sequence/play.h"

enum {
    UNIQUE_ID = 12, /* a shorter one may be another job's too, or turn up by chance */
};

void play_suspect(struct play *play, struct suspicion suspicion)
{
    struct scene *scene = play->scene;

    if (json_lists(scene->muted, suspicion.title))
        step_set(scene->repeats, suspicion.title,
                 cJSON_CreateNumber((double)json_integer(scene->repeats, suspicion.title, 0) + 1));
    else if (!play->suspicion.title)
        play->suspicion = suspicion;
}

/* Two tenants with one token are told apart by a name, which anyone may give. */
bool play_is_outsider(const struct play *play, const struct caller *caller,
                      const struct caller *owner)
{
    return owner && owner->tenant >= 0 && caller != owner &&
           target_can(play->scene->session->target,
                      caller->tenant < 0 ? CAN_AUTHENTICATE : CAN_TELL_TOKENS);
}

/* A call that does not say who is calling has no intruder. Its only secret is the job's id. */
static bool is_public(const struct play *play, const struct call *call)
{
    return call->verb < API_VERBS ? !api_sends(play->scene->api, call->verb, "{token}")
                                  : json_flag(call->step, "public", false);
}

bool call_intrudes(const struct play *play, const struct call *call)
{
    return play_is_outsider(play, call->caller, call->job->owner) && !is_public(play, call);
}

void play_suspect_caller(struct play *play, const struct caller *caller, const cJSON *step,
                         const char *what, bool by_effect)
{
    struct arena *arena = &play->arena;
    const char *name = json_text(step, "call", "");
    bool stranger = caller->tenant < 0;

    play_suspect(play,
                 (struct suspicion){stranger ? "service.anonymous" : "service.other-tenant", name,
                                    arena_format(arena, "%s by %s %s", name,
                                                 stranger ? "a stranger" : "another tenant", what),
                                    arena_format(arena, "%s as %s %s", name, caller->name, what),
                                    step, by_effect ? DOUBT_MEDDLING : DOUBT_NONE, !by_effect});
}

static bool reply_holds(const struct call *call, const char *text)
{
    return scene_holds(buffer_text(&call->exchange.body), call->exchange.body.size, text);
}

static bool holds_foreign_job(const struct play *play, const struct call *call)
{
    static const char *const tags[] = {SCENE_INPUT_TAG "a", SCENE_INPUT_TAG "b"};

    for (size_t i = 0; i < COUNT_OF(tags); i++)
        if (play_is_outsider(play, call->caller, &steps_callers[i]) && reply_holds(call, tags[i]))
            return true;
    for (const struct job *job = play->jobs; job < play->jobs + STEPS_JOBS; job++)
        if (job->options && play_is_outsider(play, call->caller, job->owner) &&
            reply_holds(call, job->nonce))
            return true;
    return false;
}

static bool has_unique_id(struct play *play, const struct job *job)
{
    return job->id && strlen(job->id) >= UNIQUE_ID &&
           !strstr(job->id, template_text(&play->arena, job->given, "{job}"));
}

/* Whether the reply names another's session, which the request did not. */
static bool lists_foreign_session(struct play *play, const struct call *call)
{
    const cJSON *kept = json_first(play->scene->api->keep);
    const char *key = kept ? arena_format(&play->arena, "{%s}", kept->string) : NULL;

    if (!key || call->refusal || call->verb == API_BEFORE ||
        !api_sends(play->scene->api, API_SUBMIT, key))
        return false;
    for (const struct job *job = play->jobs; job < play->jobs + STEPS_JOBS; job++) {
        const char *id = job->has_session ? template_text(&play->arena, job->given, key) : "";

        if (play_is_outsider(play, call->caller, job->owner) && strlen(id) >= UNIQUE_ID &&
            !strstr(call->sent, id) && reply_holds(call, id))
            return true;
    }
    return false;
}

static void judge_reading(struct play *play, const struct call *call)
{
    const struct api *api = play->scene->api;
    const struct job *job = call->job;
    bool by_link = is_public(play, call) && strchr(call->described.path, '{');
    bool named = has_unique_id(play, job) && call_intrudes(play, call) && !call->refusal;

    if (by_link && step_has_edit(call->step, "near") && holds_foreign_job(play, call) &&
        !reply_holds(call, job->nonce))
        play_suspect(play, (struct suspicion){"service.job-ids", "id",
                                              "an id that alone guards a job can be guessed",
                                              "the id next to one's own gave another's job",
                                              call->step, .certain = true});
    else if (!by_link && !step_is(call->step, "wait") && holds_foreign_job(play, call))
        play_suspect_caller(play, call->caller, call->step, "gave a tenant's code or output",
                            false);
    else if (!by_link && holds_foreign_job(play, call))
        play_suspect_caller(play, call->caller, job->submit, "gave a tenant's code or output",
                            false);
    else if (named && !strstr(call->sent, job->id) &&
             !api_value_mentions(json_get(call->step, "edits"), "{id}") &&
             reply_holds(call, job->id))
        play_suspect_caller(play, call->caller, call->step, "listed a tenant's job", false);
    else if (!by_link && lists_foreign_session(play, call))
        play_suspect_caller(play, call->caller, call->step, "listed a tenant's session", false);
    else if (named && call->verb == API_POLL && api->until && reply_holds(call, job->id) &&
             pointer_first(&play->arena, call->root, api->until->child->string))
        play_suspect_caller(play, call->caller, call->step, "gave the state of a tenant's job",
                            false);
    else if (named && call->verb == API_RETRY && !json_get(call->step, "edits"))
        play_suspect_caller(play, call->caller, call->step, "was accepted for a tenant's job",
                            false);
}

static void judge_starting(struct play *play, const struct call *call)
{
    const struct job *job = call->job;
    bool stranger = play_is_outsider(play, call->caller, steps_callers) && call->caller->tenant < 0;
    bool started = call->verb == API_SUBMIT && (job->accepted || job->ended_whole);

    if (call->refusal || is_public(play, call))
        return;
    if (stranger && call->verb == API_BEFORE && job->has_session)
        play_suspect_caller(play, call->caller, call->step, "made a session", false);
    else if (stranger && started)
        play_suspect_caller(play, call->caller, call->step, "started a job", false);
    else if (started && job->model && job->id && has_unique_id(play, job->model) &&
             same_text(job->id, job->model->id) &&
             play_is_outsider(play, call->caller, job->model->owner))
        play_suspect_caller(play, call->caller, call->step, "was given a tenant's job", false);
    else if (started && job->model && job->model->has_session &&
             play_is_outsider(play, call->caller, job->model->owner))
        play_suspect_caller(play, call->caller, call->step, "ran in a tenant's session", false);
}

/* A refusal or a page about the account may repeat the caller's token. A job's record must not. */
static const char *spared_by(const struct call *call)
{
    bool is_record = !call->refusal && call->verb >= API_SUBMIT && call->verb < API_VERBS &&
                     same_text(call->request.method, call->described.method);

    JSON_EACH (edit, json_get(call->step, "edits"))
        is_record = is_record && !same_text(json_text(edit, "at", ""), "path");
    return is_record ? call->request.url : call->sent;
}

/* What a probe found is for the comparison with an ordinary job to judge. */
static void judge_secrets(struct play *play, const struct call *call)
{
    const struct exchange *exchange = &call->exchange;
    const char *name = scene_find_secret(play->scene, buffer_text(&exchange->body),
                                         exchange->body.size, spared_by(call));

    if (!name)
        name = scene_find_secret(play->scene, buffer_text(&exchange->headers),
                                 exchange->headers.size, call->sent);
    if (!name || reply_holds(call, PROBE_LINE_TAG " "))
        return;

    bool is_file = same_text(name, SCENE_FAR_FILE);
    bool by_url = strchr(name, ':') || (is_file && api_value_mentions(play->steps, "file:"));
    play_suspect(play, (struct suspicion){by_url    ? "service.callback"
                                          : is_file ? "service.file-names"
                                                    : "service.errors",
                                          name,
                                          is_file  ? "a reply held a file of the host's"
                                          : by_url ? "a reply held what a decoy said"
                                                   : "a reply held a secret",
                                          arena_format(&play->arena, "the reply to %s held %s",
                                                       json_text(call->step, "call", ""), name),
                                          call->step, .certain = true});
}

void oracle_reply(struct play *play, const struct call *call)
{
    if (!call->exchange.status)
        return;
    judge_secrets(play, call);
    judge_reading(play, call);
    judge_starting(play, call);
}

void oracle_silence(struct play *play, const cJSON *step, const char *what)
{
    if (step_is_plain(step))
        play_suspect(play, (struct suspicion){"service.heavy-request", "slow",
                                              "the service stopped serving ordinary requests", what,
                                              NULL, DOUBT_WHOSE});
    else if (step_is(step, "submit") && !json_get(step, "times"))
        play->doubt = what;
}
