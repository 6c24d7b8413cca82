/*
 * A dialogue is text, one step a line: a verb, up to three numbers, and for some verbs the rest of
 * the line. Lines with no known verb are skipped, so any bytes are a dialogue.
 *
 *   send LINK JSON, raw LINK BYTES      the link sends a frame, or any bytes
 *   shut LINK, close LINK               it stops sending, or goes away
 *   hold LINK, read LINK                it stops reading replies, or resumes
 *   answer LINK HTTP, unreachable LINK  the broker's call for a job ends
 *   print JOB STREAM SIZE               the job writes to a stream
 *   file JOB SIZE NAME                  the job writes a file
 *   end JOB CODE SIGNAL                 the job ends
 *   stop JOB REASON CODE                the sandbox ends it
 *   clock MS, drain                     time passes, or the broker begins to shut down
 *   restart N                           the broker is killed, and starts with one of three
 *                                       configurations
 *   fail-memory AFTER MORE              after AFTER allocations, one fails, and then MORE
 *   fail-store AFTER MORE               the same for calls to the store
 *   full 1, full 0                      the store takes no writes, or takes them again
 *   spoil JOB HOW                       a stored request is removed or damaged
 *   again N                             the previous step is repeated
 *
 * In "raw" and "answer", %XX is a byte. In "send" and "answer", <N*PIECE> repeats a piece.
 */
#pragma once

#include "lib/base.h"

enum {
    STEP_CLIENTS = 4, /* links 0 to 3; links 4 to 7 are channels of the running jobs */
    STEP_LINKS = 8,
};

enum verb {
    VERB_SEND,
    VERB_RAW,
    VERB_SHUT,
    VERB_CLOSE,
    VERB_HOLD,
    VERB_READ,
    VERB_ANSWER,
    VERB_UNREACHABLE,
    VERB_PRINT,
    VERB_FILE,
    VERB_END,
    VERB_STOP,
    VERB_CLOCK,
    VERB_DRAIN,
    VERB_RESTART,
    VERB_FAIL_MEMORY,
    VERB_FAIL_STORE,
    VERB_SPOIL,
    VERB_FULL,
    VERB_AGAIN,
    VERB_COUNT,
};

struct verb_form {
    const char *name;
    size_t number_count;
};

extern const struct verb_form verb_forms[VERB_COUNT];

struct step {
    enum verb verb;
    uint32_t numbers[3]; /* 0 where missing */
    const char *text;
    size_t size;
    const char *line; /* ends where `text` ends */
};

/* Reads the next step and advances *at. Returns false at the end. */
bool step_next(const char **at, const char *end, struct step *step);

/* Copies the step's text with each %XX as one byte. Returns the size, at most step->size. */
size_t step_unescape(const struct step *step, char *into);
