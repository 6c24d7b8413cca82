/*
 * The tables, the steps from each older schema, and the queries.
 *
 * A write-ahead log without a sync at each commit: a commit survives the death of the broker at any
 * moment, and a power cut may lose the latest commits but leaves the database whole.
 * The SQL is that of SQLite 3.34, which RHEL 9 has.
 */
#include "broker/store/internal.h"

/* Only a new file can take these, and setting them is a write. */
static const char layout[] = "PRAGMA page_size = 4096; PRAGMA auto_vacuum = INCREMENTAL";

static const char settings[] = "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
                               "PRAGMA cache_size = -256; PRAGMA journal_size_limit = 4194304;"
                               "PRAGMA temp_store = MEMORY; PRAGMA secure_delete = FAST";

/* Each leads from the schema of its index to the next. A released step never changes. */
static const char *const upgrades[] = {
    "CREATE TABLE jobs (tenant TEXT NOT NULL, job_id TEXT NOT NULL, digest TEXT,"
    " status TEXT, reason TEXT, class TEXT, sandbox TEXT, detail TEXT, attempt INTEGER,"
    " exit_code INTEGER, signal INTEGER, started_at_ms INTEGER, duration_ms INTEGER,"
    " cpu_ms INTEGER, peak_memory_kb INTEGER, PRIMARY KEY (tenant, job_id));"
    "CREATE TABLE parts (tenant TEXT NOT NULL, job_id TEXT NOT NULL, name TEXT NOT NULL,"
    " data BLOB, PRIMARY KEY (tenant, job_id, name));"
    "PRAGMA user_version = 1",

    /* `bytes` is the size of the parts that may expire: 0 until the job has ended. For a job of
     * schema 1, which was promised to stay, it is NULL. */
    "ALTER TABLE jobs ADD COLUMN ended_at_ms INTEGER;"
    "ALTER TABLE jobs ADD COLUMN expired INTEGER;"
    "ALTER TABLE jobs ADD COLUMN bytes INTEGER;"
    "CREATE INDEX expiring ON jobs (tenant, ended_at_ms) WHERE bytes > 0;"
    "CREATE TABLE usage (tenant TEXT PRIMARY KEY, bytes INTEGER NOT NULL) WITHOUT ROWID;"
    "CREATE TRIGGER count_usage AFTER UPDATE OF bytes ON jobs WHEN new.bytes != old.bytes BEGIN"
    " INSERT INTO usage VALUES (new.tenant, new.bytes - old.bytes)"
    " ON CONFLICT (tenant) DO UPDATE SET bytes = bytes + excluded.bytes; END;"
    "PRAGMA user_version = 2",
};

#define WRITTEN                                                                                    \
    "tenant, job_id, digest, status, reason, class, sandbox, detail, attempt, exit_code, signal, " \
    "started_at_ms, duration_ms, cpu_ms, peak_memory_kb, ended_at_ms"
#define RECORDS "SELECT " WRITTEN ", expired, rowid FROM jobs "
#define OF_JOB "tenant = ?1 AND job_id = ?2"
#define UNFINISHED "status IN ('Queued', 'Running')"

static const char *const query_texts[QUERY_COUNT] = {
    [BEGIN] = "BEGIN",
    [COMMIT] = "COMMIT",
    [ROLLBACK] = "ROLLBACK",
    [LOAD] = (RECORDS "WHERE " OF_JOB),
    [SAVE] = ("INSERT INTO jobs (" WRITTEN ", bytes) VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,0)"
              " ON CONFLICT (tenant, job_id) DO UPDATE"
              " SET status = ?4, reason = ?5, class = ?6, sandbox = ?7,"
              " detail = ?8, attempt = ?9, exit_code = ?10, signal = ?11, started_at_ms = ?12,"
              " duration_ms = ?13, cpu_ms = ?14, peak_memory_kb = ?15, ended_at_ms = ?16"),
    [LOAD_PART] = ("SELECT data FROM parts WHERE " OF_JOB " AND name = ?3"),
    [SAVE_PART] = "INSERT OR REPLACE INTO parts VALUES (?,?,?,?)",
    [NEXT_UNFINISHED] = (RECORDS "WHERE rowid > ? AND " UNFINISHED " ORDER BY rowid LIMIT 1"),
    [COUNT_BYTES] = ("UPDATE jobs SET bytes = iif(" UNFINISHED ", 0, (SELECT sum(length(data)"
                     " + 2 * length(?1 || ?2 || name)) FROM parts WHERE " OF_JOB "))"
                     " WHERE " OF_JOB " AND bytes NOT NULL"),
    [NEXT_EXPIRED] = (RECORDS "WHERE tenant IN (SELECT tenant FROM usage) AND bytes > 0"
                              " AND ended_at_ms <= ? LIMIT 1"),
    [NEXT_OVER_BUDGET] =
        (RECORDS "WHERE (SELECT sum(bytes) FROM usage) > ? AND bytes > 0"
                 " AND tenant = (SELECT tenant FROM usage ORDER BY bytes DESC LIMIT 1)"
                 " ORDER BY ended_at_ms LIMIT 1"),
    [DROP_PARTS] = ("DELETE FROM parts WHERE " OF_JOB),
    [MARK_EXPIRED] = ("UPDATE jobs SET expired = 1, bytes = 0 WHERE " OF_JOB),
    [PAGE_COUNT] = "PRAGMA page_count",
    [FREE_PAGE_COUNT] = "PRAGMA freelist_count",
};

static int read_version(void *version, int count, char **values, char **names)
{
    (void)count, (void)names;
    *(size_t *)version = strtoul(values[0], NULL, 10);
    return 0;
}

/* Returns whether it worked. If not, closing the database undoes what was begun. */
static bool upgrade(sqlite3 *handle, size_t version)
{
    bool failed = sqlite3_exec(handle, "BEGIN", NULL, NULL, NULL);

    for (; !failed && version < COUNT_OF(upgrades); version++)
        failed = sqlite3_exec(handle, upgrades[version], NULL, NULL, NULL);
    return !failed && sqlite3_exec(handle, "COMMIT", NULL, NULL, NULL) == SQLITE_OK;
}

int schema_open(struct database *database, const char *path, struct problem *problem)
{
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    size_t version = 0;

    bool failed =
        sqlite3_open_v2(path, &database->handle, flags, NULL) ||
        sqlite3_exec(database->handle, "PRAGMA locking_mode = EXCLUSIVE", NULL, NULL, NULL) ||
        sqlite3_exec(database->handle, "PRAGMA user_version", read_version, &version, NULL) ||
        (version == 0 && sqlite3_exec(database->handle, layout, NULL, NULL, NULL)) ||
        sqlite3_exec(database->handle, settings, NULL, NULL, NULL) ||
        !upgrade(database->handle, version);
    if (version > COUNT_OF(upgrades))
        return problem_set(problem, -EPROTO, "%s: schema %zu is newer than this broker's, %zu",
                           path, version, COUNT_OF(upgrades));
    for (size_t i = 0; !failed && i < QUERY_COUNT; i++)
        failed = sqlite3_prepare_v3(database->handle, query_texts[i], -1, SQLITE_PREPARE_PERSISTENT,
                                    &database->queries[i], NULL);
    return failed ? problem_set(problem, -EIO, "%s: %s", path, sqlite3_errmsg(database->handle))
                  : 0;
}
