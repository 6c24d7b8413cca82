/*
 * Where jobs outlast the broker. A job is a record and some named parts: its request, its output,
 * and a line of the journal for each of its effects. A write is whole or absent, and lasts once it
 * has returned 0. Every call may fail with a negative errno.
 */
#pragma once

#include "broker/protocol/record.h"

#define PART_REQUEST "request"
#define PART_OUTPUT "output"

struct part {
    const char *name;
    const char *bytes;
    size_t size;
};

struct store {
    /* Fills in the record whose tenant and job_id are set. -ENOENT if there is none. */
    int (*load)(struct store *store, struct record *record);

    /* Adds or replaces the record, and with it `part` unless that is NULL. */
    int (*save)(struct store *store, const struct record *record, const struct part *part);

    /* Appends a part of the record's job. -ENOENT if there is none. */
    int (*load_part)(struct store *store, const struct record *record, const char *name,
                     struct buffer *into);

    /* Finds the oldest job after *cursor that has not ended, and advances the cursor, which starts
     * at 0. -ENOENT after the last. */
    int (*next_unfinished)(struct store *store, int64_t *cursor, struct record *record);

    /* Removes all parts of one job that ended by `ended_by_ms`, and fills in its record, which
     * stays. If there is none, and the parts of ended jobs have more than `budget` bytes, it takes
     * the oldest of the tenant that has most. -ENOENT if nothing is due. */
    int (*expire_next)(struct store *store, int64_t ended_by_ms, int64_t budget,
                       struct record *record);

    int write_error; /* of the latest write that failed, until its reader clears it */
};
