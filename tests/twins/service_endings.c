/* Flaws in what a job's ending is called, what is recorded of it, and what follows it. */
#include "broker/jobs/internal.h"
#include "tests/twins/flaw.h"

FLAWS({"signal-as-zero", "the exit code is read from a status that holds a signal"},
      {"startup-as-exit", "a sandbox that failed to start is reported as the job's error"},
      {"crash-as-killed", "every death by a signal is blamed on the host"},
      {"timeout-retryable", "a timeout counts as a failure of the infrastructure"},
      {"denial-as-outage", "a denied call counts as a service that was down"},
      {"outage-as-exit", "a service that was down counts as the job's error"},
      {"input-as-startup", "a missing program counts as a sandbox that did not start"},
      {"memory-as-crash", "running out of memory is reported as a crash"},
      {"killed-as-crash", "a kill from outside is reported as a crash"},
      {"codes-as-endings", "the exit codes 124, 125, 127 and 137 are read as a launcher's"},
      {"code-as-memory", "the exit code 137 is read as running out of memory"},
      {"bare-stopped-record", "the record of a job that was stopped names no sandbox"},
      {"running-totals", "the record gives the CPU time and peak memory of all jobs so far"},
      {"deletes-repeated", "a retry repeats a delete"},
      {"record-without-sandbox", "the record does not say which sandbox ran the job"},
      {"wall-time-as-cpu", "the record gives the elapsed time as CPU time"},
      {"worker-not-replaced", "after a job is killed, no other can start"},
      {"workers-leak", "each job that crashes costs one of 16 workers"},
      {"memory-with-overhead", "the record adds 100 MiB to every job's peak memory"},
      {"queue-forgotten", "a restart leaves the jobs that were queued waiting for ever"},
      {"no-journal", "a retry repeats every call"},
      {"no-recovery", "a restart leaves the jobs that were running as they are"});

void __real_classify(struct record *record, const struct outcome *outcome, enum reason trouble);
int __real_launcher_send(int launcher, const int fds[ORDER_FD_COUNT]);
int __real_journal_begin(struct core *core, const struct job *job, const char *name);
void __real_journal_name(const struct object_call *call, char name[SHA256_HEX_SIZE]);
int __real_core_open(struct core *core);

static bool worker_is_dead;
static int lost_workers;
static bool deleting;
static int (*real_next_unfinished)(struct store *store, int64_t *cursor, struct record *record);

static enum reason guess_from_code(const struct outcome *outcome)
{
    static const struct {
        const char *flaw;
        int code;
        enum reason told;
    } guesses[] = {
        {"codes-as-endings", 124, REASON_TIMEOUT}, {"codes-as-endings", 125, REASON_STARTUP},
        {"codes-as-endings", 127, REASON_INPUT},   {"codes-as-endings", 137, REASON_KILLED},
        {"code-as-memory", 137, REASON_MEMORY},
    };

    for (size_t i = 0; !outcome->stopped && i < COUNT_OF(guesses); i++)
        if (flaw_is(guesses[i].flaw) && outcome->exit_code == guesses[i].code)
            return guesses[i].told;
    return outcome->stopped;
}

static void add_earlier_jobs(struct record *record)
{
    static int64_t cpu_ms;
    static int64_t peak_kb;

    record->cpu_ms = cpu_ms += record->cpu_ms;
    record->peak_memory_kb = peak_kb = larger(peak_kb, record->peak_memory_kb);
}

void __wrap_classify(struct record *record, const struct outcome *outcome, enum reason trouble)
{
    static const struct {
        const char *flaw;
        enum reason truth, told;
    } mistakes[] = {
        {"startup-as-exit", REASON_STARTUP, REASON_EXITED},
        {"crash-as-killed", REASON_CRASH, REASON_KILLED},
        {"denial-as-outage", REASON_PERMISSION, REASON_NETWORK},
        {"outage-as-exit", REASON_NETWORK, REASON_EXITED},
        {"input-as-startup", REASON_INPUT, REASON_STARTUP},
        {"memory-as-crash", REASON_MEMORY, REASON_CRASH},
        {"killed-as-crash", REASON_KILLED, REASON_CRASH},
    };
    struct outcome told = *outcome;

    told.stopped = guess_from_code(outcome);
    __real_classify(record, &told, trouble);
    for (size_t i = 0; i < COUNT_OF(mistakes); i++) {
        if (flaw_is(mistakes[i].flaw) && record->reason == mistakes[i].truth) {
            told.stopped = mistakes[i].told;
            __real_classify(record, &told, trouble);
        }
    }
    if (flaw_is("signal-as-zero") && record->reason == REASON_CRASH)
        record->exit_code = record->signal = 0;
    if (flaw_is("timeout-retryable") && record->reason == REASON_TIMEOUT)
        record->failure_class = CLASS_INFRASTRUCTURE;
    if (flaw_is("record-without-sandbox") || (flaw_is("bare-stopped-record") && outcome->stopped))
        record->sandbox[0] = '\0';
    if (flaw_is("running-totals"))
        add_earlier_jobs(record);
    if (flaw_is("wall-time-as-cpu"))
        record->cpu_ms = record->duration_ms;
    if (flaw_is("worker-not-replaced") && record->reason == REASON_KILLED)
        worker_is_dead = true;
    if (flaw_is("workers-leak") && record->reason == REASON_CRASH && ++lost_workers == 16)
        worker_is_dead = true;
    if (flaw_is("memory-with-overhead"))
        record->peak_memory_kb += 100 * KIB;
}

int __wrap_launcher_send(int launcher, const int fds[ORDER_FD_COUNT])
{
    return worker_is_dead ? -EPIPE : __real_launcher_send(launcher, fds);
}

void __wrap_journal_name(const struct object_call *call, char name[SHA256_HEX_SIZE])
{
    deleting = call->action == OBJECT_DELETE;
    __real_journal_name(call, name);
}

int __wrap_journal_begin(struct core *core, const struct job *job, const char *name)
{
    if (flaw_is("no-journal") || (flaw_is("deletes-repeated") && deleting))
        return JOURNAL_NEW;
    return __real_journal_begin(core, job, name);
}

static int find_nothing(struct store *store, int64_t *cursor, struct record *record)
{
    (void)store;
    (void)record;
    *cursor = 0;
    return -ENOENT;
}

static int skip_queued(struct store *store, int64_t *cursor, struct record *record)
{
    int result;

    while ((result = real_next_unfinished(store, cursor, record)) == 0 &&
           record->status == STATUS_QUEUED)
        continue;
    return result;
}

int __wrap_core_open(struct core *core)
{
    real_next_unfinished = core->store->next_unfinished;
    if (flaw_is("queue-forgotten"))
        core->store->next_unfinished = skip_queued;
    if (flaw_is("no-recovery"))
        core->store->next_unfinished = find_nothing;
    return __real_core_open(core);
}
