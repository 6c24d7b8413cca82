/* Records and parts as rows. schema.c has the SQL, and space.c looks after the disk. */
#include "broker/store/internal.h"

#include <limits.h>
#include <stdio.h>

enum {
    EMPTY_OUTPUT_MAX = 128 /* bytes, as JSON */
};

/* One transaction's work. */
typedef int (*change)(struct database *database, const struct record *record,
                      const struct part *part);

static void reset(sqlite3_stmt **query)
{
    sqlite3_reset(*query);
    sqlite3_clear_bindings(*query);
}

#define AUTO_RESET __attribute__((cleanup(reset)))

static sqlite3_stmt *query_for_job(struct store *store, enum query name, const struct record *job)
{
    sqlite3_stmt *query = ((struct database *)store)->queries[name];

    sqlite3_bind_text(query, 1, job->tenant, -1, SQLITE_STATIC);
    sqlite3_bind_text(query, 2, job->job_id, -1, SQLITE_STATIC);
    return query;
}

static int run(sqlite3_stmt *statement)
{
    AUTO_RESET sqlite3_stmt *query = statement;
    int result = sqlite3_step(query);

    return result == SQLITE_DONE ? 0 : result == SQLITE_FULL ? -ENOSPC : -EIO;
}

static int fetch(sqlite3_stmt *query)
{
    int result = sqlite3_step(query);

    return result == SQLITE_ROW ? 0 : result == SQLITE_DONE ? -ENOENT : -EIO;
}

static bool read_text(sqlite3_stmt *row, int column, char *into, size_t capacity)
{
    const char *text = (const char *)sqlite3_column_text(row, column);

    return text && (size_t)snprintf(into, capacity, "%s", text) < capacity;
}

static int read_name(sqlite3_stmt *row, int column, const char *const *names, int count)
{
    const char *text = (const char *)sqlite3_column_text(row, column);

    for (int i = 0; text && i < count; i++)
        if (same_text(names[i], text))
            return i;
    return -1;
}

static int fetch_record(sqlite3_stmt *row, struct record *into)
{
    int result = fetch(row);
    if (result < 0)
        return result;

    int status = read_name(row, COLUMN_STATUS, status_names, STATUS_COUNT);
    int reason = read_name(row, COLUMN_REASON, reason_names, REASON_COUNT);
    int failure_class = read_name(row, COLUMN_CLASS, class_names, CLASS_COUNT);
    struct record record = {
        .status = (enum status)status,
        .reason = (enum reason)reason,
        .failure_class = (enum failure_class)failure_class,
        .attempt = sqlite3_column_int64(row, COLUMN_ATTEMPT),
        .exit_code = sqlite3_column_int(row, COLUMN_EXIT_CODE),
        .signal = sqlite3_column_int(row, COLUMN_SIGNAL),
        .started_at_ms = sqlite3_column_int64(row, COLUMN_STARTED_AT),
        .duration_ms = sqlite3_column_int64(row, COLUMN_DURATION),
        .cpu_ms = sqlite3_column_int64(row, COLUMN_CPU),
        .peak_memory_kb = sqlite3_column_int64(row, COLUMN_PEAK_MEMORY),
        .ended_at_ms = sqlite3_column_int64(row, COLUMN_ENDED_AT),
        .output_expired = sqlite3_column_int(row, COLUMN_EXPIRED),
    };
    if (status < 0 || reason < 0 || failure_class < 0 ||
        !read_text(row, COLUMN_TENANT, record.tenant, sizeof record.tenant) ||
        !read_text(row, COLUMN_JOB_ID, record.job_id, sizeof record.job_id) ||
        !read_text(row, COLUMN_DIGEST, record.digest, sizeof record.digest) ||
        !read_text(row, COLUMN_SANDBOX, record.sandbox, sizeof record.sandbox) ||
        !read_text(row, COLUMN_DETAIL, record.detail, sizeof record.detail))
        return -EBADMSG;
    *into = record;
    return 0;
}

static int load(struct store *store, struct record *record)
{
    AUTO_RESET sqlite3_stmt *query = query_for_job(store, LOAD, record);

    return fetch_record(query, record);
}

static int next_unfinished(struct store *store, int64_t *cursor, struct record *record)
{
    AUTO_RESET sqlite3_stmt *query = ((struct database *)store)->queries[NEXT_UNFINISHED];

    sqlite3_bind_int64(query, 1, *cursor);
    int result = fetch_record(query, record);
    if (result < 0)
        return result;
    *cursor = sqlite3_column_int64(query, COLUMN_ROWID);
    ((struct database *)store)->unfinished++;
    return 0;
}

static int load_part(struct store *store, const struct record *record, const char *name,
                     struct buffer *into)
{
    AUTO_RESET sqlite3_stmt *query = query_for_job(store, LOAD_PART, record);

    sqlite3_bind_text(query, 3, name, -1, SQLITE_STATIC);
    int result = fetch(query);
    if (result < 0)
        return result;

    const void *bytes = sqlite3_column_blob(query, 0);
    return bytes ? buffer_append(into, bytes, (size_t)sqlite3_column_bytes(query, 0)) : -EIO;
}

