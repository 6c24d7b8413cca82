/* The broker's account of itself. Each event is owed one line of the audit log and one count in its
 * tenant's metrics, so a line or a count that is missing is as wrong as a false one. */
#include "fuzz/world/world.h"

enum {
    MOST_STRANGERS = 16, /* in a second */
    MOST_CALLS = 256,    /* in an attempt */
};

struct tally *accounts_tally(struct world *world, const char *name)
{
    struct tally *tally = world->tallies;

    NODE_EACH (tenant, node_get(world->setting->model, "tenants")) {
        if (same_word(node_text(tenant, "name"), name))
            break;
        tally++;
    }
    return tally;
}

void accounts_settle(struct world *world)
{
    ORACLE_REQUIRE(!world->owed.event || world_lost_memory(world), ORACLE_MODEL,
                   "the log has no line for the event %s", world->owed.event);
    world->owed.event = NULL;
}

void accounts_owe(struct world *world, struct log_line line)
{
    accounts_settle(world);
    world->owed = line;
}

static void count_word(struct word_count *counts, const char *word)
{
    while (counts->word && !same_word(counts->word, word))
        counts++;
    counts->word = word;
    counts->count++;
}

void accounts_note_record(struct world *world, const struct entry *entry, const char *event)
{
    struct tally *tally = accounts_tally(world, entry->record.tenant);

    accounts_owe(world, (struct log_line){event, entry});
    tally->submitted += same_word(event, "submitted");
    tally->retries += same_word(event, "retried");
    if (entry->attempt.ending && !world->recovering) {
        tally->cpu_ms += entry->attempt.outcome.cpu_ms;
        count_word(tally->ended, entry->attempt.ending->status);
        count_word(tally->reasons, entry->attempt.ending->reason);
    }
}

void accounts_note_hello(struct world *world, const struct node *tenant)
{
    if (world->strangers_second != world->core.now_ms / 1000)
        world->strangers = 0;
    world->strangers_second = world->core.now_ms / 1000;
    if (tenant || ++world->strangers <= MOST_STRANGERS)
        accounts_owe(world, (struct log_line){tenant ? "hello" : "unauthenticated",
                                              .tenant = node_text(tenant, "name")});
}

void accounts_note_call(struct world *world, struct entry *entry, const char *action, bool allowed)
{
    struct tally *tally = accounts_tally(world, entry->record.tenant);
    int64_t calls = ++entry->attempt.calls;

    tally->calls_allowed += allowed;
    tally->calls_denied += !allowed;
    if (calls <= MOST_CALLS + 1)
        accounts_owe(world, (struct log_line){calls <= MOST_CALLS ? "call" : "calls-cut", entry,
                                              entry->record.tenant, action, allowed});
}

static bool tells_of_call(const struct node *line, const struct log_line *owed)
{
    return same_word(node_text(line, "jobId"), owed->entry->record.job_id) &&
           same_word(node_text(line, "sandbox"), owed->entry->attempt.sandbox) &&
           same_word(node_text(line, "action"), owed->action) &&
           node_is(node_get(line, "allowed"), owed->allowed ? NODE_TRUE : NODE_FALSE);
}

void accounts_judge_line(struct world *world, const struct node *line)
{
    const struct log_line owed = world->owed;
    bool is_owed = owed.event && same_word(node_text(line, "event"), owed.event);

    world->owed.event = NULL;
    if (!is_owed && world_lost_memory(world))
        return;
    ORACLE_REQUIRE(is_owed && same_word(node_text(line, "time"), world->now), ORACLE_MODEL,
                   "the log tells of an event that did not happen then");
    if (!owed.tenant)
        records_judge(owed.entry, line);
    else
        ORACLE_REQUIRE(same_word(node_text(line, "tenant"), owed.tenant) &&
                           (!owed.cause || same_word(node_text(line, "cause"), owed.cause)) &&
                           (!owed.action || tells_of_call(line, &owed)),
                       ORACLE_MODEL, "the log misreports the event %s", owed.event);
}

static void require_count(const struct node *metrics, const char *key, int64_t count)
{
    ORACLE_REQUIRE(node_integer(metrics, key, -1) == count, ORACLE_TENANT_LEAK,
                   "the metric %s does not count the tenant's own jobs alone", key);
}

static void require_counts(const struct node *object, const struct word_count *counts, size_t keys)
{
    size_t left = 0;

    for (; counts->word; counts++, left++)
        require_count(object, counts->word, counts->count);
    NODE_EACH (count, object)
        left -= !node_is_integer(count, 0, 0);
    ORACLE_REQUIRE(object && object->size == keys && left == 0, ORACLE_MODEL,
                   "the metrics count an ending that did not happen, or lack one");
}

void accounts_judge_metrics(struct world *world, const char *tenant, const struct node *metrics)
{
    const struct tally *tally = accounts_tally(world, tenant);

    require_count(metrics, "queued", ledger_count(world, tenant, STATUS_QUEUED));
    require_count(metrics, "running", ledger_count(world, tenant, STATUS_RUNNING));
    require_count(metrics, "submitted", tally->submitted);
    require_count(metrics, "retries", tally->retries);
    require_count(metrics, "cpuMs", tally->cpu_ms);
    require_counts(node_get(metrics, "ended"), tally->ended, STATUS_COUNT - STATUS_COMPLETED);
    require_counts(node_get(metrics, "reasons"), tally->reasons, REASON_COUNT - REASON_EXITED);
    if (world_lost_memory(world))
        return;
    require_count(metrics, "duplicates", tally->duplicates);
    require_count(metrics, "refused", tally->refused);
    require_count(metrics, "callsAllowed", tally->calls_allowed);
    require_count(metrics, "callsDenied", tally->calls_denied);
}
