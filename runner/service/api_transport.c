/*
 * The transport of a service that a target's file describes. Each request becomes one or more of
 * its calls, one after the other. A reply holds only what the service said: hello is never sent,
 * and just chooses the account. Four more ops each make one call about a job: "begin" its "before",
 * "result", "end" its "after", and "call" the variant's own "request".
 */
#include "lib/clock.h"
#include "runner/base/pointer.h"
#include "runner/service/api_job.h"
#include "runner/service/client.h"
#include "runner/service/mcp.h"
#include "runner/service/service.h"

#include <sys/timerfd.h>

enum {
    LONGEST_POLL_MS = 250,
    LEAST_POLL_MS = 8,
    LEAST_LIVE_POLL_MS = 50,
    POLL_SHARE = 12,            /* a poll waits for this fraction of the time so far */
    MOST_ASKED_WAIT_MS = 60000, /* in all, for a service that says how long */
    MOST_UNASKED_WAIT_MS = 3000,
};

struct api_client {
    struct client *client;
    struct account account;
    cJSON *queue; /* of requests; the first is in hand while `reply` is set */
    struct watcher timer;
    struct exchange exchange;

    /* Of the request in hand. */
    struct arena arena;
    cJSON *reply;
    struct api_job *job;
    enum api_verb verb;
    const cJSON *polled; /* the reply that said that the job had ended */
    int64_t began_ms, busy_ms;
    size_t traced; /* lines, of the call in hand */
};

static void take_next(struct api_client *self);

static const cJSON *variant_of(const struct api_client *self)
{
    return json_get(self->queue->child, "variant");
}

static bool is_op(const struct api_client *self, const char *op)
{
    return same_text(json_text(self->queue->child, "op", ""), op);
}

static bool has_call(const struct api_client *self, enum api_verb verb)
{
    return self->client->session->target->api.calls[verb].method;
}

static void trace(struct api_client *self, const char *line)
{
    cJSON_AddItemToArray(cJSON_GetObjectItemCaseSensitive(self->reply, "exchanges"),
                         cJSON_CreateString(line));
    self->traced++;
}

static void deliver(struct api_client *self)
{
    cJSON *reply = self->reply;
    size_t bytes = self->exchange.body.size;

    cJSON_AddBoolToObject(reply, "ok", !json_get(reply, "error"));
    if (is_op(self, "submit") && !has_call(self, API_POLL) && !json_get(reply, "error"))
        self->job->ending = reply;
    self->reply = NULL;
    cJSON_DeleteItemFromArray(self->queue, 0);
    arena_release(&self->arena);
    client_take_reply(self->client, reply, bytes);
    if (client_is_open(self->client))
        take_next(self);
}

static void refuse(struct api_client *self, const char *code, const char *message)
{
    cJSON *error = cJSON_AddObjectToObject(self->reply, "error");

    cJSON_AddStringToObject(error, "code", code);
    cJSON_AddStringToObject(error, "message", message);
}

/* The exchanges so far show the user what went wrong. */
static void fail(struct api_client *self, const char *fault)
{
    struct client *client = self->client;
    char *kept = arena_format(client->session->arena, "%s", fault);
    cJSON *reply = cJSON_CreateObject();

    service_redact(client->session->service, kept);
    cJSON_AddItemToObject(reply, "exchanges",
                          cJSON_DetachItemFromObjectCaseSensitive(self->reply, "exchanges"));
    cJSON_AddNumberToObject(reply, "beganWith", (double)self->exchange.status);
    client_take_reply(client, reply, 0);
    client_give_up(client, kept);
}

static struct api_call call_in_hand(struct api_client *self)
{
    const char *own = json_text(variant_of(self), "request", NULL);

    if (!own || !is_op(self, "call"))
        return self->client->session->target->api.calls[self->verb];
    return (struct api_call){arena_copy(&self->arena, own, strcspn(own, " ")),
                             strchr(own, '/') ? strchr(own, '/') : "/"};
}

static void trace_request(struct api_client *self, const struct api_call *call,
                          struct call_values values)
{
    struct arena *arena = &self->arena;
    struct session *session = self->client->session;

    variables_set(arena, &values.variables, "source", "(a pack)");
    variables_set(arena, &values.variables, "source.base64", "(a pack, in base64)");

    struct call_draft draft = call_fill(arena, session, call, values);
    struct http_request request = call_write(arena, &session->target->api, &draft, values.variant);
    const char *body = json_text(values.variant, "raw", value_text(arena, draft.body));
    struct strings names = {0};

