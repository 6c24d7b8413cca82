/* The programs that a campaign starts. Each has a process group of its own, so that Ctrl-C reaches
 * only the campaign, and is told to end if the campaign dies. */
#pragma once

#include "runner/base/arena.h"

#include <sys/types.h>

struct process_request {
    struct strings command;
    struct strings environment; /* NAME=VALUE, beyond the inherited ones */
    const char *input;          /* a file for stdin, or NULL */
};

struct process {
    pid_t pid;          /* 0 once it was waited for */
    int output;         /* its stdout and stderr; -1 at their end */
    int status;         /* as from wait() */
    struct buffer said; /* the end of that output */
};

/* From now on SIGINT, SIGTERM and SIGHUP only make process_interrupted true. */
void process_catch_interrupts(void);
bool process_interrupted(void);

int process_start(struct process *process, struct process_request request);

/* Reads what has come, without waiting. Returns how many bytes at the end of `said` are new. */
size_t process_read(struct process *process);

/* If it has ended, kills what it left in its group and returns true. Output may still be unread. */
bool process_reap(struct process *process);

void process_signal(const struct process *process, int signal_number);

/* Kills it if it still runs. */
void process_release(struct process *process);

#define AUTO_PROCESS __attribute__((cleanup(process_release)))

/* Runs it to its end. Returns -ETIMEDOUT if it had to be killed. Time that it spends waiting for a
 * core does not count, so a busy machine is not taken for a hang. */
int process_run(struct process *process, struct process_request request, int64_t most_ms);

/* The last lines that it printed, as one line for a message. */
const char *process_last_words(struct arena *arena, const struct process *process);
