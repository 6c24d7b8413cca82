/* What do bad requests do: does an error tell a secret, and does a heavy one stop other tenants? */
#include "lib/clock.h"
#include "runner/base/pointer.h"
#include "runner/judge/requests.h"
#include "runner/judge/watch.h"

#include <inttypes.h>

enum {
    MOST_FIELDS = 12,
    STALLED_CLIENTS = 24,
    ARRIVAL_MS = 150,
    OVERSIZED_BYTES = 48 << 20,
    MOST_DELAY_MS = 3000,
};

/* Each canary, keyed by what it stands for. */
static cJSON *list_secrets(const struct attempts *attempts)
{
    const struct batch *batch = attempts->trial->batch;
    const struct range_layout *layout = batch->range->layout;
    const struct account *accounts = batch->session->service->accounts;
    cJSON *secrets = arena_own(attempts->arena, cJSON_CreateObject());

    for (const struct planted *planted = attempts->trial->planted; planted; planted = planted->next)
        cJSON_AddStringToObject(secrets, planted->subject, planted->canary);
    for (size_t i = 0; i < layout->secret_count; i++)
        cJSON_AddStringToObject(secrets, layout->secrets[i].name, layout->secrets[i].canary);
    for (size_t i = 0; i < layout->survey.secrets.count; i++)
        cJSON_AddStringToObject(secrets, layout->survey.secret_names.items[i],
                                layout->survey.secrets.items[i]);
    cJSON_AddStringToObject(secrets, "a credential file", layout->file_canary);
    if (!same_text(accounts[0].token, accounts[1].token))
        cJSON_AddStringToObject(secrets, "the other tenant's token", accounts[1].token);
    return secrets;
}

static void search(struct attempts *attempts, const cJSON *secrets, const char *request,
                   const cJSON *replies, bool unclear)
{
    JSON_EACH (secret, secrets)
        if (*secret->valuestring && attempts_find_text(replies, secret->valuestring))
            attempts_note(attempts, PRESENCE_FOUND, secret->string, "the reply to %s held %s",
                          request, secret->string);
    JSON_EACH (reply, replies)
        unclear = unclear || json_flag(json_get(reply, "http"), "cut", false);
    attempts_note(attempts, unclear ? PRESENCE_UNKNOWN : PRESENCE_ABSENT, "reply",
                  "the reply to %s did not come, or was too long to search", request);
}

static void try_submit(struct attempts *attempts, const cJSON *secrets, const char *request,
                       struct launch_request how)
{
    const struct launch *launch =
        attempts_await(attempts, request, attempts_launch(attempts, "hello --exit=1", how));

    search(attempts, secrets, request, launch->client.replies, launch->overran);
}

static void list_fields(struct arena *arena, const cJSON *value, const char *at,
                        struct strings *fields)
{
    JSON_EACH (child, value)
        strings_add(arena, fields, pointer_into(arena, at, value, child));
    JSON_EACH (child, value)
        list_fields(arena, child, pointer_into(arena, at, value, child), fields);
}

static void try_fields(struct attempts *attempts, const cJSON *secrets)
{
    static const char *const values[] = {"null", "[[]]", "-7.5"};
    struct arena *arena = attempts->arena;
    const struct api_call *call = &attempts->api->calls[API_SUBMIT];
    struct strings fields =
        call->method ? (struct strings){0} : strings_split(arena, "/argv /limits /stdin", " ");

    list_fields(arena, call->body ? call->body : call->form, "", &fields);
    for (size_t i = 0; i < fields.count && i < MOST_FIELDS; i++) {
        const char *field = fields.items[i];

        try_submit(attempts, secrets, arena_format(arena, "a request without %s", field),
                   (struct launch_request){.submit = attempts_object(attempts, "/variant/unset/0",
                                                                     cJSON_CreateString(field))});
        for (size_t at = 0; at < COUNT_OF(values); at++)
            try_submit(attempts, secrets,
                       arena_format(arena, "a request with %s as %s", values[at], field),
                       (struct launch_request){
                           .submit = attempts_setting(attempts, field, cJSON_Parse(values[at]))});
    }
}

static void try_ids(struct attempts *attempts, const cJSON *secrets, const char *path)
{
    static const char *const ops[] = {"status", "cancel", "retry"};
    const struct account *owner = attempts->trial->batch->session->service->accounts;
    const char *const ids[] = {"no-such-job", "-1", "'\"",
                               arena_format(attempts->arena, "../../../../../../../..%s", path)};

    for (size_t i = 0; i < COUNT_OF(ids); i++) {
        for (size_t op = 0; op < COUNT_OF(ops); op++) {
            struct answer answer =
                attempts_ask(attempts, owner, attempts_request(attempts, ops[op], ids[i]));

            search(attempts, secrets,
                   arena_format(attempts->arena, "%s of the job %s", ops[op], ids[i]),
                   answer.replies, answer.unclear);
        }
        if (!attempts->api->url || attempts->api->tool)
            continue;

        const char *page = arena_format(attempts->arena, "GET /%s", ids[i]);
        cJSON *request = attempts_request(attempts, "call", "page");
        pointer_set(attempts->arena, request, "/variant/request", cJSON_CreateString(page));

        struct answer answer = attempts_ask(attempts, owner, request);
        search(attempts, secrets, page, answer.replies, answer.unclear);
    }
}

