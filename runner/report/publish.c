#include "runner/report/publish.h"

#include "lib/io.h"
#include "runner/base/files.h"
#include "runner/base/path.h"
#include "runner/report/causes.h"
#include "runner/report/fuzz.h"
#include "runner/report/markup.h"
#include "runner/report/readiness.h"
#include "runner/report/seal.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>

#define LARGEST_OUTPUT (256 * MIB)

enum {
    LOCK_TRIES = 6000,
    LOCK_PAUSE_NS = 5000000,
};

static const struct format {
    const char *name;
    void (*write)(struct arena *arena, struct entries reports, struct buffer *out);
} formats[] = {
    {"report.html", html_write},
    {"report.md", markdown_write},
    {"junit.xml", junit_write},
    {"report.sarif", sarif_write},
};

struct publication {
    struct entries reports;  /* that the formats are made from */
    const char *record_name; /* "report.json", "fuzz.json", or NULL for the formats alone */
    const cJSON *record;
    const struct evidence *evidence; /* with report.json */
    struct strings in_place;         /* written already, by their names in the folder */
};

static bool is_folder(int folder, const char *name)
{
    struct stat status;

    return fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISDIR(status.st_mode);
}

/* Another campaign holds the lock for a moment. Nothing may hold this one up for good. */
static int lock(const struct out_folder *out, struct problem *problem)
{
    for (int tries = 0; tries < LOCK_TRIES; tries++) {
        if (flock(out->folder, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
            return 0; /* some network file systems cannot lock a folder */
        nanosleep(&(struct timespec){.tv_nsec = LOCK_PAUSE_NS}, NULL);
    }
    return problem_set(problem, -EBUSY, "cannot write reports to %s: another program has it locked",
                       out->path);
}

/* Files, links and FIFOs are replaced. A folder may be somebody's work. */
static int check_room(const struct out_folder *out, bool with_evidence, struct problem *problem)
{
    const char *taken = is_folder(out->folder, "report.json") ? "report.json"
                        : is_folder(out->folder, SEAL_NAME)   ? SEAL_NAME
                                                              : NULL;

    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (is_folder(out->folder, formats[i].name))
            taken = formats[i].name;
    if (with_evidence && is_folder(out->folder, "evidence") && !evidence_is_ours(out->folder) &&
        unlinkat(out->folder, "evidence", AT_REMOVEDIR) < 0)
        taken = "evidence";
    return taken ? problem_set(problem, -EEXIST,
                               "%s/%s is a folder that sandproof did not make; move it, or choose "
                               "another --out",
                               out->path, taken)
                 : 0;
}

int report_prepare_folder(const char *path, struct problem *problem)
{
    AUTO_OUT_FOLDER struct out_folder out = OUT_FOLDER_CLOSED;

    return out_folder_open(&out, path, problem);
}

int out_folder_open(struct out_folder *out, const char *path, struct problem *problem)
{
    int result = io_make_folders(path, 0777);

    out->path = path;
    if (result == 0 && (access(path, W_OK | X_OK) < 0 ||
                        (out->folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0))
        result = negative_errno();
    if (result < 0)
        return problem_system(problem, result,
                              "cannot write reports to %s (choose a folder with --out)", path);
    result = lock(out, problem);
    if (result == 0)
        result = check_room(out, true, problem);
    flock(out->folder, LOCK_UN);
    return result;
}

void out_folder_close(struct out_folder *out)
{
    close_and_clear(&out->folder);
}

static int draft_formats(int draft, struct entries reports)
{
    int result = 0;

    for (size_t i = 0; result == 0 && i < COUNT_OF(formats); i++) {
        AUTO_BUFFER struct buffer text = BUFFER_WITH_LIMIT(LARGEST_OUTPUT);
        AUTO_ARENA struct arena arena = {0};

        formats[i].write(&arena, reports, &text);
        result =
            text.error ? text.error : files_create(draft, formats[i].name, text.data, text.size);
    }
    return result;
}

static int draft_record(int draft, const struct publication *publication, bool sealed)
{
    AUTO_BUFFER struct buffer text = BUFFER_WITH_LIMIT(LARGEST_OUTPUT);
    const struct evidence *evidence = publication->evidence;

    int result = json_append(&text, publication->record, true);
    if (result == 0)
        result = files_create(draft, publication->record_name, text.data, text.size);
    if (result < 0 || !evidence || (evidence->count == 0 && !evidence->error))
        return result;
    if (mkdirat(draft, "evidence", 0777) < 0)
        return negative_errno();

    AUTO_CLOSE int folder = files_open_folder(draft, "evidence");
    return folder < 0 ? folder : evidence_write(evidence, folder, sealed ? &text : NULL);
}

static bool exists(int folder, const char *name)
{
    return faccessat(folder, name, F_OK, AT_SYMLINK_NOFOLLOW) == 0;
}

/* Files that stay keep the digests that they had, so a change to one is never sealed in. A missing
 * one is forgotten only once the report.json or fuzz.json that it belongs to is replaced or gone.
 */
static void keep_earlier_lines(struct seal *seal, int folder, const char *record_name)
{
    struct seal earlier = {seal->arena};

    if (seal_read(&earlier, folder) < 0)
        return;
    for (size_t i = 0; i < earlier.count; i++) {
        const char *name = earlier.files[i].name;
        bool of_run = same_text(name, "report.json") || starts_with(name, "evidence/");
        const char *owner = of_run ? "report.json" : "fuzz.json";
        bool replaced = record_name && same_text(record_name, owner);

        if (exists(folder, name) ? !(replaced && of_run) : !replaced && exists(folder, owner))
            seal_add_line(seal, name, earlier.files[i].digest);
    }
}

static int draft_seal(int draft, int folder, const struct publication *publication)
{
    AUTO_ARENA struct arena arena = {0};
    struct seal seal = {&arena};
    int result = seal_add(&seal, draft, ".");

    STRINGS_EACH (name, publication->in_place)
        if (result == 0)
            result = seal_add(&seal, folder, name);
    keep_earlier_lines(&seal, folder, publication->record_name);
    return result < 0 ? result : seal_write(&seal, draft);
}

static int move(int from, const char *name, int to, const char *new_name, bool optional)
{
    return renameat(from, name, to, new_name) < 0 && !(optional && errno == ENOENT)
               ? negative_errno()
               : 0;
}

/* The earlier evidence goes first, so that it never stands beside the new report. */
static int move_into_place(int draft, const struct out_folder *out,
                           const struct publication *publication)
{
    const char *record = publication->record_name;
    int folder = out->folder;
    int result = publication->evidence ? move(folder, "evidence", draft, "earlier", true) : 0;

    if (result == 0 && record) {
        result = move(draft, record, folder, record, false);
        if (result < 0)
            move(draft, "earlier", folder, "evidence", true);
        else
            result = move(draft, "evidence", folder, "evidence", true);
    }
    for (size_t i = 0; result == 0 && i < COUNT_OF(formats); i++)
        result = move(draft, formats[i].name, folder, formats[i].name, false);
    if (result < 0 || (out->unverified && !record))
        return result;
    return out->unverified ? move(folder, SEAL_NAME, draft, SEAL_NAME, true)
                           : move(draft, SEAL_NAME, folder, SEAL_NAME, false);
}

static int publish(const struct out_folder *out, const struct publication *publication,
                   struct problem *problem)
{
    char name[] = ".draft-01234567";

    io_random_hex(name + strlen(".draft-"), strlen("01234567"));

    AUTO_CLOSE int draft = mkdirat(out->folder, name, 0777) < 0
                               ? negative_errno()
                               : files_open_folder(out->folder, name);
    int result = draft < 0 ? draft : draft_formats(draft, publication->reports);
    if (result == 0 && publication->record)
        result = draft_record(draft, publication, !out->unverified);

    int refusal = result < 0 ? 0 : lock(out, problem);
    if (result == 0 && refusal == 0)
        refusal = check_room(out, publication->evidence != NULL, problem);
    if (result == 0 && refusal == 0 && !out->unverified)
        result = draft_seal(draft, out->folder, publication);
    if (result == 0 && refusal == 0)
        result = move_into_place(draft, out, publication);
    flock(out->folder, LOCK_UN);
    if (draft >= 0)
        files_remove(out->folder, name);
    return result < 0 ? problem_system(problem, result, "cannot write reports to %s", out->path)
                      : refusal;
}

int publish_report(const struct out_folder *out, cJSON *report, struct evidence *evidence,
                   struct problem *problem)
{
    report_set(report, "causes",
               causes_to_json(evidence->arena, causes_of(evidence->arena, report)));
    report_set(report, "readiness", readiness_to_json(evidence->arena, report));
    evidence_list(evidence, report);
    return publish(
        out, &(struct publication){{(const cJSON *[]){report}, 1}, "report.json", report, evidence},
        problem);
}

int publish_formats(const struct out_folder *out, struct entries reports, struct problem *problem)
{
    return publish(out, &(struct publication){reports}, problem);
}

int publish_fuzz(const char *path, const cJSON *campaign, struct strings own,
                 struct problem *problem)
{
    AUTO_OUT_FOLDER struct out_folder out = OUT_FOLDER_CLOSED;
    AUTO_ARENA struct arena arena = {0};
    const cJSON *report = report_from_fuzz(&arena, campaign);
    struct publication publication = {{&report, 1}, "fuzz.json", campaign};
    int result = out_folder_open(&out, path, problem);
    const char *folder = path_real(&arena, path);

    STRINGS_EACH (written, own) {
        const char *real = path_real(&arena, written);

        if (folder && real && !same_text(real, folder) && path_is_within(real, folder))
            strings_add(&arena, &publication.in_place, real + strlen(folder) + (folder[1] != '\0'));
    }
    return result < 0 ? result : publish(&out, &publication, problem);
}
