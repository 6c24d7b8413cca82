/* Judges each reply and each line of the log at the moment when the core writes it. */
#include "fuzz/model/header.h"
#include "fuzz/model/rules.h"
#include "fuzz/world/world.h"

static void judge_record(const struct entry *entry, const struct answer *answer)
{
    ORACLE_REQUIRE(entry, ORACLE_MODEL, "a job was accepted and not stored");
    ORACLE_REQUIRE(
        node_integer(answer->record, "attempt", 0) == entry->record.attempt &&
            same_word(node_text(answer->record, "status"), status_names[entry->record.status]),
        ORACLE_MODEL, "a reply's record is not the stored one");
    jobs_judge_output(entry, node_get(answer->root, "output"));
}

static void judge_metrics(const struct world *world, const char *tenant, const struct node *metrics)
{
    int64_t submitted = 0;

    for (size_t i = world->entries_before_start; i < world->entry_count; i++)
        submitted += same_word(world->entries[i]->record.tenant, tenant);
    ORACLE_REQUIRE(
        node_integer(metrics, "submitted", -1) == submitted &&
            node_integer(metrics, "queued", -1) == ledger_count(world, tenant, STATUS_QUEUED) &&
            node_integer(metrics, "running", -1) == ledger_count(world, tenant, STATUS_RUNNING),
        ORACLE_TENANT_LEAK, "the metrics do not count the tenant's own jobs alone");
}

static bool has_no_room(const struct world *world, const struct link *link, const char *tenant)
{
    if (world_asked(world, "submit") || world_asked(world, "retry"))
        return world->core.draining || ledger_count(world, tenant, STATUS_QUEUED) >=
                                           node_integer(world->setting->model, "queue", 0);
    return link->debt_count == PEER_MAX_WAITS;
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
    if (!answer->ok)
        return;

    if (message_is(message, "hello")) {
        link->speaker = SPEAKER_TENANT;
        link->tenant = message_authenticate(world->setting->model, message->root);
    } else if (message_is(message, "metrics")) {
        judge_metrics(world, tenant, node_get(answer->root, "metrics"));
    } else if (link->speaker == SPEAKER_JOB) {
        ORACLE_REQUIRE(rules_allow_call(link->tenant, message->root), ORACLE_DENIED_CALL,
                       "a denied call was answered as done");
        ORACLE_REQUIRE(exchange->effect && exchange->effect->happened > 0, ORACLE_MODEL,
                       "a call that was never made was answered as done");
    } else {
        judge_record(ledger_find(world, tenant, message->job_id), answer);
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
        by_id = world_faults(world) ? at : NULL;
    }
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
    if (!answer->ok)
        return;

    const struct entry *entry = ledger_find(world, tenant, job_id);
    answer_judge_record(answer->record, tenant, job_id);
    judge_record(entry, answer);
    ORACLE_REQUIRE(record_has_ended(&entry->record), ORACLE_MODEL,
                   "a wait was answered before its job had ended");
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
    if (link->calling && answer.id == link->call_id)
        link->calling = false;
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

    while (peer->state != PEER_BROKEN && link->judged < peer->out.size) {
        const char *frame = peer->out.data + link->judged;
        size_t left = peer->out.size - link->judged;
        size_t size = left < HEADER_SIZE ? 0 : header_read(frame);

        ORACLE_REQUIRE(size <= MESSAGE_MAX_SIZE && HEADER_SIZE + size <= left, ORACLE_REPLY_FORM,
                       "a reply is not a whole frame");
        link->judged += HEADER_SIZE + size;
        judge_reply(context, link, frame + HEADER_SIZE, size);
    }
}

void replies_on_audit(void *context, const char *line, size_t size)
{
    struct world *world = context;
    size_t mark = world->scratch->used;
    bool leaks = !world->secret_is_public && answer_has_secret(line, size);
    bool strict =
        node_parse(world->scratch, line, size, NULL) && memchr(line, '\n', size) == line + size - 1;

    if (leaks || !strict)
        oracle_trace(line, size, "        logged: ");
    ORACLE_REQUIRE(!leaks, ORACLE_SECRET, "the log holds a token");
    ORACLE_REQUIRE(strict, ORACLE_REPLY_FORM, "a line of the log is not one line of strict JSON");
    world->scratch->used = mark;
}
