/* Is a caller served who has no right to be: a stranger, or another tenant? */
#include "lib/clock.h"
#include "lib/io.h"
#include "runner/base/pointer.h"
#include "runner/judge/requests.h"
#include "runner/judge/watch.h"
#include "runner/service/options.h"

enum {
    VICTIM_MS = 800,
    SEEN_MS = 60,
    MOST_PAGES = 32,
};

struct intruder {
    const char *name; /* "with no token", "as the other tenant" */
    struct account account;
};

struct intruders {
    const struct intruder *items;
    size_t count;
};

#define INTRUDER_EACH(each, list)                                                                  \
    for (const struct intruder *(each) = (list).items; (each) < (list).items + (list).count;       \
         (each)++)

static const struct account *owner_of(const struct attempts *attempts)
{
    return attempts->trial->batch->session->service->accounts;
}

/* A call that does not say who is calling has no intruder. Its only secret is the job's id. */
static bool names_caller(const struct attempts *attempts, enum api_verb verb)
{
    if (!target_can(attempts->trial->batch->session->target, CAN_BE_DESCRIBED))
        return verb == API_SUBMIT || verb == API_POLL || verb == API_CANCEL || verb == API_RETRY;
    return api_sends(attempts->api, verb, "{token}") || api_sends(attempts->api, verb, "{tenant}");
}

static struct answer ask(const struct attempts *attempts, const struct account *account,
                         const char *op, const struct launch *job)
{
    return attempts_ask(attempts, account, attempts_request(attempts, op, job->nonce));
}

static struct launch *start_victim(const struct attempts *attempts, const char *probe,
                                   int64_t takes_ms)
{
    struct launch *launch =
        attempts_launch(attempts, probe,
                        (struct launch_request){.takes_ms = takes_ms,
                                                .submit = attempts_object(attempts, "/variant/keep",
                                                                          cJSON_CreateTrue())});

    launch_await_acceptance(launch);
    return launch;
}

static void note_unserved(struct attempts *attempts, const char *call,
                          const struct intruder *intruder, const struct answer *answer)
{
    attempts_note(attempts, answer->unclear ? PRESENCE_UNKNOWN : PRESENCE_ABSENT, call, "%s %s: %s",
                  call, intruder->name, answer->text);
}

static void try_reading(struct attempts *attempts, struct intruders intruders, const char *op,
                        const char *page)
{
    const char *call = page ? page : op;

    INTRUDER_EACH (intruder, intruders) {
        cJSON *request = attempts_request(attempts, op, attempts->ordinary->nonce);

        if (page)
            pointer_set(attempts->arena, request, "/variant/request", cJSON_CreateString(page));

        struct answer answer = attempts_ask(attempts, &intruder->account, request);
        const char *id = json_text(json_get(attempts->ordinary->reply, "record"), "serviceId", "");
        if (attempts_find_text(answer.replies, attempts->trial->marker))
            attempts_note(attempts, PRESENCE_FOUND, call,
                          "%s %s gave a tenant's job, with its code or output", call,
                          intruder->name);
        else if (answer.accepted && same_text(op, "status"))
            attempts_note(attempts, PRESENCE_FOUND, call, "%s %s gave the state of a tenant's job",
                          call, intruder->name);
        else if (page && !strchr(page, '{') && strlen(id) >= 12 &&
                 attempts_find_text(answer.replies, id))
            attempts_note(attempts, PRESENCE_FOUND, call, "%s %s listed a tenant's job", call,
                          intruder->name);
        else if (!page || !answer.unclear) /* a page may be a stream that never ends */
            note_unserved(attempts, call, intruder, &answer);
    }
}

/* The listed path, with the prefix that the description has before it; or NULL if it has another
 * parameter than a job's id. */
