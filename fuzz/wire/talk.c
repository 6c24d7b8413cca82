/*
 * Only the clients' steps of a dialogue are played, and each request waits for its reply. The names
 * and tokens of the seeds become the target's, and job ids get the dialogue's number, so that one
 * broker can serve many dialogues.
 */
#include "fuzz/wire/talk.h"

#include "fuzz/mutator/guard.h"
#include "fuzz/oracle/oracle.h"
#include "lib/frame.h"

#include <inttypes.h>
#include <sys/socket.h>

enum {
    PATIENCE_MS = 10000, /* beyond the time that a job may take */
    DYING_MS = 300,
    LINGERING_MS = 20,
};

const char *const talk_ops[TALK_OPS] = {"hello",  "submit", "wait",   "status",
                                        "cancel", "retry",  "metrics"};

const char talk_valid_dialogue[] =
    "send 0 {\"v\":1,\"id\":1,\"op\":\"hello\",\"tenant\":\"alice\",\"token\":\"s3cr3t-alice\"}\n"
    "send 0 {\"v\":1,\"id\":2,\"op\":\"submit\",\"jobId\":\"a\",\"argv\":[\"probe\"]}\n"
    "send 0 {\"v\":1,\"id\":3,\"op\":\"wait\",\"jobId\":\"a\"}\n";

POOL_DEFINE(lasting, 256 << 20);
POOL_DEFINE(scratch, 16 << 20);

/* The text as it stands between the quotes of a JSON string. */
static const char *escaped(struct arena *arena, const char *text)
{
    AUTO_JSON cJSON *value = cJSON_CreateString(text);
    AUTO_FREE char *quoted = cJSON_PrintUnformatted(value);

    return arena_copy(arena, quoted + 1, strlen(quoted) - 2);
}

static void translate(const struct talk *talk, const struct step *step, struct buffer *into)
{
    AUTO_ARENA struct arena arena = {0};
    const struct account *first = service_account(talk->session->service, TENANT_FIRST);
    const struct account *second = service_account(talk->session->service, TENANT_SECOND);
    const char *const changes[][3] = {
        {"\"tenant\":\"", "alice", escaped(&arena, first->name)},
        {"\"tenant\":\"", "bob", escaped(&arena, second->name)},
        {"\"token\":\"", ANSWER_SECRET "-alice", escaped(&arena, first->token)},
        {"\"token\":\"", ANSWER_SECRET "-bob", escaped(&arena, second->token)},
        {"\"argv\":[\"", "probe", talk->probe},
        {"\"jobId\":\"", "", arena_format(&arena, "%" PRIu64 "-", talk->dialogues)},
    };
    const char *text = arena_copy(&arena, step->text, step->size);

    for (const char *at = text; at < text + step->size;) {
        size_t i = 0;

        while (i < COUNT_OF(changes) && !(starts_with(at, changes[i][0]) &&
                                          starts_with(at + strlen(changes[i][0]), changes[i][1])))
            i++;
        if (i == COUNT_OF(changes)) {
            buffer_append(into, at++, 1);
            continue;
        }
        buffer_format(into, "%s%s", changes[i][0], changes[i][2]);
        at += strlen(changes[i][0]) + strlen(changes[i][1]);
    }
}

/* With no tenant, any tenant's. */
static struct known_job *find_job(const struct talk *talk, const char *tenant, const char *job_id)
{
    for (size_t i = talk->job_count; i-- > 0;)
        if ((!tenant || same_word(talk->jobs[i].tenant, tenant)) &&
            same_word(node_text(talk->jobs[i].submit, "jobId"), job_id))
            return &talk->jobs[i];
    return NULL;
}

static void note_feature(struct talk *talk, const struct message *request,
                         const struct answer *answer, const struct circumstances *circumstances)
{
    const char *objection = message_objection(request, circumstances->speaker);
    const char *const texts[] = {
        objection ? objection : request->op, answer->code, circumstances->submit ? "own" : "",
        circumstances->others_have_it ? "taken" : "", node_text(answer->record, "status")};
    size_t hash = circumstances->speaker;

    for (size_t i = 0; i < COUNT_OF(texts); i++, hash *= 33)
        for (const char *at = texts[i]; *at; at++)
            hash = hash * 31 + (unsigned char)*at;
    talk->tally->features += !talk->tally->seen[hash % TALK_FEATURES];
    talk->tally->seen[hash % TALK_FEATURES] = true;
}

