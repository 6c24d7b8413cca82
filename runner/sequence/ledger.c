/* What a reply says of its job: its id and session, whether it has ended, how often it may run. */
#include "lib/base64.h"
#include "lib/clock.h"
#include "runner/base/pointer.h"
#include "runner/sequence/play.h"

enum {
    LEAST_POLL_MS = 15,
    LONGEST_POLL_MS = 150,
};

static void take_ending(struct play *play, struct job *job, const cJSON *root)
{
    AUTO_JSON cJSON *record = cJSON_CreateObject();
    AUTO_JSON cJSON *output = cJSON_CreateObject();
    AUTO_BUFFER struct buffer prints = BUFFER_WITH_LIMIT(HTTP_LONGEST_REPLY);

    call_read_result(&play->arena, play->scene->api, root, NULL, record, output);

    const char *encoded = json_text(output, "stdout", "");
    base64_decode(&prints, encoded, strlen(encoded));
    job->pending = false;
    oracle_ending(play, job, buffer_text(&prints));
}

static const char *id_in(struct play *play, const struct call *call)
{
    const char *where = play->scene->api->id;
    const char *id = !where          ? NULL
                     : *where == '/' ? pointer_text(&play->arena, call->root, where)
                                     : http_header(&play->arena, &call->exchange, where);

    if (id && *where != '/' && strrchr(id, '/'))
        id = strrchr(id, '/') + 1;
    return id && *id && strlen(id) < 2048 ? id : NULL;
}

/* A reply that says whose job it is gives an intruder the name to ask for. */
static void take_owner(struct play *play, const struct call *call)
{
    JSON_EACH (member, cJSON_IsObject(call->root) ? call->root : NULL)
        if (text_is_like(member->string,
                         "@(owner|tenant|user|account|org|project)?(?(_)@(id|name))") &&
            !member->child)
            variables_set(&play->arena, &call->job->given, "owner",
                          arena_format(&play->arena, "%.80s", value_text(&play->arena, member)));
}

static void take_submit(struct play *play, struct call *call)
{
    const struct api *api = play->scene->api;
    struct job *job = call->job;
    const char *id = call->refusal ? NULL : id_in(play, call);
    bool keyed = api_sends(api, API_SUBMIT, "{job}") && step_is_plain(call->step) &&
                 step_is_plain(job->submit);
    bool refused = call->refusal && call->exchange.status < 500;

    job->repeating = job->allowed_runs ? call->step : NULL;
    if (refused && !job->refused_ms)
        job->refused_ms = clock_now_ms();
    if (!refused && !(keyed && job->allowed_runs))
        job->allowed_runs++;
    if (call->refusal && !same_text(call->refusal, "busy") && step_is_plain(call->step))
        oracle_ending(play, job, NULL);
    if (id)
        variables_set(&play->arena, &job->given, "id", job->id = id);
    if ((id && api->calls[API_POLL].method) || (!call->refusal && api->calls[API_RESULT].method))
        job->accepted = job->pending = true;
    else if (!call->refusal && !api->calls[API_POLL].method)
        take_ending(play, job, call->root);
}

static void take_wait(struct play *play, struct call *call)
{
    const struct api *api = play->scene->api;
    int64_t waited_ms = clock_now_ms() - play->step_began_ms;
    bool ended = call->verb == API_RESULT ||
                 (api->until ? pointer_holds(&play->arena, call->root, api->until)
                             : call->exchange.status == 200);

    if (call->refusal && !same_text(call->refusal, "busy")) {
        call->job->pending = false;
        if (same_text(call->refusal, "not-found"))
            oracle_ending(play, call->job, NULL);
    } else if (ended && call->verb == API_POLL && api->calls[API_RESULT].method) {
        play_call(play, call->step, API_RESULT);
    } else if (ended && !call->refusal) {
        take_ending(play, call->job, call->root);
    } else if (waited_ms > play->scene->session->target->start_ms + 4 * call->job->takes_ms) {
        call->job->pending = false;
        play->left_waiting = true;
        oracle_silence(play, call->job->submit, "a job that was accepted did not end");
    } else {
        play->made = 0;
        play->wake_ms = clock_now_ms() + smaller(LEAST_POLL_MS + waited_ms / 6, LONGEST_POLL_MS);
    }
}

/* A retry may run a job again only if it has failed, or if its owner has cancelled it. */
static void take_other(struct play *play, struct call *call)
{
    struct job *job = call->job;
    bool reads = same_text(call->request.method, "GET") && !json_get(call->step, "edits") &&
                 same_text(call->described.method, "GET");

    if (reads || (call->refusal && call->exchange.status < 500))
        return;
    if (call_intrudes(play, call)) {
        job->meddling = call->step;
        return;
    }
    job->has_session = job->has_session && !(call->verb == API_AFTER && step_is_plain(call->step));
    job->repeating = call->step;
    job->allowed_runs += call->verb != API_RETRY || job->touched ||
                         !same_text(json_text(job->submit, "probe", ""), "stay") ||
                         !step_is_plain(job->submit) || !(job->pending || job->ended_whole);
    job->touched = job->touched || call->verb != API_RETRY;
    if (call->verb != API_RETRY)
        return;
    job->pending = job->accepted;
    if (id_in(play, call))
        variables_set(&play->arena, &job->given, "id", job->id = id_in(play, call));
}

static void take_session(struct play *play, struct call *call)
{
    JSON_EACH (kept, call->refusal ? NULL : play->scene->api->keep) {
        const char *value = pointer_text(&play->arena, call->root, kept->valuestring);

        if (value && *value && strlen(value) < 2048) {
            variables_set(&play->arena, &call->job->given, kept->string, value);
            call->job->has_session = true;
        }
    }
}

void ledger_take(struct play *play, struct call *call)
{
    if (!call->refusal && !call_intrudes(play, call))
        take_owner(play, call);
    if (step_is(call->step, "wait"))
        take_wait(play, call);
    else if (call->verb == API_BEFORE)
        take_session(play, call);
    else if (call->verb == API_SUBMIT && call->exchange.status)
        take_submit(play, call);
    else if (call->verb == API_SUBMIT)
        call->job->allowed_runs++;
    else if (call->exchange.status)
        take_other(play, call);
}
