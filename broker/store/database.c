/*
 * A write-ahead log without a sync at each commit: a commit survives the death of the broker at any
 * moment, and a power cut may lose the latest commits but leaves the database whole.
 */
#include "broker/store/database.h"

#include <limits.h>
#include <sqlite3.h>
#include <stdio.h>
#include <sys/statvfs.h>

enum {
    SCHEMA_VERSION = 1,
    RESERVED_BYTES = 2 << 20, /* new jobs leave this much, so that accepted ones can end */
};

#define COLUMNS                                                                                    \
    "tenant, job_id, digest, status, reason, class, sandbox, detail, attempt, exit_code, signal, " \
    "started_at_ms, duration_ms, cpu_ms, peak_memory_kb"
#define UNFINISHED "status IN ('Queued', 'Running')"

static const char settings[] = "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL;"
                               "PRAGMA synchronous = NORMAL; PRAGMA cache_size = -256;"
                               "PRAGMA journal_size_limit = 4194304; PRAGMA temp_store = MEMORY";

static const char schema[] =
    "BEGIN; CREATE TABLE jobs (tenant TEXT NOT NULL, job_id TEXT NOT NULL, digest TEXT,"
    " status TEXT, reason TEXT, class TEXT, sandbox TEXT, detail TEXT, attempt INTEGER,"
    " exit_code INTEGER, signal INTEGER, started_at_ms INTEGER, duration_ms INTEGER,"
    " cpu_ms INTEGER, peak_memory_kb INTEGER, PRIMARY KEY (tenant, job_id));"
    "CREATE TABLE parts (tenant TEXT NOT NULL, job_id TEXT NOT NULL, name TEXT NOT NULL,"
    " data BLOB, PRIMARY KEY (tenant, job_id, name));"
    "PRAGMA user_version = 1; COMMIT";

enum query {
    BEGIN,
    COMMIT,
    ROLLBACK,
    LOAD,
    SAVE,
    LOAD_PART,
    SAVE_PART,
    NEXT_UNFINISHED,
    QUERY_COUNT,
};

static const char *const query_texts[QUERY_COUNT] = {
    [BEGIN] = "BEGIN",
    [COMMIT] = "COMMIT",
    [ROLLBACK] = "ROLLBACK",
    [LOAD] = ("SELECT " COLUMNS " FROM jobs WHERE tenant = ? AND job_id = ?"),
    [SAVE] = ("INSERT INTO jobs (" COLUMNS ") VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?,?) ON CONFLICT"
              " DO UPDATE SET status = ?4, reason = ?5, class = ?6, sandbox = ?7, detail = ?8,"
              " attempt = ?9, exit_code = ?10, signal = ?11, started_at_ms = ?12,"
              " duration_ms = ?13, cpu_ms = ?14, peak_memory_kb = ?15"),
    [LOAD_PART] = "SELECT data FROM parts WHERE tenant = ? AND job_id = ? AND name = ?",
    [SAVE_PART] = "INSERT OR REPLACE INTO parts VALUES (?,?,?,?)",
    [NEXT_UNFINISHED] = ("SELECT " COLUMNS ", rowid FROM jobs WHERE rowid > ? AND " UNFINISHED
                         " ORDER BY rowid LIMIT 1"),
};

struct database {
    struct store store;
    const char *folder;
    sqlite3 *handle;
    sqlite3_stmt *queries[QUERY_COUNT];
};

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

    int status = read_name(row, 3, status_names, STATUS_COUNT);
    int reason = read_name(row, 4, reason_names, REASON_COUNT);
    int failure_class = read_name(row, 5, class_names, CLASS_COUNT);
    struct record record = {
        .status = (enum status)status,
        .reason = (enum reason)reason,
        .failure_class = (enum failure_class)failure_class,
        .attempt = sqlite3_column_int64(row, 8),
        .exit_code = sqlite3_column_int(row, 9),
        .signal = sqlite3_column_int(row, 10),
        .started_at_ms = sqlite3_column_int64(row, 11),
        .duration_ms = sqlite3_column_int64(row, 12),
        .cpu_ms = sqlite3_column_int64(row, 13),
        .peak_memory_kb = sqlite3_column_int64(row, 14),
    };
    if (status < 0 || reason < 0 || failure_class < 0 ||
        !read_text(row, 0, record.tenant, sizeof record.tenant) ||
        !read_text(row, 1, record.job_id, sizeof record.job_id) ||
        !read_text(row, 2, record.digest, sizeof record.digest) ||
        !read_text(row, 6, record.sandbox, sizeof record.sandbox) ||
        !read_text(row, 7, record.detail, sizeof record.detail))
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
    if (result == 0)
        *cursor = sqlite3_column_int64(query, 15);
    return result;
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
        record->duration_ms, record->cpu_ms,    record->peak_memory_kb,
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

static bool has_room(const struct database *database, size_t size)
{
    struct statvfs disk;

    return statvfs(database->folder, &disk) < 0 || disk.f_blocks == 0 ||
           disk.f_bavail * disk.f_frsize >= RESERVED_BYTES + size;
}

static int save(struct store *store, const struct record *record, const struct part *part)
{
    struct database *database = (struct database *)store;

    if (record->status == STATUS_QUEUED && !has_room(database, part ? part->size : 0))
        return -ENOSPC;

    int result = run(database->queries[BEGIN]);
    if (result == 0)
        result = save_record(store, record);
    if (result == 0 && part)
        result = save_part(store, record, part);
    if (result == 0)
        result = run(database->queries[COMMIT]);
    if (result < 0) {
        run(database->queries[ROLLBACK]);
        /* On a full disk, a log that has been folded in can at least be written over. */
        sqlite3_wal_checkpoint(database->handle, NULL);
    }
    return result;
}

static int read_version(void *version, int count, char **values, char **names)
{
    (void)count, (void)names;
    *(long *)version = strtol(values[0], NULL, 10);
    return 0;
}

static int prepare(struct database *database, const char *path, struct problem *problem)
{
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    long version = 0;

    bool failed =
        sqlite3_open_v2(path, &database->handle, flags, NULL) ||
        sqlite3_exec(database->handle, settings, NULL, NULL, NULL) ||
        sqlite3_exec(database->handle, "PRAGMA user_version", read_version, &version, NULL) ||
        (version == 0 && sqlite3_exec(database->handle, schema, NULL, NULL, NULL));
    if (version > SCHEMA_VERSION)
        return problem_set(problem, -EPROTO, "%s: schema %ld is newer than this broker's, %d", path,
                           version, SCHEMA_VERSION);
    for (size_t i = 0; !failed && i < QUERY_COUNT; i++)
        failed = sqlite3_prepare_v3(database->handle, query_texts[i], -1, SQLITE_PREPARE_PERSISTENT,
                                    &database->queries[i], NULL);
    return failed ? problem_set(problem, -EIO, "%s: %s", path, sqlite3_errmsg(database->handle))
                  : 0;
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
    database->store = (struct store){load, save, load_part, next_unfinished};
    database->folder = folder;

    int result = prepare(database, path, problem);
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
    free(database);
}
