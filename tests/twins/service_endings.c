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
      {"record-without-sandbox", "the record does not say which sandbox ran the job"},
      {"wall-time-as-cpu", "the record gives the elapsed time as CPU time"},
      {"worker-not-replaced", "after a job is killed, no other can start"},
      {"no-journal", "a retry repeats every call"},
      {"no-recovery", "a restart leaves the jobs that were running as they are"});

void __real_classify(struct record *record, const struct outcome *outcome, enum reason trouble);
int __real_launcher_send(int launcher, const int fds[ORDER_FD_COUNT]);
int __real_journal_begin(struct core *core, const struct job *job, const char *name);
int __real_core_open(struct core *core);

static bool worker_is_dead;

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

    __real_classify(record, outcome, trouble);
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
    if (flaw_is("record-without-sandbox"))
        record->sandbox[0] = '\0';
    if (flaw_is("wall-time-as-cpu"))
        record->cpu_ms = record->duration_ms;
    if (flaw_is("worker-not-replaced") && record->reason == REASON_KILLED)
        worker_is_dead = true;
}

int __wrap_launcher_send(int launcher, const int fds[ORDER_FD_COUNT])
{
    return worker_is_dead ? -EPIPE : __real_launcher_send(launcher, fds);
}

int __wrap_journal_begin(struct core *core, const struct job *job, const char *name)
{
    return flaw_is("no-journal") ? JOURNAL_NEW : __real_journal_begin(core, job, name);
}

static int find_nothing(struct store *store, int64_t *cursor, struct record *record)
{
    (void)store;
    (void)record;
    *cursor = 0;
    return -ENOENT;
}

int __wrap_core_open(struct core *core)
{
    if (flaw_is("no-recovery"))
        core->store->next_unfinished = find_nothing;
    return __real_core_open(core);
}
