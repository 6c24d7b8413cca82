#include "fuzz/world/world.h"

#include "fuzz/model/spelling.h"

enum {
    MOST_AGAIN = 1100,     /* enough to pass PEER_MAX_WAITS */
    MOST_WORK = 400 << 10, /* bytes of steps and replies; then the dialogue is cut short */
};

POOL_DEFINE(lasting, 96 << 20);
POOL_DEFINE(scratch, 32 << 20);

static struct setting settings[WORLD_SETTINGS];

static const struct core_actions actions = {
    .start = jobs_on_start,
    .stop = jobs_on_stop,
    .dial = calls_on_dial,
    .wake = replies_on_wake,
    .audit = replies_on_audit,
};

void world_prepare(void)
{
    fault_reach_json();
    settings_load(settings);
}

/* As if it were killed: nothing more is stored, and its jobs and connections are gone. */
static void stop_core(struct world *world)
{
    for (size_t i = 0; i < STEP_LINKS; i++)
        links_close(&world->links[i]);
    memset(world->slots, 0, sizeof world->slots);
    core_close(&world->core);
}

static void start_core(struct world *world, const struct setting *setting)
{
    world->setting = setting;
    world->memory_faults_before_start = fault_of_memory.fired;
    world->strangers = 0;
    world->disk_is_full = false; /* or it could not start */
    memset(world->tallies, 0, sizeof world->tallies);
    for (size_t i = 0; i < world->entry_count; i++) /* the store gives them back in this order */
        world->entries[i]->attempt.queued_at = ++world->events;
    world->recovering = true;
    for (;;) {
        uint64_t faults = world_faults(world);

        world->core = (struct core){.config = &setting->config,
                                    .store = &world->store,
                                    .actions = &actions,
                                    .context = world,
                                    .instance = world->core.instance + 1,
                                    .now_ms = world->core.now_ms};
        if (core_open(&world->core) == 0)
            break;
        ORACLE_REQUIRE(world_faults(world) > faults, ORACLE_MODEL, "the broker cannot start");
        core_close(&world->core);
    }
    world->recovering = false;
}

static size_t take_step(struct world *world, const struct step *step)
{
    struct fault *fault = step->verb == VERB_FAIL_STORE ? &world->fault_of_store : &fault_of_memory;

    switch (step->verb) {
    case VERB_PRINT:
    case VERB_FILE:
    case VERB_END:
    case VERB_STOP:
        jobs_take_step(world, step);
        return 0;
    case VERB_CLOCK:
        world->core.now_ms += step->numbers[0];
        clock_format_utc(world->core.now_ms, world->now);
        upkeep_sweep(world);
        return 0;
    case VERB_SPOIL:
        ledger_spoil(world, step);
        return 0;
    case VERB_FULL:
        world->disk_is_full = step->numbers[0] % 2;
        return 0;
    case VERB_DRAIN:
        world->core.draining = true;
        return 0;
    case VERB_RESTART:
        stop_core(world);
        start_core(world, &settings[step->numbers[0] % WORLD_SETTINGS]);
        return 0;
    case VERB_FAIL_MEMORY:
    case VERB_FAIL_STORE:
        fault->after = step->numbers[0] % 256;
        fault->count = 1 + step->numbers[1] % 8;
        return 0;
    default:
        return links_take_step(world, step);
    }
}

static bool has_slot(const struct world *world, const struct entry *entry)
{
    for (size_t i = 0; i < WORLD_SLOTS; i++)
        if (world->slots[i].entry == entry)
            return true;
    return false;
}

static void judge_progress(const struct world *world)
{
    int64_t room = node_integer(world->setting->model, "concurrency", 0);

    for (size_t i = 0; i < WORLD_SLOTS; i++)
        room -= world->slots[i].job != NULL;
    for (size_t i = 0; i < world->entry_count; i++) {
        const struct entry *entry = world->entries[i];

        if (entry->record.status == STATUS_QUEUED)
            ORACLE_REQUIRE(room == 0 || !settings_find_tenant(world->setting, entry->record.tenant),
                           ORACLE_MODEL, "a job stays queued though there is room");
        else if (entry->record.status == STATUS_RUNNING)
            ORACLE_REQUIRE(!entry->ending && has_slot(world, entry), ORACLE_MODEL,
                           "a job is Running, and has ended or never started");
    }
}

static size_t play_step(struct world *world, const struct step *step)
{
    scratch.used = 0;
    world->faults_before_step = world_faults(world);
    world->work += 16 + step->size;

    struct step stretched = *step;
    if (step->verb == VERB_SEND || step->verb == VERB_ANSWER) {
        stretched.text = spelling_stretch(&scratch, step->text, &stretched.size, MESSAGE_MAX_SIZE);
        world->work += stretched.text == step->text ? 0 : stretched.size / 8;
    }

    size_t requests = take_step(world, &stretched);
    links_settle(world);
    if (core_tick(&world->core)) {
        world->ticked_ms = world->core.now_ms;
        judge_progress(world);
    } else {
        ORACLE_REQUIRE(world_is_faulty(world), ORACLE_MODEL, "a working store was called failing");
        upkeep_after_failure(world);
    }
    links_settle(world);
    accounts_settle(world);
    return requests;
}

size_t world_play(const char *dialogue, size_t size)
{
    struct world world = {.store = ledger_store, .lasting = &lasting, .scratch = &scratch};
    struct step previous = {VERB_CLOCK};
    const char *end = dialogue + size;
    size_t requests = 0;

    lasting.used = scratch.used = 0;
    world.ticked_ms = world.core.now_ms = INT64_C(1800000000000);
    clock_format_utc(world.core.now_ms, world.now);
    start_core(&world, &settings[0]);
    for (struct step step; step_next(&dialogue, end, &step);) {
        uint32_t count = step.verb == VERB_AGAIN ? step.numbers[0] % MOST_AGAIN : 1;

        oracle_trace(step.line, (size_t)(step.text + step.size - step.line), "%s", "");
        previous = step.verb == VERB_AGAIN ? previous : step;
        for (; count > 0 && world.work < MOST_WORK; count--)
            requests += play_step(&world, &previous);
    }
    fault_of_memory = (struct fault){0};
    stop_core(&world);
    return requests;
}
