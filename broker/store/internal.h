/* What the files of the SQLite store share. */
#pragma once

#include "broker/store/database.h"

#include <sqlite3.h>

enum query {
    BEGIN,
    COMMIT,
    ROLLBACK,
    LOAD,
    SAVE,
    LOAD_PART,
    SAVE_PART,
    NEXT_UNFINISHED,
    COUNT_BYTES,
    NEXT_EXPIRED,
    NEXT_OVER_BUDGET,
    DROP_PARTS,
    MARK_EXPIRED,
    PAGE_COUNT,
    FREE_PAGE_COUNT,
    QUERY_COUNT,
};

/* The columns of a record, as every query lists them. */
enum column {
    COLUMN_TENANT,
    COLUMN_JOB_ID,
    COLUMN_DIGEST,
    COLUMN_STATUS,
    COLUMN_REASON,
    COLUMN_CLASS,
    COLUMN_SANDBOX,
    COLUMN_DETAIL,
    COLUMN_ATTEMPT,
    COLUMN_EXIT_CODE,
    COLUMN_SIGNAL,
    COLUMN_STARTED_AT,
    COLUMN_DURATION,
    COLUMN_CPU,
    COLUMN_PEAK_MEMORY,
    COLUMN_ENDED_AT,
    COLUMN_EXPIRED,
    COLUMN_ROWID,
};

struct database {
    struct store store;
    sqlite3 *handle;
    sqlite3_stmt *queries[QUERY_COUNT];
    int reserve;        /* an empty file that holds some of the disk */
    bool has_reserve;   /* false while that space has been given up */
    int64_t unfinished; /* jobs whose ending will need room */
};

/* schema.c: opens the file, brings it to the newest schema and prepares the queries. */
int schema_open(struct database *database, const char *path, struct problem *problem);

/* space.c */

int space_open(struct database *database, const char *folder, struct problem *problem);

/* Before each write. Returns whether `size` more bytes would leave enough for every ending. */
bool space_allows(struct database *database, size_t size);

/* Before a commit: takes from the disk all that it will need. 0 or -ENOSPC. */
int space_claim(struct database *database);

/* Lets the next write start at the beginning of the log, where it needs no new space. */
void space_rewind_log(struct database *database);
void space_give_up_reserve(struct database *database);

/* Within a transaction: gives the disk back some of the pages that are no longer used. */
void space_return_pages(struct database *database);