    JSON_EACH (header, draft.headers)
        strings_add(arena, &names, header->string);
    trace(self, session->target->api.tool
                    ? arena_format(arena, "> tools/call %s %s", session->target->api.tool, body)
                    : arena_format(arena, "> %s %s (%s) %s", request.method, request.url,
                                   strings_join(arena, names, ", "), body));
}

static void begin(struct api_client *self, enum api_verb verb)
{
    AUTO_ARENA struct arena arena = {0};
    struct session *session = self->client->session;
    const struct api *api = &session->target->api;
    const cJSON *request = self->queue->child;
    bool is_aside = verb == API_BEFORE || (verb == API_AFTER && !is_op(self, "end"));
    struct call_values values = {api_job_variables(&arena, session, self->job, &self->account),
                                 json_get(request, "limits"), is_aside ? NULL : variant_of(self)};
    const char *fault = verb == API_SUBMIT && is_op(self, "submit")
                            ? api_job_add_source(&arena, session, request, &values.variables)
                            : NULL;

    self->verb = verb;
    self->traced = 0;
    if (verb == API_RESULT)
        values.variant = NULL;
    if (verb == API_BEFORE)
        values.variant = json_get(variant_of(self), "before");

    struct api_call call = call_in_hand(self);
    struct call_draft draft = call_fill(&arena, session, &call, values);
    if (fault || draft.unfilled) {
        fail(self, fault
                       ? fault
                       : arena_format(&arena, "a placeholder in %s has no value", draft.unfilled));
        return;
    }
    trace_request(self, &call, values);

    int64_t id = api->tool ? mcp_wrap(&arena, session, &self->account, &draft) : 0;
    struct http_request written = call_write(&arena, api, &draft, values.variant);
    mcp_send(session, &self->exchange, &written, id);
}

static void finish_job(struct api_client *self)
{
    if (self->job->has_session && has_call(self, API_AFTER) &&
        !json_flag(variant_of(self), "keep", false) && !json_get(variant_of(self), "within"))
        begin(self, API_AFTER);
    else
        deliver(self);
}

static cJSON *add_record(struct api_client *self)
{
    cJSON *record = cJSON_AddObjectToObject(self->reply, "record");

    cJSON_AddStringToObject(record, "jobId", self->job->name);
    cJSON_AddStringToObject(record, "tenant", self->account.name);
    cJSON_AddStringToObject(record, "serviceId",
                            template_text(&self->arena, self->job->given, "{id}"));
    return record;
}

static void take_ending(struct api_client *self, const cJSON *root)
{
    if (self->verb != API_RESULT && has_call(self, API_RESULT)) {
        self->polled = arena_own(&self->arena, cJSON_Duplicate(root, true));
        begin(self, API_RESULT);
        return;
    }

    cJSON *record = add_record(self);
    const char *slip =
        call_read_result(&self->arena, &self->client->session->target->api, root, self->polled,
                         record, cJSON_AddObjectToObject(self->reply, "output"));
    if (slip)
        fail(self, slip);
    else if (is_op(self, "status"))
        deliver(self);
    else
        finish_job(self);
}

static void take_poll(struct api_client *self, const cJSON *root)
{
    struct session *session = self->client->session;
    const cJSON *until = session->target->api.until;
    struct arena *arena = &self->arena;

    if (until ? pointer_holds(arena, root, until) : self->exchange.status == 200) {
        int64_t *quickest_ms = &session->service->quickest_ms;
        int64_t took_ms = clock_now_ms() - self->began_ms;

        if (is_op(self, "wait"))
            *quickest_ms = *quickest_ms ? smaller(*quickest_ms, took_ms) : took_ms;
        self->client->pending = NULL;
        take_ending(self, root);
        return;
    }

    const char *pointer = until ? until->child->string : NULL;
    const cJSON *state = pointer_first(arena, root, pointer);
    const char *miss =
        until && !state ? call_describe_miss(arena, "poll.until", pointer, root) : NULL;
    if (miss && !is_op(self, "wait")) {
        refuse(self, "not-found", miss);
        deliver(self);
    } else if (!is_op(self, "wait")) {
        cJSON_AddStringToObject(add_record(self), "status", "Running");
        deliver(self);
    } else if (miss && (!root->child || pointer_to_text(arena, root, " end "))) {
        fail(self, miss);
    } else {
        const char *pending =
            state ? arena_format(arena, "%s stayed %.60s, which poll.until does not list", pointer,
                                 value_text(arena, state))
                  : miss;

        if (pending && !(self->client->pending && same_text(self->client->pending, pending)))
            self->client->pending = service_quote(session, pending);
        loop_set_timer(
            self->timer.fd,
            larger(smaller((clock_now_ms() - self->began_ms) / POLL_SHARE, LONGEST_POLL_MS),
                   range_is_disposable(session->range) ? LEAST_POLL_MS : LEAST_LIVE_POLL_MS));
    }
}

