/*
 * A dialogue is text, one step a line: a verb, up to three numbers, and for some verbs the rest of
 * the line. Lines with no known verb are skipped, so any bytes are a dialogue. docs/fuzzers.md
 * says what each step does.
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
