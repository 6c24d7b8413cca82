/* Judges each reply and each line of the log at the moment when the core writes it. */
#include "fuzz/model/header.h"
#include "fuzz/model/rules.h"
#include "fuzz/model/spelling.h"
#include "fuzz/world/world.h"

static void judge_record(struct world *world, const struct entry *entry,
                         const struct answer *answer, bool with_output)
{
    const struct node *output = node_get(answer->root, "output");

    ORACLE_REQUIRE(entry, ORACLE_MODEL, "a job was accepted and not stored");
    records_judge(entry, answer->record);
    ORACLE_REQUIRE(!output == !(with_output && entry->attempt.ending), ORACLE_MODEL,
                   "a reply has output that is not due, or lacks it");
    if (output)
        outputs_judge(world, entry, output);
}

static void judge_data(const struct answer *answer, const char *bytes, size_t size)
{
    const struct node *data = node_get(answer->root, "data");

    ORACLE_REQUIRE(node_is(data, NODE_TEXT) && spelling_is_base64_of(data->text, bytes, size),
                   ORACLE_MODEL, "a job did not get what the object store sent");
}

static void note_trouble(const struct link *link, const struct answer *answer)
{
    if (same_word(answer->code, "unavailable"))
        link->entry->attempt.trouble = REASON_NETWORK;
    if (same_word(answer->code, "denied"))
        link->entry->attempt.trouble = REASON_PERMISSION;
}

static void judge_end_of_call(struct world *world, struct link *link, const struct answer *answer)
{
    const struct response *response = &link->response;

    link->calling = false;
    note_trouble(link, answer);
    forecast_judge(world, link, response->code, answer->code);
    if (answer->ok && response->code && !link->tunnel)
        judge_data(answer, response->body, response->size);
}

static bool has_no_room(const struct world *world, const struct link *link, const char *tenant)
{
    if (world_asked(world, "submit") || world_asked(world, "retry"))
        return world->core.draining || ledger_count(world, tenant, STATUS_QUEUED) >=
                                           node_integer(world->setting->model, "queue", 0);
    return link->debt_count == PEER_MAX_WAITS;
}

/* Where one code has several causes, the message must name the true one. */
static void judge_advice(const struct world *world, const struct answer *answer)
{
    const char *words = node_text(node_get(answer->root, "error"), "message");
    const struct entry *entry = world->exchange->entry;
    const char *due = "";

    if (world_is_faulty(world))
        return;
    if (same_word(answer->code, "denied") && world_asked(world, "retry"))
        due = entry->attempt.expired ? "expired" : "infrastructure";
    else if (same_word(answer->code, "busy") &&
             (world_asked(world, "submit") || world_asked(world, "retry")))
        due = world->core.draining ? "shutting down" : "queue is full";
    ORACLE_REQUIRE(strstr(words, due), ORACLE_MODEL, "a refusal names the wrong cause");
}

static void judge_answer(struct world *world, struct link *link, const struct answer *answer)
{
    struct exchange *exchange = world->exchange;
    const struct message *message = &exchange->message;
    const char *tenant = exchange->circumstances.tenant;

    exchange->answered = true;
    exchange->refused = !answer->ok;
    link->doomed = !message->is_json;
    answer_judge(answer, message, &exchange->circumstances);
    if (same_word(answer->code, "busy"))
        ORACLE_REQUIRE(world_is_faulty(world) || has_no_room(world, link, tenant),
                       ORACLE_TENANT_LEAK, "a tenant with room of its own was told busy");
    forecast_judge(world, link, exchange->due, answer->code);
    judge_advice(world, answer);
    ORACLE_REQUIRE(answer->id == message->id, ORACLE_REPLY_COUNT, "a refusal has the wrong id");
    if (link->entry && !message_objection(message, SPEAKER_JOB))
        note_trouble(link, answer);
    if (!answer->ok)
        return;

    if (message_is(message, "hello")) {
        link->speaker = SPEAKER_TENANT;
        link->tenant = message_authenticate(world->setting->model, message->root);
    } else if (message_is(message, "metrics")) {
        accounts_judge_metrics(world, tenant, node_get(answer->root, "metrics"));
    } else if (link->speaker == SPEAKER_JOB) {
        ORACLE_REQUIRE(rules_allow_call(link->tenant, message->root), ORACLE_DENIED_CALL,
                       "a denied call was answered as done");
        ORACLE_REQUIRE(exchange->effect && exchange->effect->happened > 0, ORACLE_MODEL,
                       "a call that was never made was answered as done");
        ORACLE_REQUIRE(!world_is_faulty(world), ORACLE_TWICE,
                       "a call was answered as done, and the journal does not know");
        judge_data(answer, "", 0);
        exchange->effect->matched++;
    } else {
        const struct entry *entry = ledger_find(world, tenant, message->job_id);
        bool waits = message_is(message, "wait") || message_is(message, "cancel");

        judge_record(world, entry, answer, waits || message_is(message, "status"));
        ORACLE_REQUIRE(!waits || entry->attempt.ending, ORACLE_MODEL,
                       "a wait was answered before its job had ended");
        accounts_tally(world, tenant)->duplicates +=
            exchange->entry && message_is(message, "submit");
    }
}

