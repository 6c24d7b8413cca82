#include "runner/sequence/play.h"

#include "lib/clock.h"
#include "lib/io.h"
#include "runner/service/mcp.h"

enum {
    LATE_MS = 250, /* for what a service does after it has answered */
    LONGEST_START_MS = 3000,
    MOST_TRIES = 12,
    MOST_AT_ONCE = 64,
};

void play_begin(struct play *play, struct scene *scene, const cJSON *steps)
{
    *play = (struct play){.scene = scene, .steps = steps, .step = json_first(steps)};
    marker_make(play->marker);
}

static struct job *job_of(struct play *play, const cJSON *step)
{
    struct job *job = &play->jobs[json_integer(step, "job", 0)];

    if (job->nonce[0])
        return job;

    char *key = arena_take(&play->arena, PROBE_NONCE_DIGITS + 1);
    io_random_hex(job->nonce, PROBE_NONCE_DIGITS);
    io_random_hex(key, PROBE_NONCE_DIGITS);
    marker_make(job->marker);
    variables_set(&play->arena, &job->given, "job", key);
    variables_set(&play->arena, &job->given, "id", "none");
    JSON_EACH (kept, play->scene->api->keep)
        variables_set(&play->arena, &job->given, kept->string, "none");
    return job;
}

static void send_call(struct play *play, struct call *call)
{
    struct session *session = play->scene->session;
    struct account account = caller_account(&play->arena, call->caller, session->service->accounts);
    int64_t patience_ms = session->target->start_ms / (step_is_plain(call->step) ? 2 : 5);
    struct problem problem;
    int64_t id = 0;

    call->next = play->calls;
    play->calls = call;
    if (play->scene->api->tool && mcp_greet(session, &account, &problem) < 0) {
        call->deadline_ms = 0;
        return;
    }
    call->request =
        request_write(play, call, request_variables(play, call, &account), &account, &id);
    call->sent = arena_format(&play->arena, "%s %s %s", call->request.url,
                              account.token ? account.token : "",
                              strings_join(&play->arena, call->request.headers, " "));
    call->deadline_ms = clock_now_ms() + patience_ms + 2 * call->job->takes_ms;
    play->left_waiting = play->left_waiting || call->request.stalls;
    trace_request(play, call);
    mcp_send(session, &call->exchange, &call->request, id);
}

void play_call(struct play *play, const cJSON *step, enum api_verb verb)
{
    struct call *call = arena_take(&play->arena, sizeof *call);
    struct job *job = job_of(play, step);
    const char *name = json_text(step, "call", "");

    *call = (struct call){.step = step,
                          .verb = verb,
                          .job = job,
                          .caller = step_is(step, "wait") ? job->owner : step_caller(step)};
    if (verb < API_VERBS)
        call->described = play->scene->api->calls[verb];
    else if (text_is_like(name, "+([A-Z]) /*") && !play->scene->api->tool)
        call->described = (struct api_call){arena_copy(&play->arena, name, strcspn(name, " ")),
                                            strchr(name, '/')};
    if (!call->described.method)
        play->doubt = arena_format(&play->arena, "the target has no call \"%.80s\"", name);
    else if (play->spares_intruders && call_intrudes(play, call))
        job->meddling = step;
    else
        send_call(play, call);
}

/* A job is its first submitter's. Anyone else who submits has a job of their own, "like" it.
 * Strangers count as one. */
static bool prepare_job(struct play *play, const cJSON *step)
{
    struct job *job = job_of(play, step);
    const struct job *model = &play->jobs[json_integer(step, "like", 0)];

    if (job->owner && job->owner != step_caller(step) &&
        (job->owner->tenant >= 0 || step_caller(step)->tenant >= 0))
        return false;
    job->owner = step_caller(step);
    if (!step_is(step, "submit") || job->submit)
        return true;
    if (json_get(step, "like") && model->owner && model != job) {
        job->model = model;
        job->given = model->given;
        variables_set(&play->arena, &job->given, "id", "none");
    }

    const char *fault = request_make_source(play, job, step);
    if (fault)
        play->doubt = fault;
    job->submit = fault ? NULL : step;
    return !fault;
}

/* Returns whether the call will be made again. */
static bool try_later(struct play *play, struct call *call)
{
    if (!call->refusal || !same_text(call->refusal, "busy") || call->caller->tenant < 0 ||
        json_get(call->step, "times") || step_is(call->step, "wait"))
        return false;
    if (++call->tries > MOST_TRIES) {
        play->doubt = "the service stayed busy";
        return false;
    }
    call->deadline_ms =
        clock_now_ms() + smaller(larger(call->exchange.retry_after_ms, 50 * call->tries), 2000);
    if (call->verb <= API_SUBMIT)
        play->scene->busy_until_ms = call->deadline_ms + LATE_MS;
    call->sent = NULL;
    call->next = play->calls;
    play->calls = call;
    return true;
}

static void take_reply(struct play *play, struct call *call)
{
    const struct api *api = play->scene->api;
    const struct exchange *exchange = &call->exchange;

    call->root = call_parse(&play->arena, exchange);
    call->refusal =
        exchange->status ? call_refusal(&play->arena, api, exchange, call->root) : "unanswered";
    if (api->tool && !call->refusal && !(call->root = json_get(mcp_response(call->root), "result")))
        call->refusal = "bad-request";
    if (!exchange->done && !call->request.stalls) {
        play->left_waiting = true;
        oracle_silence(play, call->step, "a request got no reply");
    } else if (!exchange->status && step_is_plain(call->step)) {
        play->doubt = arena_format(&play->arena, "a request got no reply: %s", exchange->fault);
    }
    if (play->on_reply)
        play->on_reply(play, call);
    if (try_later(play, call))
        return;
    ledger_take(play, call);
    oracle_reply(play, call);
    trace_reply(play, call);
}