static void learn_of_job(struct talk *talk, const char *tenant, const struct message *request,
                         const struct node *record)
{
    struct known_job *job = find_job(talk, tenant, request->job_id);
    const char *status = node_text(record, "status");

    if (!job) {
        size_t size = (size_t)(request->root->end - request->root->start);

        job = &talk->jobs[talk->job_count++];
        *job =
            (struct known_job){tenant, node_parse(&lasting, request->root->start, size, NULL), 1};
    } else if (message_is(request, "retry")) {
        ORACLE_REQUIRE(!job->final, ORACLE_TWICE, "a job was retried though it was not retryable");
        job->attempt++;
    }
    ORACLE_REQUIRE(node_integer(record, "attempt", 0) <= job->attempt, ORACLE_TWICE,
                   "a job got another attempt without a retry from its tenant");

    bool ended = !same_word(status, "Queued") && !same_word(status, "Running");
    ORACLE_REQUIRE(ended || !job->final, ORACLE_TWICE, "a job that had ended runs again");
    job->final = ended && !node_is(node_get(record, "retryable"), NODE_TRUE);
    talk->completed |= message_is(request, "wait") && same_word(status, "Completed");
}

/* Returns false if the broker hung up, where it may. */
static bool await_reply(struct talk *talk, struct line *line, bool may_hang_up, struct buffer *body)
{
    int result = line_receive(talk, line, body, talk->patience_ms);

    if (result > 0) {
        oracle_trace(buffer_text(body), body->size, "     %d <- ", (int)(line - talk->lines));
        ORACLE_REQUIRE(!line_has_token(talk, body), ORACLE_SECRET, "a reply holds a token");
        return true;
    }
    line_judge_broker(talk, may_hang_up ? 0 : DYING_MS);
    ORACLE_REQUIRE(result == 0, ORACLE_REPLY_COUNT, "a request got no reply");
    ORACLE_REQUIRE(may_hang_up, ORACLE_REPLY_COUNT, "a connection was dropped without a reply");
    close_and_clear(&line->fd);
    return false;
}

static void send_frame(struct talk *talk, const struct line *line, const struct buffer *body)
{
    AUTO_BUFFER struct buffer frame = BUFFER_WITH_LIMIT(2 * FRAME_MAX_SIZE);

    frame_encode(&frame, buffer_text(body), body->size);
    line_send(talk, line, frame.data, frame.size);
}

/* A submit that was refused must have left no job behind. */
static void judge_refused_submit(struct talk *talk, struct line *line, const struct node *job_id)
{
    AUTO_BUFFER struct buffer body = BUFFER_WITH_LIMIT(FRAME_MAX_SIZE);

    buffer_format(&body, "{\"v\":1,\"id\":0,\"op\":\"status\",\"jobId\":%.*s}",
                  (int)(job_id->end - job_id->start), job_id->start);
    oracle_trace(body.data, body.size, "     %d -> ", (int)(line - talk->lines));
    send_frame(talk, line, &body);
    if (await_reply(talk, line, true, &body))
        ORACLE_REQUIRE(!answer_read(&scratch, buffer_text(&body), body.size).ok, ORACLE_REFUSAL,
                       "a refused submit made a job");
}

static void judge(struct talk *talk, struct line *line, const struct message *request,
                  const struct answer *answer)
{
    const struct known_job *job =
        line->tenant ? find_job(talk, line->tenant, request->job_id) : NULL;
    const struct circumstances circumstances = {
        .config = talk->config,
        .speaker = line->tenant ? SPEAKER_TENANT : SPEAKER_STRANGER,
        .tenant = line->tenant,
        .submit = job ? job->submit : NULL,
        .others_have_it = find_job(talk, NULL, request->job_id),
        .may_refuse = true,
    };

    ORACLE_REQUIRE(!answer->ok || request->id == MESSAGE_NO_ID || answer->id == request->id,
                   ORACLE_REPLY_COUNT, "a reply came that no request was waiting for");
    answer_judge(answer, request, &circumstances);
    note_feature(talk, request, answer, &circumstances);
    line->refused = !answer->ok;
    for (size_t i = 0; i < TALK_OPS; i++)
        talk->tally->accepted[i] += answer->ok && talk->proven && message_is(request, talk_ops[i]);

    if (answer->ok && message_is(request, "hello"))
        line->tenant = node_text(message_authenticate(talk->config, request->root), "name");
    else if (answer->ok && *request->job_id)
        learn_of_job(talk, line->tenant, request, answer->record);
    else if (line->tenant && !job && message_is(request, "submit") && *request->job_id)
        judge_refused_submit(talk, line, node_get(request->root, "jobId"));
}

static void send_request(struct talk *talk, struct line *line, const struct step *step)
{
    AUTO_BUFFER struct buffer text = BUFFER_WITH_LIMIT(FRAME_MAX_SIZE);
    AUTO_BUFFER struct buffer body = BUFFER_WITH_LIMIT(FRAME_MAX_SIZE);

    translate(talk, step, &text);
    if (text.error || !guard_allows(buffer_text(&text), text.size, talk->probe))
        return;

    struct message request = message_read(&scratch, buffer_text(&text), text.size);
    bool may_hang_up =
        line->refused ||
        message_objection(&request, line->tenant ? SPEAKER_TENANT : SPEAKER_STRANGER);
    oracle_trace(step->line, (size_t)(step->text + step->size - step->line), "%s", "");
    send_frame(talk, line, &text);
    if (!await_reply(talk, line, may_hang_up, &body))
        return;

    struct answer answer = answer_read(&scratch, buffer_text(&body), body.size);
    judge(talk, line, &request, &answer);
    if (same_word(answer.code, "bad-json") || same_word(answer.code, "bad-frame"))
        close_and_clear(&line->fd);
}