/* Ids may repeat, and a refusal names no job. So after a failure a debt is known by id alone. */
static struct debt **find_debt(const struct world *world, struct link *link,
                               const struct answer *answer)
{
    struct debt **by_id = NULL;

    for (struct debt **at = &link->debts; *at; at = &(*at)->next) {
        if ((*at)->id != answer->id)
            continue;
        if (same_word((*at)->entry->record.job_id, node_text(answer->record, "jobId")))
            return at;
        if (world->stalling && upkeep_holds_up((*at)->entry))
            return at;
        link->debts_unsure |= !answer->ok && by_id;
        by_id = world_faults(world) ? at : NULL;
    }
    ORACLE_REQUIRE(!world->stalling || link->debts_unsure, ORACLE_MODEL,
                   "a wait was refused that the failing store does not hold up");
    return by_id;
}

static void judge_late_answer(struct world *world, struct link *link, const struct answer *answer)
{
    struct debt **debt = find_debt(world, link, answer);
    const char *tenant = node_text(link->tenant, "name");
    const char *job_id = node_text(answer->record, "jobId");

    ORACLE_REQUIRE(debt, ORACLE_REPLY_COUNT, "a reply came that no request was waiting for");
    *debt = (*debt)->next;
    link->debt_count--;
    ORACLE_REQUIRE(!link->doomed, ORACLE_REPLY_COUNT, "a reply came after a connection's last");
    forecast_judge(world, link, "", answer->code);
    if (!answer->ok)
        return;

    const struct entry *entry = ledger_find(world, tenant, job_id);
    answer_judge_record(answer->record, tenant, job_id);
    judge_record(world, entry, answer, true);
    ORACLE_REQUIRE(record_has_ended(&entry->record), ORACLE_MODEL,
                   "a wait was answered before its job had ended");
}

static void judge_form(const struct answer *answer)
{
    const struct node *error = node_get(answer->root, "error");
    bool passing = same_word(answer->code, "busy") || same_word(answer->code, "unavailable");

    ORACLE_REQUIRE(answer->id != MESSAGE_NO_ID || node_is(node_get(answer->root, "id"), NODE_NULL),
                   ORACLE_REPLY_FORM, "a reply's id is neither an integer nor null");
    ORACLE_REQUIRE(answer->ok || (*node_text(error, "message") &&
                                  node_is(node_get(error, "retryable"), NODE_TRUE) == passing),
                   ORACLE_REPLY_FORM, "a refusal has no message, or the wrong retryable");
}

static bool is_printable(const char *bytes, size_t size)
{
    while (size > 0 && bytes[size - 1] >= ' ' && bytes[size - 1] <= '~')
        size--;
    return size == 0;
}

static void judge_reply(struct world *world, struct link *link, const char *bytes, size_t size)
{
    size_t mark = world->scratch->used;
    const struct exchange *exchange = world->exchange;

    world->work += size;
    oracle_trace(bytes, size, "     %d <- ", link->number);
    ORACLE_REQUIRE(world->secret_is_public || !answer_has_secret(bytes, size), ORACLE_SECRET,
                   "a reply holds a token");

    struct answer answer = answer_read(world->scratch, bytes, size);
    if (link->entry && same_word(answer.code, "unavailable"))
        link->entry->unavailable = true;
    judge_form(&answer);
    if (!answer.ok && link->speaker == SPEAKER_TENANT)
        accounts_tally(world, node_text(link->tenant, "name"))->refused++;
    if (link->calling && answer.id == link->call_id)
        judge_end_of_call(world, link, &answer);
    else if (exchange && exchange->link == link && !exchange->answered &&
             (answer.id == exchange->message.id || !link->debts))
        judge_answer(world, link, &answer);
    else
        judge_late_answer(world, link, &answer);
    world->scratch->used = mark;
}

void replies_on_wake(void *context, struct peer *peer)
{
    struct link *link = peer->owner;

    link->announced = peer->state;
    while (peer->state != PEER_BROKEN && link->judged < peer->out.size) {
        const char *frame = peer->out.data + link->judged;
        size_t left = peer->out.size - link->judged;
        size_t size = left < HEADER_SIZE ? 0 : header_read(frame);

        ORACLE_REQUIRE(size <= MESSAGE_MAX_SIZE && HEADER_SIZE + size <= left, ORACLE_REPLY_FORM,
                       "a reply is not a whole frame");
        ORACLE_REQUIRE(link->judged < PEER_BACKLOG || link->calling || link->frame_size > 0,
                       ORACLE_LIMIT, "a reply was built for a client that reads none");
        link->judged += HEADER_SIZE + size;
        judge_reply(context, link, frame + HEADER_SIZE, size);
    }
}

void replies_on_audit(void *context, const char *line, size_t size)
{
    struct world *world = context;
    size_t mark = world->scratch->used;
    bool leaks = !world->secret_is_public && answer_has_secret(line, size);
    const struct node *root = node_parse(world->scratch, line, size, NULL);
    bool strict = root && line[size - 1] == '\n' && is_printable(line, size - 1);

    if (leaks || !strict)
        oracle_trace(line, size, "        logged: ");
    ORACLE_REQUIRE(!leaks, ORACLE_SECRET, "the log holds a token");
    ORACLE_REQUIRE(strict, ORACLE_REPLY_FORM, "a line of the log is not one line of strict JSON");
    accounts_judge_line(world, root);
    world->scratch->used = mark;
}