static void take_success(struct api_client *self, const cJSON *root)
{
    struct session *session = self->client->session;
    bool gives_id =
        session->target->api.id && (self->verb == API_SUBMIT || self->verb == API_RETRY);
    const char *fault = is_op(self, "call")        ? NULL
                        : self->verb == API_BEFORE ? api_job_take_session(session, self->job, root)
                        : gives_id ? api_job_take_id(session, self->job, &self->exchange, root)
                                   : NULL;

    if (fault && self->verb != API_RETRY) {
        fail(self, fault);
    } else if (is_op(self, "call") || is_op(self, "begin") || self->verb > API_RESULT) {
        deliver(self);
    } else if (self->verb == API_BEFORE) {
        begin(self, API_SUBMIT);
    } else if (self->verb == API_POLL) {
        take_poll(self, root);
    } else if (self->verb == API_SUBMIT && has_call(self, API_POLL)) {
        add_record(self);
        deliver(self);
    } else {
        take_ending(self, root);
    }
}

/* Returns whether the call will be made again. */
static bool wait_as_asked(struct api_client *self)
{
    int64_t asked_ms = self->exchange.retry_after_ms;
    int64_t pause_ms = asked_ms ? asked_ms : smaller(larger(self->busy_ms / 2, 50), 1000);

    if (self->busy_ms + pause_ms >
        (asked_ms || self->exchange.status != 503 ? MOST_ASKED_WAIT_MS : MOST_UNASKED_WAIT_MS))
        return false;
    self->busy_ms += pause_ms;
    self->client->waited_ms += pause_ms;
    return loop_set_timer(self->timer.fd, pause_ms) == 0;
}

static void take_refusal(struct api_client *self, const char *code, const char *said)
{
    struct arena *arena = &self->arena;
    struct session *session = self->client->session;
    const char *location = http_header(arena, &self->exchange, "Location");

    if (same_text(code, "redirected"))
        said = arena_format(arena, "it points to %s, and no redirect is followed",
                            location ? location : "");
    refuse(self, code,
           session->target->api.url ? arena_format(arena, "HTTP %ld: %s", self->exchange.status,
                                                   service_quote(session, said))
                                    : service_quote(session, said));
    if (is_op(self, "submit"))
        finish_job(self);
    else
        deliver(self);
}

static void on_finished(struct exchange *exchange)
{
    AUTO_ARENA struct arena arena = {0};
    struct api_client *self = exchange->owner;
    struct session *session = self->client->session;
    const struct api *api = &session->target->api;
    const cJSON *root = call_parse(&arena, exchange);
    const char *code = call_refusal(&arena, api, exchange, root);
    bool is_aside = self->verb == API_AFTER && !is_op(self, "end");

    if (self->verb == API_AFTER && !code)
        self->job->has_session = false;
    if (code && same_text(code, "busy") && wait_as_asked(self))
        return;
    if (is_aside) {
        deliver(self);
        return;
    }
    if (exchange->fault[0]) {
        fail(self, arena_format(&arena, "the service gave no reply to %s: %s%s",
                                api_verbs[self->verb], exchange->fault,
                                *service_epitaph(session) || session->probe_started || !api->url ||
                                        !starts_with(api->url, "http:") || exchange->unreachable ||
                                        exchange->status
                                    ? service_epitaph(session)
                                    : ". If it speaks TLS, start its \"url\" with https"));
        return;
    }
    if (self->verb == API_BEFORE && !code) /* so that what it keeps is masked */
        api_job_take_session(session, self->job, root);
    trace(self,
          arena_format(&arena, "< %ld %s", exchange->status,
                       service_excerpt(&arena, session->service, buffer_text(&exchange->body))));
    pointer_set(&arena, self->reply, "/http",
                call_describe_reply(api, exchange, variant_of(self) != NULL));
    if (api->tool && !code && !json_get(mcp_response(root), "result"))
        code = "bad-request";
    if (code)
        take_refusal(self, code, buffer_text(&exchange->body));
    else
        take_success(self, api->tool ? json_get(mcp_response(root), "result") : root);
}

static void on_timer(struct watcher *watcher)
{
    struct api_client *self = watcher->owner;
    cJSON *lines = cJSON_GetObjectItemCaseSensitive(self->reply, "exchanges");

    /* A call that is made again takes the place of the one before. */
    for (size_t i = 0; i < self->traced; i++)
        cJSON_DeleteItemFromArray(lines, cJSON_GetArraySize(lines) - 1);
    loop_set_timer(watcher->fd, -1);
    begin(self, self->verb);
}