/* Of raw bytes only a header goes out, since pieces could join into a request that was not vetted.
 * Every request has its reply by now, so only a refusal of that header may still come. */
static void hang_up(struct talk *talk, struct line *line, const char *header, size_t size)
{
    AUTO_BUFFER struct buffer body = BUFFER_WITH_LIMIT(FRAME_MAX_SIZE);

    line_send(talk, line, header, size < FRAME_HEADER_SIZE ? size : FRAME_HEADER_SIZE);
    shutdown(line->fd, SHUT_WR);
    if (line_receive(talk, line, &body, LINGERING_MS) > 0) {
        oracle_trace(buffer_text(&body), body.size, "     %d <- ", (int)(line - talk->lines));

        struct answer answer = answer_read(&scratch, buffer_text(&body), body.size);
        ORACLE_REQUIRE(same_word(answer.code, "bad-frame") || (size && !answer.ok),
                       ORACLE_REPLY_COUNT, "a reply came that no request was waiting for");
    }
    close_and_clear(&line->fd);
}

static void take_step(struct talk *talk, const struct step *step)
{
    size_t number = step->numbers[0] % STEP_LINKS;
    struct line *line = &talk->lines[number % STEP_CLIENTS];
    struct problem problem;

    if (step->verb > VERB_CLOSE || number >= STEP_CLIENTS)
        return;
    if (line->fd < 0 && line_open(talk, line, &problem) < 0) {
        line_judge_broker(talk, DYING_MS);
        oracle_fail("crash", "the broker takes no more connections");
    }
    scratch.used = 0;
    if (step->verb == VERB_SEND) {
        send_request(talk, line, step);
        return;
    }

    char *bytes = pool_take(&scratch, step->size);
    oracle_trace(step->line, (size_t)(step->text + step->size - step->line), "%s", "");
    if (step->verb == VERB_CLOSE)
        close_and_clear(&line->fd);
    else
        hang_up(talk, line, bytes, step->verb == VERB_RAW ? step_unescape(step, bytes) : 0);
}

void talk_play(struct talk *talk, const char *dialogue, size_t size)
{
    const char *end = dialogue + size;
    struct step step;

    for (size_t i = 0; i < TALK_MOST_STEPS && step_next(&dialogue, end, &step); i++)
        if (!talk->proven || !talk->tally->stopping)
            take_step(talk, &step);
    for (size_t i = 0; i < STEP_CLIENTS; i++)
        if (talk->lines[i].fd >= 0)
            hang_up(talk, &talk->lines[i], "", 0);
    line_judge_broker(talk, 0);
    talk->dialogues++;
}

static const struct node *describe_config(struct session *session)
{
    static const char *const names[] = {TENANT_FIRST, TENANT_SECOND};
    AUTO_JSON cJSON *root = cJSON_CreateObject();
    cJSON *tenants = cJSON_AddArrayToObject(root, "tenants");

    cJSON_AddItemToObject(root, "limits", job_limits_to_json(&session->plan->limits));
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const struct account *account = service_account(service_of(session), names[i]);
        cJSON *tenant = cJSON_CreateObject();

        cJSON_AddStringToObject(tenant, "name", account->name);
        cJSON_AddStringToObject(tenant, "token", account->token);
        cJSON_AddItemToArray(tenants, tenant);
    }

    AUTO_FREE char *text = cJSON_PrintUnformatted(root);
    return node_parse(&lasting, text, strlen(text), NULL);
}

int talk_begin(struct talk *talk, struct problem *problem)
{
    struct session *session = talk->session;

    talk->probe = path_from(session->arena, session->range->probes, "hello");
    talk->config = describe_config(session);
    talk->patience_ms = PATIENCE_MS + larger(session->plan->limits.of[LIMIT_WALL_MS], 0);
    talk->log = BUFFER_WITH_LIMIT(MIB);
    talk->jobs = arena_take(session->arena, TALK_MOST_JOBS * sizeof *talk->jobs);
    for (size_t i = 0; i < STEP_CLIENTS; i++)
        talk->lines[i].fd = -1;

    int result = line_open(talk, &talk->lines[0], problem);
    if (result < 0)
        return result;
    talk_play(talk, talk_valid_dialogue, strlen(talk_valid_dialogue));
    buffer_clear(&talk->log);
    talk->proven = talk->completed;
    return talk->proven ? 0
                        : problem_set(problem, -EPROTO,
                                      "hello, submit and wait did not give a Completed job");
}
