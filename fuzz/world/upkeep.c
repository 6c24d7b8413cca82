/* What the server does as time passes: it lets output expire, and gives up on a failing store. */
#include "fuzz/world/world.h"

enum {
    STALL_MS = 1000
};

int upkeep_expire_next(struct store *store, int64_t ended_by_ms, int64_t budget,
                       struct record *record)
{
    struct world *world = (struct world *)store;
    struct keeping keeping = configuration_keeping(world->setting->model);

    ORACLE_REQUIRE(
        ended_by_ms ==
                (keeping.output_ms < 0 ? INT64_MIN : world->core.now_ms - keeping.output_ms) &&
            budget == (keeping.output_bytes < 0 ? INT64_MAX : keeping.output_bytes),
        ORACLE_LIMIT, "output expires by another rule than the configured one");
    if (fault_fires(&world->fault_of_store))
        return -EIO;
    for (size_t i = 0; i < world->entry_count; i++) {
        struct entry *entry = world->entries[i];

        if (!entry->attempt.ending || entry->attempt.expired ||
            entry->record.ended_at_ms > ended_by_ms)
            continue;
        oracle_trace(entry->record.job_id, strlen(entry->record.job_id), "        expired: %s/",
                     entry->record.tenant);
        entry->parts = NULL;
        entry->attempt.expired = entry->record.output_expired = entry->final = true;
        *record = entry->record;
        accounts_owe(world, (struct log_line){"expired", entry});
        world->events++;
        return 0;
    }
    return -ENOENT;
}

void upkeep_sweep(struct world *world)
{
    for (bool expired = true; expired;) {
        int64_t events = world->events;

        expired = core_expire_one(&world->core);
        ORACLE_REQUIRE(expired == (world->events != events), ORACLE_MODEL,
                       "the server was told that output expired, and none did, or the reverse");
    }
}

bool upkeep_holds_up(const struct entry *entry)
{
    return !entry->attempt.ending && (entry->ending || !entry->attempt.sandbox);
}

void upkeep_after_failure(struct world *world)
{
    if (world->core.now_ms - world->ticked_ms < STALL_MS)
        return;
    accounts_owe(world, (struct log_line){"store-failed", .tenant = "", .cause = strerror(EIO)});
    core_audit_store(&world->core, -EIO);

    world->stalling = true;
    core_refuse_stalled(&world->core);
    world->stalling = false;
    for (const struct link *link = world->links; link < world->links + STEP_LINKS; link++) {
        if (!link->open || link->doomed || link->debts_unsure || link->peer.state == PEER_BROKEN ||
            link->peer.out.size >= PEER_BACKLOG)
            continue;
        for (const struct debt *debt = link->debts; debt; debt = debt->next)
            ORACLE_REQUIRE(!upkeep_holds_up(debt->entry), ORACLE_REPLY_COUNT,
                           "a wait that a failing store holds up has no reply");
    }
}
