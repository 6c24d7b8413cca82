/* From an input that an engine died of, to a finding. Such an input is taken out of the corpus. */
#pragma once

#include "runner/fuzz/fuzz.h"

/* An input counts here only if it fails when replayed. Returns whether it did. */
bool triage_retry(struct fuzz_run *run, const char *path);

/* `said` is what the engine printed. No crash is dropped: what is no finding is an error. */
void triage_crash(struct fuzz_run *run, const char *path, const char *said);

/* An input that took longer than the engine would wait. */
void triage_stall(struct fuzz_run *run, const char *path);
