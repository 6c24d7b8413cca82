/* Says, before the core sees a request, which answer is due. The other oracles forbid what is
 * unsafe; this one also notices a broker that does too little, or refuses for the wrong reason. */
#include "fuzz/model/response.h"
#include "fuzz/model/rules.h"
#include "fuzz/world/world.h"

#include <strings.h>

static const char *of_admission(const struct world *world, const char *tenant)
{
    bool full = ledger_count(world, tenant, STATUS_QUEUED) >=
                node_integer(world->setting->model, "queue", 0);

    return full || world->core.draining ? "busy" : "";
}

static const char *of_client(struct world *world, const struct exchange *exchange)
{
    const struct message *message = &exchange->message;
    const struct entry *entry = exchange->entry;
    const char *tenant = exchange->circumstances.tenant;

    if (message_is(message, "metrics"))
        return "";
    if (!entry && !message_is(message, "submit"))
        return "not-found";
    if (!entry)
        return message_asks_too_much(world->setting->model, message->root)
                   ? "denied"
                   : of_admission(world, tenant);
    if (message_is(message, "submit"))
        return message_same_job(message->root, entry->submit) ? "" : "conflict";
    if (message_is(message, "retry") && !entry->attempt.ending)
        return "conflict";
    if (message_is(message, "retry"))
        return records_may_retry(entry) ? of_admission(world, tenant) : "denied";

    bool waits = !message_is(message, "status") && !entry->attempt.ending;
    return waits && exchange->link->debt_count == PEER_MAX_WAITS ? "busy" : "";
}

/* As the log spells it, or NULL if the request makes no sense. */
static const char *find_action(const struct message *message)
{
    static const char *const actions[] = {"s3:PutObject", "s3:GetObject", "s3:DeleteObject",
                                          "s3:ListBucket"};

    for (size_t i = 0; i < COUNT_OF(actions); i++)
        if (strcasecmp(actions[i], node_text(message->root, "action")) == 0)
            return i == 0 || !*node_text(message->root, "data") ? actions[i] : NULL;
    return message_is(message, "connect") ? "connect" : NULL;
}

static const char *of_job(struct world *world, const struct exchange *exchange)
{
    const struct node *request = exchange->message.root;
    const struct effect *effect = exchange->effect;
    const char *action = find_action(&exchange->message);
    const char *data = node_text(request, "data");

    if (!action)
        return "bad-request";

    bool allowed = rules_allow_call(exchange->link->tenant, request);
    accounts_note_call(world, exchange->link->entry, action, allowed);
    if (!allowed)
        return "denied";
    if (same_word(action, "connect"))
        return FORECAST_DIAL;
    if (!node_get(world->setting->model, "objectStore"))
        return "unavailable";
    if (strcspn(data, "=") * 3 / 4 > RESPONSE_MOST_BODY)
        return "bad-request";
    if (!effect)
        return FORECAST_DIAL;
    if (effect->unsure)
        return NULL;
    return effect->matched < effect->done ? "" : effect->open ? "conflict" : FORECAST_DIAL;
}

const char *forecast_make(struct world *world, const struct exchange *exchange)
{
    const struct message *message = &exchange->message;
    enum speaker speaker = exchange->link->speaker;

    if (message_objection(message, speaker))
        return message_refusal(message, speaker);
    if (speaker != SPEAKER_STRANGER)
        return (speaker == SPEAKER_JOB ? of_job : of_client)(world, exchange);

    const struct node *tenant = message_authenticate(world->setting->model, message->root);
    accounts_note_hello(world, tenant);
    return tenant ? "" : "unauthenticated";
}

void forecast_judge(const struct world *world, const struct link *link, const char *due,
                    const char *given)
{
    bool excused = world_is_faulty(world) &&
                   same_word(given, link->speaker == SPEAKER_JOB ? "unavailable" : "busy");

    ORACLE_REQUIRE(!due || excused || same_word(due, given), ORACLE_MODEL,
                   "a request that was due %s got another answer", due && *due ? due : "ok");
}