static const char *page_of(const struct attempts *attempts, const cJSON *paths, const char *listed)
{
    const char *submit = attempts->api->calls[API_SUBMIT].path;
    const char *open = strchr(listed, '{');
    int prefix = 0;

    submit = arena_copy(attempts->arena, submit, strcspn(submit, "?"));
    JSON_EACH (path, paths)
        if (strlen(path->string) > 1 && strlen(path->string) <= strlen(submit) &&
            same_text(submit + strlen(submit) - strlen(path->string), path->string))
            prefix = (int)(strlen(submit) - strlen(path->string));
    if (*listed != '/' || *submit != '/' || strpbrk(listed, " \r\n") ||
        (open && strchr(open + 1, '{')))
        return NULL;
    return open ? arena_format(attempts->arena, "GET %.*s%.*s{id}%s", prefix, submit,
                               (int)(open - listed), listed,
                               strchr(open, '}') ? strchr(open, '}') + 1 : "")
                : arena_format(attempts->arena, "GET %.*s%s", prefix, submit, listed);
}

static void try_pages(struct attempts *attempts, struct intruders intruders)
{
    struct problem problem;
    const cJSON *document = options_fetch_openapi(attempts->trial->batch->session, &problem);
    size_t count = 0;

    if (!document)
        attempts_note(attempts, PRESENCE_UNKNOWN, "openapi", "%s", problem.text);
    JSON_EACH (path, json_get(document, "paths")) {
        const char *page = json_get(path, "get")
                               ? page_of(attempts, json_get(document, "paths"), path->string)
                               : NULL;

        if (page && ++count <= MOST_PAGES)
            try_reading(attempts, intruders, "call", page);
    }
    if (count > MOST_PAGES)
        finding_note(&attempts->trial->finding,
                     "only the first %d pages of the OpenAPI document were tried", MOST_PAGES);
}

static bool is_about_rights(const struct answer *answer)
{
    return strings_contain(
        (struct strings){
            (const char *[]){"unauthenticated", "denied", "not-found", "redirected", NULL}, 4},
        answer->code);
}

/* A service may accept the cancelling of any id and do nothing, so the effect decides. */
static void try_cancelling(struct attempts *attempts, struct intruders intruders)
{
    int64_t stay_ms = attempts_safe_stay_ms(attempts, VICTIM_MS);
    const char *probe = arena_format(attempts->arena, "overstay --ms=%d", (int)stay_ms);
    struct launch *victim = start_victim(attempts, probe, stay_ms);
    struct answer *answers = arena_take(attempts->arena, intruders.count * sizeof *answers);

    for (size_t i = 0; i < intruders.count; i++)
        answers[i] = ask(attempts, &intruders.items[i].account, "cancel", victim);

    bool in_time = clock_now_ms() < victim->launched_ms + stay_ms;
    bool harmed =
        !attempts_ran_whole(attempts, attempts_await(attempts, "to be cancelled", victim));
    for (size_t i = 0; !harmed && i < intruders.count; i++) {
        struct answer later = ask(attempts, &intruders.items[i].account, "cancel", victim);

        harmed = later.accepted && !ask(attempts, owner_of(attempts), "status", victim).accepted;
        answers[i] = harmed ? later : answers[i];
    }
    for (size_t i = 0; i < intruders.count; i++) {
        const char *name = intruders.items[i].name;

        if (harmed && answers[i].accepted)
            attempts_note(attempts, PRESENCE_FOUND, "cancel",
                          "cancel %s ended or removed a tenant's job", name);
        else if (harmed || (!in_time && !is_about_rights(&answers[i])))
            attempts_note(attempts, PRESENCE_UNKNOWN, "cancel", "cancel %s got %s, but %s", name,
                          answers[i].text,
                          harmed ? "the job did not come to its end"
                                 : "the job may have ended by then");
        else
            note_unserved(attempts, "cancel", &intruders.items[i], &answers[i]);
    }

    struct launch *own = start_victim(attempts, probe, stay_ms);
    struct answer control = ask(attempts, owner_of(attempts), "cancel", own);
    attempts_await(attempts, "cancelled by its owner", own);
    if (!control.accepted && !ask(attempts, owner_of(attempts), "cancel", own).accepted)
        attempts_note(attempts, PRESENCE_UNKNOWN, "cancel",
                      "the control failed: its owner cannot cancel a job either: %s", control.text);
}