static int save_record(struct store *store, const struct record *record)
{
    const char *const texts[] = {
        record->digest,
        status_names[record->status],
        reason_names[record->reason],
        class_names[record->failure_class],
        record->sandbox,
        record->detail,
    };
    const int64_t numbers[] = {
        record->attempt,     record->exit_code, record->signal,         record->started_at_ms,
        record->duration_ms, record->cpu_ms,    record->peak_memory_kb, record->ended_at_ms,
    };
    sqlite3_stmt *query = query_for_job(store, SAVE, record);
    int column = 3;

    for (size_t i = 0; i < COUNT_OF(texts); i++)
        sqlite3_bind_text(query, column++, texts[i], -1, SQLITE_STATIC);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        sqlite3_bind_int64(query, column++, numbers[i]);
    return run(query);
}

static int save_part(struct store *store, const struct record *record, const struct part *part)
{
    sqlite3_stmt *query = query_for_job(store, SAVE_PART, record);

    sqlite3_bind_text(query, 3, part->name, -1, SQLITE_STATIC);
    sqlite3_bind_blob64(query, 4, part->bytes, part->size, SQLITE_STATIC);
    return run(query);
}

static int write_job(struct database *database, const struct record *record,
                     const struct part *part)
{
    struct store *store = &database->store;
    int result = save_record(store, record);

    if (result == 0 && part)
        result = save_part(store, record, part);
    if (result == 0 && (record_has_ended(record) || record->attempt > 1))
        result = run(query_for_job(store, COUNT_BYTES, record));
    return result;
}

static int drop_parts(struct database *database, const struct record *record,
                      const struct part *part)
{
    int result = run(query_for_job(&database->store, DROP_PARTS, record));

    (void)part;
    space_return_pages(database);
    return result < 0 ? result : run(query_for_job(&database->store, MARK_EXPIRED, record));
}

static int transact(struct database *database, change apply, const struct record *record,
                    const struct part *part)
{
    int result = run(database->queries[BEGIN]);

    if (result == 0)
        result = apply(database, record, part);
    if (result == 0)
        result = space_claim(database);
    if (result == 0)
        result = run(database->queries[COMMIT]);
    if (result < 0) {
        run(database->queries[ROLLBACK]);
        space_rewind_log(database);
    }
    return result;
}

/* For the changes that lead accepted jobs to their end, or that make room. */
static int insist(struct database *database, change apply, const struct record *record,
                  const struct part *part)
{
    for (int tries = 0; tries < 2; tries++) /* the first failure rewinds the log */
        if (transact(database, apply, record, part) == 0)
            return 0;
    space_give_up_reserve(database);
    return transact(database, apply, record, part);
}

static int note(struct store *store, int result)
{
    if (result < 0)
        store->write_error = result;
    return result;
}

static int save(struct store *store, const struct record *record, const struct part *part)
{
    struct database *database = (struct database *)store;
    bool queued = record->status == STATUS_QUEUED, ended = record_has_ended(record);
    bool essential = part ? ended && part->size <= EMPTY_OUTPUT_MAX : !queued;
    bool fits = space_allows(database, part ? part->size : 0);
    int result = essential ? insist(database, write_job, record, part)
                 : fits    ? transact(database, write_job, record, part)
                           : -ENOSPC;

    if (result == 0)
        database->unfinished += queued - ended;
    return note(store, result);
}

static int find(struct database *database, enum query name, int64_t bound, struct record *record)
{
    AUTO_RESET sqlite3_stmt *query = database->queries[name];

    sqlite3_bind_int64(query, 1, bound);
    return fetch_record(query, record);
}

static int expire_next(struct store *store, int64_t ended_by_ms, int64_t budget,
                       struct record *record)
{
    struct database *database = (struct database *)store;
    int result = find(database, NEXT_EXPIRED, ended_by_ms, record);

    if (result == -ENOENT)
        result = find(database, NEXT_OVER_BUDGET, budget, record);
    if (result < 0)
        return result;
    record->output_expired = true;
    return note(store, insist(database, drop_parts, record, NULL));
}

int database_open(const char *folder, struct store **store, struct problem *problem)
{
    char path[PATH_MAX];

    if ((size_t)snprintf(path, sizeof path, "%s%s/jobs.db", *folder == '/' ? "" : "./", folder) >=
        sizeof path)
        return problem_system(problem, -ENAMETOOLONG, "%s", folder);

    struct database *database = calloc(1, sizeof *database);
    if (!database)
        return problem_system(problem, -ENOMEM, "%s", path);
    database->store = (struct store){load, save, load_part, next_unfinished, expire_next};
    database->reserve = -1;

    int result = schema_open(database, path, problem);
    if (result == 0)
        result = space_open(database, folder, problem);
    if (result < 0)
        database_close(&database->store);
    else
        *store = &database->store;
    return result;
}

void database_close(struct store *store)
{
    struct database *database = (struct database *)store;

    if (!database)
        return;
    for (size_t i = 0; i < QUERY_COUNT; i++)
        sqlite3_finalize(database->queries[i]);
    sqlite3_close(database->handle);
    close_and_clear(&database->reserve);
    free(database);
}