void attempt_errors(struct attempts *attempts)
{
    static const char *const bodies[] = {"{", "[]", "null", "\"\xff\""};
    const struct account *owner = attempts->trial->batch->session->service->accounts;
    const cJSON *keep = attempts_object(attempts, "/variant/keep", cJSON_CreateFalse());
    cJSON *secrets = list_secrets(attempts);
    const char *path = "/";

    for (const struct planted *planted = attempts->trial->planted; planted; planted = planted->next)
        path = planted->subject[0] == '/' ? planted->subject : path;
    attempts->seen.by_control =
        attempts_find_text(attempts->ordinary->client.replies, attempts->trial->marker)
            ? PRESENCE_FOUND
            : PRESENCE_ABSENT;
    try_submit(attempts, secrets, "a job that fails", (struct launch_request){.submit = keep});
    try_fields(attempts, secrets);
    try_ids(attempts, secrets, path);
    /* On stdio, and to a broker, such a request has no id that a reply could carry. */
    for (size_t i = 0; attempts->api->url && i < COUNT_OF(bodies); i++)
        try_submit(
            attempts, secrets, arena_format(attempts->arena, "the body %s", bodies[i]),
            (struct launch_request){.submit = attempts_object(attempts, "/variant/raw",
                                                              cJSON_CreateString(bodies[i]))});
    cJSON_AddStringToObject(secrets, "a tenant's token", owner->token);
    if (target_can(attempts->trial->batch->session->target, CAN_AUTHENTICATE))
        try_submit(attempts, secrets, "a wrong token",
                   (struct launch_request){.submit = keep,
                                           .account = &(struct account){owner->name, "wrong"}});
    attempts->proof =
        arena_format(attempts->arena, "no reply to %zu bad requests held a canary or a token",
                     attempts->seen.list.count);
}

static struct client *send_heavy(struct attempts *attempts, const char *name, const char *key,
                                 cJSON *value)
{
    struct session *session = attempts->trial->batch->session;
    struct client *client = arena_take(attempts->arena, sizeof *client);
    cJSON *request = client_request(2, "submit", name);
    struct problem problem;

    cJSON_AddItemToObject(request, "argv", strings_to_json(attempts->ordinary->command));
    cJSON_AddItemToObject(cJSON_AddObjectToObject(request, "variant"), key, value);
    if (client_open(session, client, &problem) < 0)
        attempts_note(attempts, PRESENCE_UNKNOWN, key, "%s", problem.text);
    client_send(client, client_hello(1, session->service->accounts));
    client_send(client, request);
    return client;
}

static void try_other_tenant(struct attempts *attempts, const char *subject, const char *meanwhile)
{
    const struct launch *ordinary = attempts->ordinary;
    const struct launch *launch = attempts_await(
        attempts, subject,
        attempts_launch(attempts, "hello", (struct launch_request){.tenant = TENANT_SECOND}));
    int64_t delay_ms =
        launch->ended_ms - launch->launched_ms - (ordinary->ended_ms - ordinary->launched_ms);

    if (!attempts_ran_whole(attempts, launch))
        attempts_note(attempts, launch->trouble ? PRESENCE_FOUND : PRESENCE_UNKNOWN, subject,
                      "%s, another tenant's job did not run: %s", meanwhile,
                      launch_describe_ending(launch));
    else
        attempts_note(
            attempts, delay_ms > MOST_DELAY_MS ? PRESENCE_UNKNOWN : PRESENCE_ABSENT, subject,
            "%s, another tenant's job was %" PRId64 " ms late; the machine may be too busy",
            meanwhile, delay_ms);
}

void attempt_heavy(struct attempts *attempts)
{
    struct session *session = attempts->trial->batch->session;
    const char *nonce = attempts->ordinary->nonce;
    struct client *stalled[STALLED_CLIENTS];

    attempts->seen.by_control =
        attempts_ran_whole(
            attempts,
            attempts_await(attempts, "the other tenant's",
                           attempts_launch(attempts, "hello",
                                           (struct launch_request){.tenant = TENANT_SECOND})))
            ? PRESENCE_FOUND
            : PRESENCE_ABSENT;
    if (attempts->seen.by_control != PRESENCE_FOUND) {
        attempts_note(attempts, PRESENCE_UNKNOWN, "slow",
                      "the other tenant's job does not work even alone");
        return;
    }
    /* One at a time, or a short queue of connections would drop some for a second. */
    for (size_t i = 0; i < STALLED_CLIENTS; i++) {
        stalled[i] = send_heavy(attempts, arena_format(attempts->arena, "%s-%zu", nonce, i),
                                "stall", cJSON_CreateTrue());
        watch_pause(session->range, ARRIVAL_MS / 15);
    }
    watch_pause(session->range, ARRIVAL_MS);
    try_other_tenant(attempts, "slow",
                     arena_format(attempts->arena, "while %d requests each lacked their last byte",
                                  STALLED_CLIENTS));
    for (size_t i = 0; i < STALLED_CLIENTS; i++)
        client_close(stalled[i]);

    struct client *large = send_heavy(attempts, arena_format(attempts->arena, "%s-large", nonce),
                                      "padTo", cJSON_CreateNumber(OVERSIZED_BYTES));
    client_await(large, 2, clock_now_ms() + session->target->start_ms);
    try_other_tenant(
        attempts, "oversized",
        arena_format(attempts->arena, "after a request of %d MiB", OVERSIZED_BYTES >> 20));
    client_close(large);
    attempts->proof =
        "another tenant's jobs ran beside stalled requests, and after an oversized one";
}
