/* What the files of the mutator share. */
#pragma once

#include "fuzz/model/node.h"
#include "fuzz/mutator/mutator.h"

enum {
    DRAFT_MOST = 1 << 16 /* a larger input is left to the engine */
};

struct span {
    size_t from, to;
};

/* draft.c */

extern struct pool *const draft_pool; /* emptied before each change */

/* A number below `count`, or 0. */
size_t draft_below(struct draft *draft, size_t count);

static inline bool draft_one_in(struct draft *draft, size_t count)
{
    return draft_below(draft, count) == 0;
}

/* One of the words between the bars of "a|b|c". */
const char *draft_pick(struct draft *draft, const char *words);

/* Small, or at the edge of a power of two or of ten. */
uint64_t draft_number(struct draft *draft);

/* All return false, and change nothing, if the result does not fit. */
bool draft_replace(struct draft *draft, struct span span, const char *bytes, size_t size);
bool draft_write(struct draft *draft, struct span span, const char *format, ...) PRINTF_LIKE(3);

/* A random line of any bytes, with its line break. */
struct span draft_line(struct draft *draft, const char *bytes, size_t size);

/* words.c */

const char *words_key(struct draft *draft);

/* JSON for this key: what the protocol or a policy has there, or nearly. NULL for other keys. */
const char *words_value(struct draft *draft, const char *key);

/* JSON of any type, or nearly JSON. */
const char *words_oddity(struct draft *draft);

/* A request that a client, or a job, might send. */
const char *words_request(struct draft *draft, bool of_job);

/* values.c and lines.c */

bool values_change(struct draft *draft, struct span json);
bool lines_change(struct draft *draft);
bool lines_change_dialogue(struct draft *draft);
