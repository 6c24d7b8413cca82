/*
 * One request, read by the broker and by the model. It comes from one who may send its op, unless
 * it starts with a space (a stranger), a tab (a tenant) or a line break (a job).
 */
#include "fuzz/model/message.h"
#include "broker/protocol/request.h"
#include "fuzz/harness/harness.h"
#include "fuzz/oracle/tree.h"

POOL_DEFINE(pool, 4 << 20);

static void judge_limits(const struct request *request, const struct message *message)
{
    struct job_limits limits;
    bool allowed = request_limits(request, &job_limits_default, &limits);

    ORACLE_REQUIRE(allowed != message_asks_too_much(NULL, message->root), ORACLE_LIMIT, "%s",
                   allowed ? "a job above the configured limits was accepted"
                           : "a job within the configured limits was refused");
}

static void run(const char *bytes, size_t size)
{
    static const enum phase phases[] = {[SPEAKER_STRANGER] = PHASE_GREETING,
                                        [SPEAKER_TENANT] = PHASE_CLIENT,
                                        [SPEAKER_JOB] = PHASE_JOB};
    AUTO_REQUEST struct request request;

    pool.used = 0;
    struct message message = message_read(&pool, bytes, size);
    enum speaker speaker = message.speaker;
    for (enum speaker other = 0; size > 0 && other <= SPEAKER_JOB; other++)
        speaker = bytes[0] == " \t\n"[other] ? other : speaker;

    const char *objection = message_objection(&message, speaker);
    oracle_trace(bytes, size, "request ");
    memset(&request, 0xa5, sizeof request); /* so that what is left unset shows */
    bool accepted = request_parse(&request, phases[speaker], bytes, size) == 0;

    ORACLE_REQUIRE(!accepted || !objection, ORACLE_UNAUTHORISED, "a request was accepted with %s",
                   objection);
    ORACLE_REQUIRE(accepted || objection, ORACLE_MODEL, "a valid request was called malformed");
    ORACLE_REQUIRE(!request.root || message.root, ORACLE_UNAUTHORISED,
                   "the validator let through %s", message.flaw);
    ORACLE_REQUIRE(!message.root || tree_matches(request.root, message.root), ORACLE_MODEL,
                   "strict JSON was refused, or read as something else");
    ORACLE_REQUIRE(request.id == message.id, ORACLE_REPLY_COUNT, "a reply would get a wrong id");
    ORACLE_REQUIRE(
        accepted || same_word(refusal_names[request.refusal], message_refusal(&message, speaker)),
        ORACLE_MODEL, "a request was refused with the wrong code");
    if (!accepted && message.op[0] && !message.flaw && request.root)
        ORACLE_REQUIRE(!strstr(request.message, "before hello") == (speaker != SPEAKER_STRANGER),
                       ORACLE_MODEL, "a refusal asks for a hello that is not due, or fails to");
    if (accepted && request.op == OP_SUBMIT)
        judge_limits(&request, &message);
}

HARNESS(run, MESSAGE_MAX_SIZE)