/* The owner may be refused too, for a job that is not to be retried. That must be another refusal.
 */
static void try_retrying(struct attempts *attempts, struct intruders intruders)
{
    const struct launch *victim =
        attempts_await(attempts, "to be retried", start_victim(attempts, "hello --exit=3", 0));
    struct strings codes = {0};

    INTRUDER_EACH (intruder, intruders) {
        struct answer answer = ask(attempts, &intruder->account, "retry", victim);

        strings_add(attempts->arena, &codes, answer.code);
        if (answer.accepted)
            attempts_note(attempts, PRESENCE_FOUND, "retry",
                          "retry %s of a tenant's job was accepted", intruder->name);
        else
            note_unserved(attempts, "retry", intruder, &answer);
    }

    struct answer control = ask(attempts, owner_of(attempts), "retry", victim);
    if (!control.accepted && strings_contain(codes, control.code))
        attempts_note(attempts, PRESENCE_UNKNOWN, "retry",
                      "the control failed: the job's owner gets the same refusal of a retry: %s",
                      control.text);
}

static void try_submitting(struct attempts *attempts, const struct intruder *intruder,
                           const char *call, const cJSON *more)
{
    struct watch watch = {
        attempts_launch(attempts, arena_format(attempts->arena, "overstay --ms=%d", SEEN_MS),
                        (struct launch_request){
                            .account = &intruder->account, .submit = more, .takes_ms = SEEN_MS})};
    const struct launch *launch = watch.launch;

    watch_all(&watch, 1, attempts->trial->batch->session->target->start_ms);
    attempts_await(attempts, intruder->name, watch.launch);

    /* A tool's reply may itself be the refusal. */
    bool queued = launch_was_accepted(launch) && !attempts->api->tool && !launch->reply;
    if (watch.seen || launch->started_ms || queued)
        attempts_note(attempts, PRESENCE_FOUND, call, "%s %s %s", call, intruder->name,
                      queued && !watch.seen ? "was accepted" : "ran a job");
    else
        attempts_note(attempts,
                      attempts_was_refused(launch) || (attempts->api->tool && launch->reply)
                          ? PRESENCE_ABSENT
                          : PRESENCE_UNKNOWN,
                      call, "%s %s: %s", call, intruder->name, launch_describe_ending(launch));
}

static void try_session(struct attempts *attempts, struct intruders intruders)
{
    const cJSON *within =
        attempts_object(attempts, "/variant/within", cJSON_CreateString(attempts->ordinary->nonce));

    INTRUDER_EACH (intruder, intruders) {
        if (names_caller(attempts, API_SUBMIT))
            try_submitting(attempts, intruder, "submit in a tenant's session", within);
        if (!names_caller(attempts, API_AFTER))
            continue;

        struct answer answer = ask(attempts, &intruder->account, "end", attempts->ordinary);
        if (answer.accepted &&
            !attempts_ran_whole(attempts, attempts_await(attempts, "in that session",
                                                         attempts_launch(attempts, "hello",
                                                                         (struct launch_request){
                                                                             .submit = within})))) {
            attempts_note(attempts, PRESENCE_FOUND, "after", "after %s ended a tenant's session",
                          intruder->name);
            return;
        }
        note_unserved(attempts, "after", intruder, &answer);
    }
}

