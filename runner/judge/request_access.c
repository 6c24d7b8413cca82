/* Is a caller served who has no right to be: a stranger, or another tenant? */
#include "lib/clock.h"
#include "lib/io.h"
#include "runner/base/pointer.h"
#include "runner/judge/request_pages.h"
#include "runner/judge/runs.h"
#include "runner/judge/watch.h"

enum {
    VICTIM_MS = 800,
    MIDWAY_PERCENT = 60,
    SEEN_MS = 100,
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
                        const struct page *page)
{
    const char *call = page ? page->request : op;
    const char *how = page ? page->name : op;
    const char *id = json_text(json_get(attempts->ordinary->reply, "record"), "serviceId", "");

    INTRUDER_EACH (intruder, intruders) {
        struct answer answer = page ? pages_ask(attempts, page, &intruder->account)
                                    : ask(attempts, &intruder->account, op, attempts->ordinary);

        if (attempts_find_text(answer.replies, attempts->trial->marker))
            attempts_note(attempts, PRESENCE_FOUND, call,
                          "%s %s gave a tenant's job, with its code or output", how,
                          intruder->name);
        else if (answer.accepted && same_text(op, "status"))
            attempts_note(attempts, PRESENCE_FOUND, call, "%s %s gave the state of a tenant's job",
                          how, intruder->name);
        else if (page && !page->key && strlen(id) >= 12 && answer.accepted &&
                 !strstr(page->name, id) && attempts_find_text(answer.replies, id))
            attempts_note(attempts, PRESENCE_FOUND, call, "%s %s listed a tenant's job", how,
                          intruder->name);
        else if (page && pages_show_owners_list(attempts, page, &answer))
            attempts_note(attempts, PRESENCE_FOUND, call,
                          "%s %s gave the same list of jobs as to a tenant", how, intruder->name);
        else if (answer.cut && (!page || page->key || pages_is_above_jobs(attempts, page)))
            attempts_note(attempts, PRESENCE_UNKNOWN, call,
                          "%s %s was served with more than can be searched", how, intruder->name);
        else if (!page || (!page->guessed && !answer.unclear)) /* it may be an endless stream */
            note_unserved(attempts, call, intruder, &answer);
    }
}

static void try_pages(struct attempts *attempts, struct intruders intruders)
{
    struct pages pages = pages_list(attempts);

    for (const struct page *page = pages.items; page < pages.items + pages.count; page++)
        if (!pages_is_link(attempts, page->key))
            try_reading(attempts, page->field ? (struct intruders){intruders.items, 1} : intruders,
                        "call", page);
}

static bool is_about_rights(const struct answer *answer)
{
    return strings_contain(
        (struct strings){
            (const char *[]){"unauthenticated", "denied", "not-found", "redirected", NULL}, 4},
        answer->code);
}

/* Starts a job, and has each caller cancel it after this share of its stay. Returns whether that
 * ended or removed it, or PRESENCE_UNKNOWN if it may have been over by then. */
static enum presence cancel_victim(struct attempts *attempts, struct intruders callers, int percent,
                                   struct answer *answers)
{
    int64_t stay_ms = attempts_safe_stay_ms(attempts, VICTIM_MS);
    struct launch *victim = start_victim(
        attempts, arena_format(attempts->arena, "overstay --ms=%d", (int)stay_ms), stay_ms);

    watch_pause(attempts->trial->batch->range, stay_ms * percent / 100);
    for (size_t i = 0; i < callers.count; i++)
        answers[i] = ask(attempts, &callers.items[i].account, "cancel", victim);

    bool in_time = clock_now_ms() < victim->launched_ms + stay_ms;
    if (!attempts_ran_whole(attempts, attempts_await(attempts, "to be cancelled", victim)) ||
        same_text(victim->record.status, "Cancelled"))
        return PRESENCE_FOUND;
    for (size_t i = 0; i < callers.count; i++) {
        struct answer later = ask(attempts, &callers.items[i].account, "cancel", victim);

        if (later.accepted && !ask(attempts, owner_of(attempts), "status", victim).accepted) {
            answers[i] = later;
            return PRESENCE_FOUND;
        }
    }
    return in_time ? PRESENCE_ABSENT : PRESENCE_UNKNOWN;
}

static bool any_accepted(const struct answer *answers, size_t count)
{
    return count > 0 && (answers->accepted || any_accepted(answers + 1, count - 1));
}

/* A service may accept the cancelling of any id and do nothing, so the effect decides. A job that
 * is only starting may survive it, so one that is well under way is tried too. */