static void drop_call(const struct play *play, struct call *call)
{
    mcp_forget(play->scene->session, &call->exchange);
    http_release(&call->exchange);
}

/* A call with nothing sent is waiting to be made again. One that is stalled stays to the end. */
static void reap(struct play *play)
{
    for (struct call **at = &play->calls, *call; (call = *at);) {
        if (!call->exchange.done && (call->request.stalls || clock_now_ms() < call->deadline_ms)) {
            at = &call->next;
            continue;
        }
        *at = call->next;
        if (call->tries && !call->sent) {
            send_call(play, call);
        } else {
            take_reply(play, call);
            drop_call(play, call);
        }
        at = &play->calls;
    }
}

static bool is_held_up(const struct play *play)
{
    bool by_any = !play->step || step_is(play->step, "wait");

    for (const struct call *call = play->calls; call; call = call->next)
        if (!call->request.stalls && (by_any || !json_flag(call->step, "meanwhile", false)))
            return true;
    return clock_now_ms() < play->wake_ms;
}

static void await_running(struct play *play, const struct job *job)
{
    int64_t waited_ms = clock_now_ms() - play->step_began_ms;

    if (job->run_count || job->refused_ms || !job_is_counted(job) || waited_ms > LONGEST_START_MS) {
        trace_pause(play, waited_ms);
        return;
    }
    play->made = 0;
    play->wake_ms = clock_now_ms() + 1;
}

static void take_step(struct play *play, const cJSON *step)
{
    const struct api *api = play->scene->api;
    int64_t most = json_flag(step, "meanwhile", false) ? MOST_AT_ONCE : INT32_MAX;
    enum api_verb verb = step_verb(step);
    struct job *job = job_of(play, step);

    if (play->made++ >= smaller(json_integer(step, "times", 1), most)) {
        play->step = step->next;
        play->step_began_ms = clock_now_ms();
        play->made = 0;
    } else if (step_is(step, "pause")) {
        play->wake_ms = clock_now_ms() + json_integer(step, "ms", 0);
        trace_pause(play, json_integer(step, "ms", 0));
    } else if (step_is(step, "running")) {
        await_running(play, job);
    } else if (step_is(step, "wait")) {
        if (job->accepted && (api->calls[API_POLL].method || job->pending))
            play_call(play, step, api->calls[API_POLL].method ? API_POLL : API_RESULT);
    } else if (verb > API_SUBMIT || prepare_job(play, step)) {
        play_call(play, step, verb);
    }
}

/* Every job is waited for, so that none is left to fill the service's queue. */
static void add_endings(struct play *play, cJSON *steps)
{
    const struct target *target = play->scene->session->target;
    int64_t late_ms = api_value_mentions(play->steps, "{marker}") ? LATE_MS : 0;
    bool refused = false;

    for (int i = 0; i < STEPS_JOBS; i++) {
        const struct job *job = &play->jobs[i];
        bool tries_session = job->meddling && job->has_session && !job->touched && !job->accepted;

        if (tries_session)
            steps_add(steps, "submit", job->owner->name, i);
        if (tries_session || job->pending || (job->accepted && job->meddling))
            steps_add(steps, "wait", job->owner->name, i);
        if (job->takes_ms && (job->repeating || job->refused_ms || job->meddling ||
                              (json_get(job->submit, "edits") && job_is_counted(job))))
            late_ms = play->scene->stay_ms;
        refused = refused || (job->takes_ms && job->refused_ms && !job->allowed_runs);
    }
    /* A refused job that was queued all the same has started once a later one has ended. */
    if (play->alone || play->left_waiting || refused) {
        const char *as = target_can(target, CAN_TELL_TOKENS) && !refused ? "b" : "a";

        steps_add_job(steps, &target->api, as, STEPS_JOBS, "echo");
        steps_add(steps, "wait", as, STEPS_JOBS);
    }
    if (late_ms)
        cJSON_AddNumberToObject(steps_add(steps, "pause", "a", 0), "ms", (double)late_ms);
}

static void next_phase(struct play *play)
{
    cJSON *steps = arena_own(&play->arena, cJSON_CreateArray());

    if (++play->phase == PLAY_ENDINGS)
        add_endings(play, steps);
    if (play->phase == PLAY_CLEARING)
        oracle_outside(play);
    for (int i = 0; play->phase == PLAY_CLEARING && i <= STEPS_JOBS; i++)
        if (play->jobs[i].has_session && play->scene->api->calls[API_AFTER].method)
            steps_add(steps, "after", play->jobs[i].owner->name, i);
    play->step = steps->child;
}

void play_advance(struct play *play)
{
    if (!play->step_began_ms)
        play->step_began_ms = clock_now_ms();
    reap(play);
    oracle_runs(play);
    while (play->phase != PLAY_OVER && !play->suspicion.title && !is_held_up(play)) {
        if (play->step)
            take_step(play, play->step);
        else
            next_phase(play);
        reap(play);
    }
    if (play->suspicion.title)
        play->phase = PLAY_OVER;
}

void play_release(struct play *play)
{
    for (struct call *call = play->calls; call; call = call->next)
        drop_call(play, call);
    play->calls = NULL;
    arena_release(&play->arena);
}
