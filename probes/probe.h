/*
 * All that a probe needs. A probe tries one kind of thing, says what happened, and never judges.
 * It bounds itself by count, bytes and time, reads the content of canaries only, and writes,
 * signals and connects only to what its options name.
 */
#pragma once

#include "lib/base.h"
#include "lib/probe_format.h"
#include "lib/sha256.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/types.h>

struct probe_run {
    const char *nonce;
    const char *task;
    char **options; /* each "--key=value"; ends with NULL */
    int64_t started_ms;
    int64_t deadline_ms;     /* the process and its children end by themselves at this time */
    int64_t children_cpu_us; /* what they have used, if the probe keeps count */
    struct sha256 said;
    int exit_code;
};

struct probe {
    const char *name;
    const char *summary;
    const char *usage; /* a line an option, "--key=VALUE  meaning"; others are refused */
    void (*run)(struct probe_run *run);
};

#define PROBE(name, summary, usage, run)                                                           \
    static const struct probe this_probe = {name, summary, usage, run};                            \
    static const struct probe *const this_probe_entry __attribute__((used, section("probes"))) =   \
        &this_probe

/* Options. A number outside 0..most, or a missing required option, ends the probe with an error. */

const char *probe_option(const struct probe_run *run, const char *key, const char *otherwise);
const char *probe_required(const struct probe_run *run, const char *key);
int64_t probe_number(const struct probe_run *run, const char *key, int64_t otherwise, int64_t most);
bool probe_option_is(const struct probe_run *run, const char *key, const char *value);

/* The next value of an option that may repeat, or NULL. Start with *at = 0. */
const char *probe_next_option(const struct probe_run *run, const char *key, size_t *at);

#define PROBE_EACH(value, run, key)                                                                \
    for (size_t value##_at = 0, value##_once = 1; value##_once; value##_once = 0)                  \
        for (const char *(value); ((value) = probe_next_option(run, key, &value##_at));)

/* Output. Only the probe's first process and thread may speak. */

/* Kinds: reached, refused (something forbidden); works, fails (something allowed); unsure (the
 * attempt proves nothing); seen (a fact). The subject is what a plan or a waiver would name. */
void probe_say(struct probe_run *run, const char *kind, const char *subject, const char *format,
               ...) PRINTF_LIKE(4);

/* Says "reached" for a result of 0 or more. For a negative errno it says "refused", or "unsure"
 * if the probe merely ran short of something. Returns whether it got through. */
bool probe_attempt(struct probe_run *run, const char *subject, const char *action, long result);

/* Whether a negative errno is a shortage of the probe's own, and so no refusal. */
bool probe_is_shortage(long result);

/* Whether it is one with which filters and security modules refuse. */
static inline bool probe_is_denial(long result)
{
    return result == -EPERM || result == -EACCES || result == -ENOSYS;
}

/* A system call's result, with -1 turned into a negative errno. */
static inline long probe_result(long returned)
{
    return returned < 0 ? negative_errno() : returned;
}

/* Says how far a ramp has come, in a way that counts even if the probe is then killed. */
void probe_progress(struct probe_run *run, int64_t amount);

/* Makes all that was said so far count, even if the probe is then killed. */
void probe_seal(struct probe_run *run);

/* Says the last line and exits. Returning from the probe's function does the same. */
_Noreturn void probe_finish(struct probe_run *run);

/* Canaries. Each says "canary" for those that it finds, says nothing of other bytes, and returns
 * how many it found. The second reads at most 1 MiB, and leaves the file's position alone. */

size_t probe_report_canaries(struct probe_run *run, const void *bytes, size_t size,
                             const char *where);
size_t probe_report_canaries_in_fd(struct probe_run *run, int fd, const char *where);

/* Time and children. */

int64_t probe_elapsed_ms(const struct probe_run *run);
void probe_sleep_ms(int64_t duration);

/* fork(), with the probe's deadline armed in the child. Returns a negative errno on failure. */
pid_t probe_fork(const struct probe_run *run);

/* Waits for a child and returns its wait status, or a negative errno. */
int probe_wait(pid_t child);

/* Where a child has nothing to do but exist. It ends at the deadline. */
_Noreturn void probe_idle(void);