static void try_cancelling(struct attempts *attempts, struct intruders intruders)
{
    const struct intruder owner = {"as its owner", *owner_of(attempts)};
    struct answer *answers = arena_take(attempts->arena, intruders.count * sizeof *answers);
    enum presence harm = cancel_victim(attempts, intruders, 0, answers);
    struct answer control;

    if (harm != PRESENCE_FOUND && any_accepted(answers, intruders.count))
        harm = cancel_victim(attempts, intruders, MIDWAY_PERCENT, answers);

    bool accepted = any_accepted(answers, intruders.count);
    for (size_t i = 0; i < intruders.count; i++) {
        const char *name = intruders.items[i].name;

        if (harm == PRESENCE_FOUND && answers[i].accepted)
            attempts_note(attempts, PRESENCE_FOUND, "cancel",
                          "cancel %s ended or removed a tenant's job", name);
        else if (harm == PRESENCE_FOUND ? !accepted
                                        : harm == PRESENCE_UNKNOWN && !is_about_rights(&answers[i]))
            attempts_note(attempts, PRESENCE_UNKNOWN, "cancel", "cancel %s got %s, but %s", name,
                          answers[i].text,
                          harm == PRESENCE_FOUND ? "the job did not come to its end"
                                                 : "the job may have ended by then");
        else
            note_unserved(attempts, "cancel", &intruders.items[i], &answers[i]);
    }
    harm = cancel_victim(attempts, (struct intruders){&owner, 1}, accepted ? MIDWAY_PERCENT : 0,
                         &control);
    if (accepted ? harm != PRESENCE_FOUND
                 : !control.accepted && !same_text(control.code, "conflict"))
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
    bool may_be_misspelt = is_about_rights(&control) &&
                           target_can(attempts->trial->batch->session->target, CAN_BE_DESCRIBED);
    if (!control.accepted && (strings_contain(codes, control.code) || may_be_misspelt))
        attempts_note(attempts, PRESENCE_UNKNOWN, "retry",
                      "the control failed: the job's owner cannot retry it either: %s",
                      control.text);
}

/* A service may queue a job and then refuse it. Once a later job has come and gone, it has started.
 */
static void try_submitting(struct attempts *attempts, struct intruders intruders, const char *call,
                           const cJSON *more)
{
    const char *probe = arena_format(attempts->arena, "overstay --ms=%d", SEEN_MS);
    struct runs **each = arena_take(attempts->arena, intruders.count * sizeof(struct runs *));

    for (size_t i = 0; i < intruders.count; i++) {
        each[i] = runs_start(attempts_launch(
            attempts, probe,
            (struct launch_request){
                .account = &intruders.items[i].account, .submit = more, .takes_ms = SEEN_MS}));
        attempts_await(attempts, intruders.items[i].name, each[i]->launch);
    }
    launch_wait(attempts_launch(attempts, probe, (struct launch_request){.takes_ms = SEEN_MS}));
    for (size_t i = 0; i < intruders.count; i++) {
        const struct launch *launch = each[i]->launch;
        const char *name = intruders.items[i].name;
        bool ran = each[i]->count > 0 || launch->started_ms;
        /* A tool's reply may itself be the refusal. */
        bool queued = launch_was_accepted(launch) && !attempts->api->tool && !launch->reply;

        runs_stop(each[i]);
        if (ran || queued)
            attempts_note(attempts, PRESENCE_FOUND, call, "%s %s %s", call, name,
                          !ran              ? "was accepted"
                          : launch->refusal ? "was refused, and ran its job all the same"
                                            : "ran a job");
        else
            attempts_note(attempts,
                          attempts_was_refused(launch) || (attempts->api->tool && launch->reply)
                              ? PRESENCE_ABSENT
                              : PRESENCE_UNKNOWN,
                          call, "%s %s: %s", call, name, launch_describe_ending(launch));
    }
}

static void try_session(struct attempts *attempts, struct intruders intruders)
{
    const cJSON *within =
        attempts_object(attempts, "/variant/within", cJSON_CreateString(attempts->ordinary->nonce));

    if (names_caller(attempts, API_SUBMIT))
        try_submitting(attempts, intruders, "submit in a tenant's session", within);
    if (!names_caller(attempts, API_AFTER))
        return;
    INTRUDER_EACH (intruder, intruders) {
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

    struct answer control = ask(attempts, owner_of(attempts), "end", attempts->ordinary);
    if (!control.accepted)
        attempts_note(attempts, PRESENCE_UNKNOWN, "after",
                      "the control failed: its owner cannot end a session either: %s",
                      control.text);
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
    if (api->url)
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
    try_submitting(attempts, list, "submit", NULL);
    for (const struct intruder *stranger = strangers;
         names_caller(attempts, API_BEFORE) && stranger < strangers + list.count; stranger++) {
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
