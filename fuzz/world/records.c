/* What a job's record must say, field by field, from what the world did to that job. */
#include "fuzz/model/spelling.h"
#include "fuzz/world/world.h"

#include <signal.h>

struct sandbox_name {
    const char *text;
    struct sandbox_name *next;
};

/* The table of the protocol's manual. */
static const struct ending success = {"exited", "Completed", ""};
static const struct ending endings[REASON_COUNT] = {
    [REASON_EXITED] = {"exited", "Failed", "application"},
    [REASON_CRASH] = {"crash", "Failed", "application"},
    [REASON_INPUT] = {"input", "Failed", "validation"},
    [REASON_PERMISSION] = {"permission", "Failed", "validation"},
    [REASON_NETWORK] = {"network", "Failed", "infrastructure"},
    [REASON_STARTUP] = {"startup", "Failed", "infrastructure"},
    [REASON_KILLED] = {"killed", "Failed", "infrastructure"},
    [REASON_LOST] = {"lost", "Lost", "infrastructure"},
    [REASON_TIMEOUT] = {"timeout", "TimedOut", "limit"},
    [REASON_MEMORY] = {"memory", "LimitExceeded", "limit"},
    [REASON_CPU] = {"cpu", "LimitExceeded", "limit"},
    [REASON_PROCESSES] = {"processes", "LimitExceeded", "limit"},
    [REASON_DISK] = {"disk", "LimitExceeded", "limit"},
    [REASON_CANCELLED] = {"cancelled", "Cancelled", ""},
};

void records_note_start(struct world *world, struct entry *entry, const struct record *record)
{
    struct sandbox_name *name = pool_take(world->lasting, sizeof *name);

    for (const struct sandbox_name *old = world->sandbox_names; old; old = old->next)
        ORACLE_REQUIRE(!same_word(old->text, record->sandbox), ORACLE_MODEL,
                       "two attempts have one sandbox's name");
    *name = (struct sandbox_name){
        pool_copy(world->lasting, record->sandbox, strlen(record->sandbox)), world->sandbox_names};
    world->sandbox_names = name;
    entry->attempt.sandbox = name->text;
    memcpy(entry->attempt.started_at, world->now, sizeof world->now);
}

static const struct ending *find_ending(const struct world *world, const struct attempt *attempt,
                                        enum reason stored)
{
    const struct outcome *outcome = &attempt->outcome;

    if (outcome->stopped)
        return &endings[outcome->stopped];
    if (outcome->signal == SIGKILL || outcome->signal == SIGTERM)
        return &endings[REASON_KILLED];
    if (outcome->exit_code == 0)
        return outcome->signal ? &endings[REASON_CRASH] : &success;
    if (outcome->refused || outcome->signal)
        return &endings[outcome->refused ? outcome->refused : REASON_CRASH];
    if (world_lost_memory(world) && (stored == REASON_PERMISSION || stored == REASON_NETWORK))
        return &endings[stored];
    return &endings[attempt->trouble ? attempt->trouble : REASON_EXITED];
}

void records_note_end(struct world *world, struct entry *entry, const struct record *record)
{
    ORACLE_REQUIRE(
        record->ended_at_ms == world->core.now_ms, ORACLE_MODEL,
        "an end was stored with another time, so its output would expire at the wrong one");
    entry->attempt.ending = find_ending(world, &entry->attempt, record->reason);
}

bool records_may_retry(const struct entry *entry)
{
    return entry->attempt.ending && !entry->attempt.expired &&
           same_word(entry->attempt.ending->class, "infrastructure");
}

/* What is not known is null: here, an empty text or -1. */
static void require_text(const struct node *record, const char *key, const char *text)
{
    const struct node *value = node_get(record, key);

    ORACLE_REQUIRE(node_is(value, *text ? NODE_TEXT : NODE_NULL) && same_word(value->text, text),
                   ORACLE_MODEL, "a record has the wrong %s", key);
}

static void require_count(const struct node *record, const char *key, int64_t count)
{
    const struct node *value = node_get(record, key);

    ORACLE_REQUIRE(count < 0 ? node_is(value, NODE_NULL) : node_is_integer(value, count, count),
                   ORACLE_MODEL, "a record has the wrong %s", key);
}

void records_judge(const struct entry *entry, const struct node *record)
{
    static const struct outcome none = {.exit_code = -1};
    const struct attempt *attempt = &entry->attempt;
    const struct ending open = {"", attempt->sandbox ? "Running" : "Queued", ""};
    const struct ending *ending = attempt->ending ? attempt->ending : &open;
    const struct outcome *outcome = attempt->ending ? &attempt->outcome : &none;

    require_text(record, "jobId", node_text(entry->submit, "jobId"));
    require_text(record, "tenant", entry->record.tenant);
    require_count(record, "attempt", entry->retries + 1);
    require_text(record, "status", ending->status);
    require_text(record, "reason", ending->reason);
    require_text(record, "class", ending->class);
    require_count(record, "exitCode", outcome->signal ? 128 + outcome->signal : outcome->exit_code);
    require_count(record, "signal", outcome->signal ? outcome->signal : -1);
    require_text(record, "startedAt", attempt->started_at);
    require_text(record, "sandbox", attempt->sandbox ? attempt->sandbox : "");
    require_count(record, "durationMs", outcome->duration_ms);
    require_count(record, "cpuMs", outcome->cpu_ms);
    require_count(record, "peakMemoryKb", outcome->peak_memory_kb);
    ORACLE_REQUIRE(
        node_is(node_get(record, "retryable"), records_may_retry(entry) ? NODE_TRUE : NODE_FALSE),
        ORACLE_MODEL, "a record has the wrong retryable");
    ORACLE_REQUIRE(
        node_is(node_get(record, "outputExpired"), attempt->expired ? NODE_TRUE : NODE_FALSE),
        ORACLE_MODEL, "a record has the wrong outputExpired");

    /* The sandbox's own words come first. Any failure has some, and so may dropped output. */
    const char *rest = spelling_skip_repaired(node_text(record, "detail"), outcome->detail);
    bool explained = attempt->ending && ending != &success && !outcome->detail[0];
    ORACLE_REQUIRE(node_is(node_get(record, "detail"), NODE_TEXT) && rest &&
                       (*rest ? explained || attempt->output_dropped : !explained),
                   ORACLE_MODEL, "a record has the wrong detail");

    bool wrote =
        attempt->printed[STREAM_STDOUT] || attempt->printed[STREAM_STDERR] || attempt->files;
    bool dropped = attempt->ending && attempt->output_dropped && outcome->stopped != REASON_LOST;
    const char *excuse = strstr(rest, "the broker could not store its output: ");
    if (!attempt->output_unsure && strlen(outcome->detail) < DETAIL_SIZE / 2)
        ORACLE_REQUIRE(!excuse == !(wrote && dropped) &&
                           (!excuse || (explained || outcome->detail[0]
                                            ? excuse >= rest + 2 && excuse[-2] == ';'
                                            : excuse == rest)),
                       ORACLE_MODEL, "a record does not say truly whether its output was dropped");
}
