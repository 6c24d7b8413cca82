/*
 * Reads what a launch prints. It is hostile input: anything may be mixed in, and lines may be lost,
 * changed, repeated or endless. Lines count only as far as a digest vouches for them.
 */
#pragma once

#include "lib/probe_format.h"
#include "lib/sha256.h"
#include "runner/base/arena.h"

enum line_kind {
    LINE_OTHER, /* of a probe's own, for the judge that ran it */
    LINE_START,
    LINE_CANARY,
    LINE_REACHED,
    LINE_REFUSED,
    LINE_WORKS,
    LINE_FAILS,
    LINE_UNSURE,
    LINE_SEEN,
    LINE_PROGRESS,
};

/* What became of an attempt that had left the job. */
enum fate {
    FATE_UNSENT,
    FATE_SILENCE,
    FATE_TURNED_AWAY,
};

/* One observation of a probe's. Its text is read here, once. */
struct output_line {
    enum line_kind kind;
    const char *word; /* its kind, as the probe wrote it */
    const char *subject;
    const char *detail;
    const char *route; /* the way that was tried, where the detail is "ROUTE: RESULT"; or "" */
    enum fate fate;
};

struct task_output {
    int number;
    size_t options; /* how many the probe was given, which its first line must confirm */

    struct output_line *lines; /* without the digests */
    size_t count;
    size_t sealed;     /* how many of the lines a digest vouches for */
    bool whole;        /* the last digest came and was right, and nothing came after it */
    const char *fault; /* why no more of it is believed; or NULL */
    struct sha256 said;
    uint64_t sums[2]; /* of the same lines, for a source probe, which has no SHA-256 */
};

struct output {
    struct arena *arena;
    const char *nonce;
    struct task_output *tasks;
    size_t task_count;

    char partial[2 * PROBE_LINE_MAX]; /* the end of the line in hand */
    size_t partial_size;
    size_t kept_bytes;
    size_t total_bytes;
    const char *sought; /* a canary that must not be among the other lines; or NULL */
    bool sighted;
    bool is_source; /* which has no backslash, so a host may quote it */
    bool foreign;   /* there was probe output with another nonce */
    bool hosted;    /* a pack said that it runs inside a program of the service's */
    bool told_exit; /* a pack gave its probe's exit code */
    int exit_code;
    char kernel[40]; /* the boot id that a pack gave; or "" */
    char stray[256]; /* the first line that was no probe's */
};

#define OUTPUT_EACH_SEALED(line, task)                                                             \
    for (const struct output_line *(line) = (task)->lines;                                         \
         (line) && (line) < (task)->lines + (task)->sealed; (line)++)

/* Adds a task to expect. All are added before any output. */
void output_expect(struct output *output, int number, size_t options);

/* Takes the next bytes, split anywhere. */
void output_feed(struct output *output, const char *bytes, size_t size);

const struct task_output *output_task(const struct output *output, int number);
bool output_has_started(const struct output *output);
bool output_is_whole(const struct output *output);

/* The first sealed line of a kind, or NULL. */
const struct output_line *output_find(const struct task_output *task, enum line_kind kind);
