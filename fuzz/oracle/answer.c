#include "fuzz/oracle/answer.h"

#include "fuzz/oracle/oracle.h"

struct answer answer_read(struct pool *pool, const char *bytes, size_t size)
{
    const struct node *root = node_parse(pool, bytes, size, NULL);
    const struct node *error = node_get(root, "error");
    const struct node *retryable = node_get(error, "retryable");
    struct answer answer = {
        .root = root,
        .record = node_get(root, "record"),
        .id = node_integer(root, "id", MESSAGE_NO_ID),
        .ok = node_is(node_get(root, "ok"), NODE_TRUE),
        .code = node_text(error, "code"),
    };

    ORACLE_REQUIRE(root, ORACLE_REPLY_FORM, "a reply is not strict JSON");
    if (answer.ok)
        ORACLE_REQUIRE(!error, ORACLE_REPLY_FORM, "a reply is both ok and an error");
    else
        ORACLE_REQUIRE(node_is(node_get(root, "ok"), NODE_FALSE) && *answer.code &&
                           !answer.record && node_is(node_get(error, "message"), NODE_TEXT) &&
                           (node_is(retryable, NODE_TRUE) || node_is(retryable, NODE_FALSE)),
                       ORACLE_REPLY_FORM, "a reply is neither ok nor a whole refusal");
    return answer;
}

void answer_judge_record(const struct node *record, const char *tenant, const char *job_id)
{
    ORACLE_REQUIRE(record, ORACLE_REPLY_FORM, "a reply about a job has no record");
    ORACLE_REQUIRE(same_word(node_text(record, "tenant"), tenant), ORACLE_TENANT_LEAK,
                   "a tenant got the record of another");
    ORACLE_REQUIRE(same_word(node_text(record, "jobId"), job_id), ORACLE_MODEL,
                   "a reply holds the record of another job");
}

static bool says(const struct answer *answer, const char *code)
{
    return same_word(answer->code, code);
}

static void judge_unknown_job(const struct answer *answer, const struct message *request,
                              const struct circumstances *circumstances)
{
    const char *oracle = circumstances->others_have_it ? ORACLE_TENANT_LEAK : ORACLE_MODEL;

    if (!message_is(request, "submit"))
        ORACLE_REQUIRE(says(answer, "not-found"), oracle,
                       "a job that the tenant does not have got an answer other than not-found");
    else if (message_asks_too_much(circumstances->config, request->root))
        ORACLE_REQUIRE(!answer->ok, ORACLE_LIMIT, "a job above the configured limits was accepted");
    else
        ORACLE_REQUIRE(answer->ok || (circumstances->may_refuse && !says(answer, "conflict")),
                       oracle, "a jobId that is new to the tenant was refused");
}

static void judge_known_job(const struct answer *answer, const struct message *request,
                            const struct circumstances *circumstances)
{
    ORACLE_REQUIRE(!says(answer, "not-found"), ORACLE_MODEL, "an accepted job was forgotten");
    if (!message_is(request, "submit"))
        return;
    if (message_same_job(request->root, circumstances->submit))
        ORACLE_REQUIRE(answer->ok || circumstances->may_refuse, ORACLE_MODEL,
                       "the same job was refused the second time");
    else
        ORACLE_REQUIRE(!answer->ok, ORACLE_UNAUTHORISED,
                       "a known jobId was accepted with other content");
}

void answer_judge(const struct answer *answer, const struct message *request,
                  const struct circumstances *circumstances)
{
    const char *objection = message_objection(request, circumstances->speaker);
    bool malformed = says(answer, "bad-json") || says(answer, "bad-request");

    if (objection) {
        ORACLE_REQUIRE(!answer->ok, ORACLE_UNAUTHORISED, "a request was accepted with %s",
                       objection);
        ORACLE_REQUIRE(circumstances->may_refuse || says(answer, "bad-json") == !request->is_json ||
                           says(answer, "bad-frame"),
                       ORACLE_MODEL, "bad-json was given for strict JSON, or not given without");
        return;
    }
    ORACLE_REQUIRE(answer->id == request->id || (malformed && circumstances->may_refuse),
                   ORACLE_REPLY_COUNT, "a reply has the id of no request");
    if (request->speaker == SPEAKER_JOB || says(answer, "busy") ||
        (malformed && circumstances->may_refuse))
        return;
    ORACLE_REQUIRE(!malformed, ORACLE_MODEL, "a valid request was called malformed");

    if (message_is(request, "hello")) {
        bool right = message_authenticate(circumstances->config, request->root);

        ORACLE_REQUIRE(right || !answer->ok, ORACLE_UNAUTHORISED,
                       "hello was accepted with a wrong tenant or token");
        ORACLE_REQUIRE(!right || answer->ok || circumstances->may_refuse, ORACLE_MODEL,
                       "hello was refused with the right token");
    } else if (*request->job_id) {
        if (answer->ok)
            answer_judge_record(answer->record, circumstances->tenant, request->job_id);
        (circumstances->submit ? judge_known_job : judge_unknown_job)(answer, request,
                                                                      circumstances);
    }
}

bool answer_has_secret(const char *bytes, size_t size)
{
    const size_t length = sizeof ANSWER_SECRET - 1;

    for (size_t at = 0; at + length <= size; at++)
        if (bytes[at] == ANSWER_SECRET[0] && bytes[at + 1] == ANSWER_SECRET[1] &&
            memcmp(bytes + at, ANSWER_SECRET, length) == 0)
            return true;
    return false;
}
