/* Fairness. The next turn goes to the tenant that runs fewest, then to the one whose last turn is
 * longest ago, then to the first in the configuration; and to the job that it queued first. */
#include "fuzz/world/world.h"

static const struct entry *first_queued(const struct world *world, const char *tenant)
{
    const struct entry *first = NULL;

    for (size_t i = 0; i < world->entry_count; i++) {
        const struct entry *entry = world->entries[i];

        if (entry->record.status == STATUS_QUEUED && same_word(entry->record.tenant, tenant) &&
            (!first || entry->attempt.queued_at < first->attempt.queued_at))
            first = entry;
    }
    return first;
}

void turns_judge(struct world *world, const struct entry *entry)
{
    const struct entry *due = NULL;
    int64_t least = INT64_MAX;

    NODE_EACH (tenant, node_get(world->setting->model, "tenants")) {
        const char *name = node_text(tenant, "name");
        const struct entry *first = first_queued(world, name);
        int64_t rank = (ledger_count(world, name, STATUS_RUNNING) << 32) +
                       accounts_tally(world, name)->last_turn;

        if (first && rank < least) {
            due = first;
            least = rank;
        }
    }
    ORACLE_REQUIRE(entry == due, ORACLE_MODEL, "a job got a turn that was another's");
}
