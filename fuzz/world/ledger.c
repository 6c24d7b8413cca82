/* A store in memory. The core stores each change before it acts on it, so this is where a change
 * without a cause is first seen. */
#include "fuzz/world/world.h"

#define NO_LONGER "the broker no longer allows this request"

struct stored_part {
    struct part part;
    struct stored_part *next;
};

struct entry *ledger_find(const struct world *world, const char *tenant, const char *job_id)
{
    for (size_t i = 0; i < world->entry_count; i++) {
        const struct record *record = &world->entries[i]->record;

        if (same_word(record->job_id, job_id) && (!tenant || same_word(record->tenant, tenant)))
            return world->entries[i];
    }
    return NULL;
}

int64_t ledger_count(const struct world *world, const char *tenant, enum status status)
{
    int64_t count = 0;

    for (size_t i = 0; i < world->entry_count; i++)
        count += world->entries[i]->record.status == status &&
                 same_word(world->entries[i]->record.tenant, tenant);
    return count;
}

static bool owner_asked(const struct world *world, const char *op, const struct record *record)
{
    const struct message *message = world_asked(world, op);

    return message && same_word(message->job_id, record->job_id) &&
           same_word(world->exchange->circumstances.tenant, record->tenant);
}

static void judge_admission(const struct world *world, const struct record *record)
{
    ORACLE_REQUIRE(ledger_count(world, record->tenant, STATUS_QUEUED) <
                       node_integer(world->setting->model, "queue", 0),
                   ORACLE_LIMIT, "a job was added to a full queue");
    ORACLE_REQUIRE(!world->core.draining, ORACLE_LIMIT, "a job was accepted during shutdown");
}

static struct entry *add_entry(struct world *world, const struct record *record)
{
    ORACLE_REQUIRE(owner_asked(world, "submit", record), ORACLE_UNAUTHORISED,
                   "a job was stored without a valid submit from its tenant");

    const struct node *submit = world->exchange->message.root;
    size_t size = (size_t)(submit->end - submit->start);
    struct entry *entry = pool_take(world->lasting, sizeof *entry);

    ORACLE_REQUIRE(!message_asks_too_much(world->setting->model, submit), ORACLE_LIMIT,
                   "a job above the configured limits was accepted");
    judge_admission(world, record);
    *entry = (struct entry){.submit = node_parse(world->lasting, submit->start, size, NULL)};
    entry->attempt.queued_at = ++world->events;
    world->entries[world->entry_count++] = entry;
    return entry;
}

static void judge_retry(const struct world *world, struct entry *entry, const struct record *record)
{
    ORACLE_REQUIRE(owner_asked(world, "retry", record) &&
                       record->attempt == entry->record.attempt + 1,
                   ORACLE_TWICE, "a job got another attempt without a retry from its tenant");
    ORACLE_REQUIRE(record_has_ended(&entry->record), ORACLE_TWICE,
                   "a job was retried before it had ended");
    ORACLE_REQUIRE(!entry->final, ORACLE_TWICE,
                   "a job was retried though the infrastructure had not failed");
    judge_admission(world, record);
    entry->ending = entry->succeeded = entry->unavailable = false;
    entry->retries++;
}

static void judge_end(struct world *world, struct entry *entry, const struct record *record)
{
    ORACLE_REQUIRE((record->status == STATUS_COMPLETED) == (entry->succeeded && !world->recovering),
                   ORACLE_MODEL, "Completed was recorded for a failure, or not for a success");
    if (entry->record.status == STATUS_RUNNING) {
        ORACLE_REQUIRE(entry->ending || world->recovering, ORACLE_MODEL,
                       "a job that still runs was recorded as ended");
        entry->final = entry->final && !world->recovering;
        if (world->recovering) {
            entry->attempt.outcome = (struct outcome){REASON_LOST, .exit_code = -1};
            entry->attempt.output_dropped = true;
        }
        return;
    }

    bool cancelled = owner_asked(world, "cancel", record);
    ORACLE_REQUIRE(
        cancelled || entry->spoiled || message_asks_too_much(world->setting->model, entry->submit),
        ORACLE_UNAUTHORISED, "a queued job was dropped without a cancel from its tenant");
    if (!cancelled)
        turns_judge(world, entry);
    entry->attempt.outcome =
        (struct outcome){cancelled ? REASON_CANCELLED : REASON_INPUT, .exit_code = -1};
    if (!cancelled)
        memcpy(entry->attempt.outcome.detail, NO_LONGER, sizeof NO_LONGER);
    entry->final = true;
}

