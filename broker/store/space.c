/*
 * Keeps room for the ending of every accepted job, in three ways.
 *
 * New jobs, output and journal entries are refused while they would leave too little. A commit
 * first grows the database's file to the size that it will have, so that the log can always be
 * folded in and then written over. And if another program takes the rest of the disk, a reserve is
 * given up.
 */
#include "broker/store/internal.h"

#include <fcntl.h>
#include <sys/statvfs.h>

enum {
    PAGE_BYTES = 4096,
    GROWTH_BYTES = 64 << 10,
    RESERVE_BYTES = 512 << 10,
    LEFT_FREE_BYTES = 2 << 20,
    ENDING_BYTES = 2 << 10, /* in the database and the audit log */
    TIGHT_BYTES = 16 << 20,
    LOG_PAGES = 1000,
    TIGHT_LOG_PAGES = 16,
    MOST_FREE_PAGES = 256,
};

static int64_t read_number(struct database *database, enum query name)
{
    sqlite3_stmt *query = database->queries[name];
    int64_t number = sqlite3_step(query) == SQLITE_ROW ? sqlite3_column_int64(query, 0) : 0;

    sqlite3_reset(query);
    return number;
}

int space_open(struct database *database, const char *folder, struct problem *problem)
{
    AUTO_CLOSE int parent = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);

    database->reserve =
        parent < 0 ? -1 : openat(parent, "reserve", O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (database->reserve < 0)
        return problem_system(problem, negative_errno(), "%s/reserve", folder);
    sqlite3_file_control(database->handle, "main", SQLITE_FCNTL_CHUNK_SIZE, &(int){GROWTH_BYTES});
    return 0;
}

bool space_allows(struct database *database, size_t size)
{
    struct statvfs disk;

    if (fstatvfs(database->reserve, &disk) < 0 || disk.f_blocks == 0)
        return true;

    /* What is written lies in the log and in the database at once. */
    int64_t needed = LEFT_FREE_BYTES + database->unfinished * ENDING_BYTES + 2 * (int64_t)size;
    int64_t spare = (int64_t)(disk.f_bavail * disk.f_frsize) - needed;

    sqlite3_wal_autocheckpoint(database->handle, spare < TIGHT_BYTES ? TIGHT_LOG_PAGES : LOG_PAGES);
    if (spare < 0)
        return spare + read_number(database, FREE_PAGE_COUNT) * PAGE_BYTES >= 0;
    if (!database->has_reserve) /* where the file system cannot, the broker does without */
        fallocate(database->reserve, FALLOC_FL_KEEP_SIZE, 0, RESERVE_BYTES);
    database->has_reserve = true;
    return true;
}

int space_claim(struct database *database)
{
    sqlite3_int64 size = read_number(database, PAGE_COUNT) * PAGE_BYTES;

    return sqlite3_file_control(database->handle, "main", SQLITE_FCNTL_SIZE_HINT, &size) ? -ENOSPC
                                                                                         : 0;
}

void space_rewind_log(struct database *database)
{
    sqlite3_wal_checkpoint(database->handle, NULL);
}

void space_give_up_reserve(struct database *database)
{
    if (ftruncate(database->reserve, 0) == 0)
        database->has_reserve = false;
}

/* A file that schema 1 made cannot shrink, and uses its free pages again. */
void space_return_pages(struct database *database)
{
    if (read_number(database, FREE_PAGE_COUNT) > MOST_FREE_PAGES)
        sqlite3_exec(database->handle, "PRAGMA incremental_vacuum(256)", NULL, NULL, NULL);
}