static enum api_verb first_verb(const struct api_client *self)
{
    static const struct {
        const char *op;
        enum api_verb verb;
    } ops[] = {{"submit", API_SUBMIT}, {"call", API_SUBMIT},   {"wait", API_POLL},
               {"status", API_POLL},   {"cancel", API_CANCEL}, {"retry", API_RETRY},
               {"end", API_AFTER},     {"begin", API_BEFORE},  {"result", API_RESULT}};

    if (is_op(self, "submit") && has_call(self, API_BEFORE) && !self->job->has_session)
        return API_BEFORE;
    for (size_t i = 0; i < COUNT_OF(ops); i++)
        if (is_op(self, ops[i].op) && has_call(self, ops[i].verb))
            return ops[i].verb;
    return API_VERBS;
}

/* After a refused submit, the id that "wait" would ask about is nobody's. */
static bool is_orphan(const struct api_client *self)
{
    return is_op(self, "wait") && self->client->replies->child &&
           json_get(self->client->replies->child->prev, "error") && self->job->account.name &&
           same_text(template_text(self->client->session->arena, self->job->given, "{id}"),
                     self->job->name);
}

static void take_next(struct api_client *self)
{
    struct session *session = self->client->session;
    const cJSON *request = self->queue->child;

    if (!request || self->reply)
        return;
    self->reply = cJSON_CreateObject();
    self->polled = NULL;
    self->began_ms = clock_now_ms();
    self->busy_ms = 0;
    self->job = api_job_named(session, json_text(request, "jobId", ""));
    cJSON_AddNumberToObject(self->reply, "id", (double)json_integer(request, "id", 0));
    cJSON_AddArrayToObject(self->reply, "exchanges");
    if (is_op(self, "submit") && !self->job->account.name)
        self->job->account = self->account;
    if (is_op(self, "submit") && json_get(variant_of(self), "within")) {
        self->job->given = api_job_named(session, json_text(variant_of(self), "within", ""))->given;
        begin(self, API_SUBMIT);
    } else if (is_op(self, "wait") && first_verb(self) == API_POLL && !is_orphan(self)) {
        /* No job is likely to end much sooner than the quickest so far. */
        self->verb = API_POLL;
        self->traced = 0;
        loop_set_timer(self->timer.fd,
                       smaller(session->service->quickest_ms * 3 / 4, LONGEST_POLL_MS));
    } else if (first_verb(self) != API_VERBS && !is_orphan(self)) {
        begin(self, first_verb(self));
    } else {
        JSON_EACH (part, is_op(self, "wait") ? self->job->ending : NULL)
            if (same_text(part->string, "record") || same_text(part->string, "output"))
                cJSON_AddItemToObject(self->reply, part->string, cJSON_Duplicate(part, true));
        if (!is_op(self, "hello") && !json_get(self->reply, "record"))
            refuse(self, "undescribed", "the target's file describes no such call");
        deliver(self);
    }
}

static void send_request(struct client *client, cJSON *request)
{
    struct api_client *self = client->api;
    struct arena *arena = client->session->arena;
    const char *token = json_text(request, "token", NULL);
    struct problem problem;

    if (same_text(json_text(request, "op", ""), "hello"))
        self->account =
            (struct account){arena_format(arena, "%s", json_text(request, "tenant", "")),
                             token ? arena_format(arena, "%s", token) : NULL};
    cJSON_AddItemToArray(self->queue, request);
    if (client->session->target->api.tool &&
        mcp_greet(client->session, &self->account, &problem) < 0)
        client_give_up(client, arena_format(arena, "%s", problem.text));
    else
        take_next(self);
}

static int open_client(struct client *client, struct problem *problem)
{
    struct session *session = client->session;
    struct api_client *self = arena_take(session->arena, sizeof *self);

    int result = service_start(session, problem);
    if (result < 0)
        return result;
    *self =
        (struct api_client){client, .account.name = "", .queue = cJSON_CreateArray(),
                            .timer = {timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC), on_timer, self},
                            .exchange = {on_finished, self}};
    client_begin(session, client, &transport_api);
    client->api = self;
    result = loop_watch(&session->range->loop, &self->timer, EPOLLIN);
    return result < 0 ? problem_system(problem, result, "cannot make a timer") : 0;
}

static void close_client(struct client *client)
{
    struct api_client *self = client->api;

    mcp_forget(client->session, &self->exchange);
    http_release(&self->exchange);
    loop_close_watcher(&client->session->range->loop, &self->timer);
    json_release(&self->queue);
    json_release(&self->reply);
    arena_release(&self->arena);
}

const struct transport transport_api = {open_client, send_request, close_client};