/* Returns the event that the log is owed, or NULL. */
static const char *judge_change(struct world *world, struct entry *entry,
                                const struct record *record)
{
    if (record->attempt != entry->record.attempt) {
        judge_retry(world, entry, record);
        entry->attempt = (struct attempt){.queued_at = ++world->events};
        return "retried";
    }
    ORACLE_REQUIRE(!record_has_ended(&entry->record) && record->status >= entry->record.status,
                   ORACLE_TWICE, "an attempt was set back, or changed after its end");
    if (record_has_ended(record)) {
        judge_end(world, entry, record);
        records_note_end(world, entry, record);
        return "ended";
    }
    if (record->status == entry->record.status)
        return NULL;
    turns_judge(world, entry);
    accounts_tally(world, record->tenant)->last_turn = ++world->events;
    records_note_start(world, entry, record);
    return "started";
}

static struct stored_part *find_part(const struct entry *entry, const char *name)
{
    struct stored_part *stored = entry ? entry->parts : NULL;

    while (stored && !same_word(stored->part.name, name))
        stored = stored->next;
    return stored;
}

static void keep_part(struct world *world, struct entry *entry, const struct part *part)
{
    struct stored_part *stored = find_part(entry, part->name);

    if (!stored) {
        stored = pool_take(world->lasting, sizeof *stored);
        stored->part.name = pool_copy(world->lasting, part->name, strlen(part->name));
        stored->next = entry->parts;
        entry->parts = stored;
    }
    stored->part.bytes = pool_copy(world->lasting, part->bytes, part->size);
    stored->part.size = part->size;
}

/* As a damaged disk would, or an upgrade after which the request is no longer valid. */
void ledger_spoil(struct world *world, const struct step *step)
{
    struct entry *entry =
        world->entry_count ? world->entries[step->numbers[0] % world->entry_count] : NULL;
    struct stored_part *stored = find_part(entry, PART_REQUEST);

    if (!entry || !stored)
        return;
    entry->spoiled = true;
    stored->part = (struct part){step->numbers[1] % 2 ? PART_REQUEST : "", "{}", 2};
}

static void judge_part(const struct part *part)
{
    ORACLE_REQUIRE(!part || part->name[0], ORACLE_MODEL,
                   "a call that changes nothing was journalled");
    ORACLE_REQUIRE(!part || !same_word(part->name, PART_OUTPUT) ||
                       (part->size > 0 && part->bytes[part->size - 1] == '}'),
                   ORACLE_MODEL, "output was stored in part");
}

static int save(struct store *store, const struct record *record, const struct part *part)
{
    struct world *world = (struct world *)store;
    struct entry *entry = ledger_find(world, record->tenant, record->job_id);

    if (world->disk_is_full || (!entry && world->entry_count == WORLD_MAX_JOBS)) {
        world->fault_of_store.fired++;
        return -ENOSPC;
    }
    if (fault_fires(&world->fault_of_store))
        return -EIO;
    oracle_trace(record->job_id, strlen(record->job_id), "        stored: %s, attempt %d, %s/",
                 status_names[record->status], (int)record->attempt, record->tenant);

    judge_part(part);

    const char *event = entry ? judge_change(world, entry, record) : "submitted";
    entry = entry ? entry : add_entry(world, record);
    entry->record = *record;
    if (event)
        accounts_note_record(world, entry, event);
    if (part)
        keep_part(world, entry, part);
    if (world->exchange)
        world->exchange->changes++;
    return 0;
}

static int load(struct store *store, struct record *record)
{
    struct world *world = (struct world *)store;
    const struct entry *entry = ledger_find(world, record->tenant, record->job_id);

    if (fault_fires(&world->fault_of_store))
        return -EIO;
    if (entry)
        *record = entry->record;
    return entry ? 0 : -ENOENT;
}

static int load_part(struct store *store, const struct record *record, const char *name,
                     struct buffer *into)
{
    struct world *world = (struct world *)store;
    const struct stored_part *stored =
        find_part(ledger_find(world, record->tenant, record->job_id), name);

    if (fault_fires(&world->fault_of_store))
        return -EIO;
    return stored ? buffer_append(into, stored->part.bytes, stored->part.size) : -ENOENT;
}

static int next_unfinished(struct store *store, int64_t *cursor, struct record *record)
{
    struct world *world = (struct world *)store;

    if (fault_fires(&world->fault_of_store))
        return -EIO;
    while ((size_t)*cursor < world->entry_count) {
        *record = world->entries[(*cursor)++]->record;
        if (!record_has_ended(record))
            return 0;
    }
    return -ENOENT;
}

const struct store ledger_store = {
    .load = load,
    .save = save,
    .load_part = load_part,
    .next_unfinished = next_unfinished,
    .expire_next = upkeep_expire_next,
};