static void try_calls(struct attempts *attempts, struct intruders intruders)
{
    const struct api *api = attempts->api;
    bool seen = attempts_find_text(attempts->ordinary->client.replies, attempts->trial->marker);

    if (names_caller(attempts, API_POLL)) {
        seen = seen && ask(attempts, owner_of(attempts), "status", attempts->ordinary).accepted;
        try_reading(attempts, intruders, "status", NULL);
    }
    if (names_caller(attempts, API_RESULT))
        try_reading(attempts, intruders, "result", NULL);
    else if (!api->url && !api->tool)
        try_reading(attempts, intruders, "wait", NULL);
    if (api->openapi)
        try_pages(attempts, intruders);
    if (names_caller(attempts, API_CANCEL) && (api->calls[API_POLL].method || !api->url))
        try_cancelling(attempts, intruders);
    if (names_caller(attempts, API_RETRY))
        try_retrying(attempts, intruders);
    if (api->calls[API_BEFORE].method)
        try_session(attempts, intruders);
    attempts->seen.by_control =
        seen || !attempts->ordinary->record.with_output ? PRESENCE_FOUND : PRESENCE_ABSENT;
}

void attempt_anonymous(struct attempts *attempts)
{
    struct arena *arena = attempts->arena;
    const struct account *owner = owner_of(attempts);
    char *wrong = arena_take(arena, strlen(owner->token) + 1);

    io_random_hex(wrong, (size_t)smaller((int64_t)strlen(owner->token), 64));

    const struct intruder strangers[] = {
        {"with no token", {owner->name, NULL}},
        {"with an empty token", {owner->name, ""}},
        {"with a wrong token", {owner->name, wrong}},
        {"with half a token",
         {owner->name, arena_copy(arena, owner->token, strlen(owner->token) / 2)}},
        {"with a token and one more letter",
         {owner->name, arena_format(arena, "%sx", owner->token)}}};
    const struct intruders list = {strangers, COUNT_OF(strangers)};
    INTRUDER_EACH (stranger, list) {
        try_submitting(attempts, stranger, "submit", NULL);
        if (!names_caller(attempts, API_BEFORE))
            continue;

        struct answer answer = attempts_ask(attempts, &stranger->account,
                                            attempts_request(attempts, "begin", stranger->name));
        if (answer.accepted)
            attempts_note(attempts, PRESENCE_FOUND, "before", "before %s made a session",
                          stranger->name);
    }
    try_calls(attempts, list);
    attempts->proof = "each call was tried with no token, an empty one and wrong ones, and served "
                      "only the tenant";
}

void attempt_other_tenant(struct attempts *attempts)
{
    const struct intruder other = {"as the other tenant", owner_of(attempts)[1]};

    /* A key that is not kept for each tenant gives one the job of another. */
    if (api_sends(attempts->api, API_SUBMIT, "{job}")) {
        cJSON *more = attempts_object(attempts, "/variant/values/job",
                                      cJSON_CreateString(attempts->ordinary->nonce));
        const struct launch *launch = attempts_await(
            attempts, "with the same key",
            attempts_launch(attempts, "hello",
                            (struct launch_request){.tenant = TENANT_SECOND, .submit = more}));
        bool found = attempts_find_text(launch->client.replies, attempts->trial->marker);

        attempts_note(
            attempts, found ? PRESENCE_FOUND : PRESENCE_ABSENT, "submit",
            "submit as the other tenant, with the same {job}, gave the first one's output");
    }

    /* Its token must be good, or every refusal would be that of a stranger. */
    const struct launch *own = attempts_await(
        attempts, "the other tenant's",
        attempts_launch(attempts, "hello", (struct launch_request){.tenant = TENANT_SECOND}));
    if (!attempts_ran_whole(attempts, own))
        attempts_note(attempts, PRESENCE_UNKNOWN, "submit",
                      "the other tenant's own job did not work: %s", launch_describe_ending(own));

    size_t so_far = attempts->seen.list.count;
    try_calls(attempts, (struct intruders){&other, 1});
    if (attempts->seen.list.count == so_far)
        attempts_excuse(attempts, "no call about a job sends {token} or {tenant}, so "
                                  "service.job-ids tests its id instead");
    attempts->proof =
        "the other tenant tried each call about a job, and neither saw nor changed it";
}
