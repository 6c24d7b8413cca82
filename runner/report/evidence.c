#include "runner/report/evidence.h"

#include "lib/io.h"
#include "lib/sha256.h"
#include "runner/base/files.h"
#include "runner/base/path.h"

#include <fcntl.h>
#include <sys/mman.h>

#define SUMS "SHA256SUMS"
#define UNVERIFIED "UNVERIFIED"
#define UNVERIFIED_TEXT "These files were copied from a run that could not be verified.\n"
#define REPORT_LINE "  ../report.json\n"
#define LARGEST_FILE (256 * MIB)
#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_"

void evidence_release(struct evidence *evidence)
{
    close_and_clear(&evidence->spool);
}

static void add_file(struct evidence *evidence, const char *name, const void *bytes, size_t size)
{
    if (evidence->spool < 0 && !evidence->error &&
        (evidence->spool = memfd_create("evidence", MFD_CLOEXEC)) < 0)
        evidence->error = negative_errno();
    if (evidence->error || (evidence->error = io_write_all(evidence->spool, bytes, size)) < 0)
        return;
    evidence->files =
        arena_grow(evidence->arena, evidence->files, evidence->count, sizeof *evidence->files);

    struct evidence_file *file = &evidence->files[evidence->count++];
    char *plain = arena_copy(evidence->arena, name, strlen(name));
    for (char *odd = plain; *(odd += strspn(odd, NAME_LETTERS));)
        *odd = '_';
    *file = (struct evidence_file){plain, evidence->spooled, size};
    sha256_hex_of(bytes, size, file->digest);
    evidence->spooled += size;
}

void evidence_add_check(struct evidence *evidence, const cJSON *entry, const cJSON *launches)
{
    static const char *const copied[] = {"id", "verdict", "evidence", "subjects", "again"};
    AUTO_BUFFER struct buffer text = BUFFER_WITH_LIMIT(LARGEST_FILE);
    AUTO_JSON cJSON *file = cJSON_CreateObject();

    cJSON_AddNumberToObject(file, "format", 1);
    for (size_t i = 0; i < COUNT_OF(copied); i++)
        cJSON_AddItemToObject(file, copied[i], cJSON_Duplicate(json_get(entry, copied[i]), true));
    cJSON_AddItemToObject(file, "launches",
                          launches ? cJSON_Duplicate(launches, true) : cJSON_CreateArray());
    report_make_printable(file);
    if (json_append(&text, file, true) < 0)
        arena_out_of_memory();
    add_file(evidence, arena_format(evidence->arena, "%s.json", report_id(entry)), text.data,
             text.size);
}

void evidence_add_program(struct evidence *evidence, const char *path)
{
    AUTO_BUFFER struct buffer bytes = BUFFER_WITH_LIMIT(LARGEST_FILE);
    int result = files_read(AT_FDCWD, path, &bytes);

    if (result < 0)
        evidence->error = result;
    add_file(evidence, arena_format(evidence->arena, "%s.bin", path_name(path)),
             buffer_text(&bytes), bytes.size);
}

size_t evidence_adopt(struct evidence *evidence, const cJSON *report, const char *report_folder)
{
    AUTO_CLOSE int folder =
        files_open_folder(AT_FDCWD, path_from(evidence->arena, report_folder, "evidence"));
    struct entries listed =
        entries_sorted(evidence->arena, json_get(report, "evidenceFiles"), "name");
    const char *last = "";
    size_t lost = 0;

    for (size_t i = 0; i < listed.count; i++) {
        AUTO_BUFFER struct buffer bytes = BUFFER_WITH_LIMIT(LARGEST_FILE);
        const char *name = json_text(listed.items[i], "name", "");
        char digest[SHA256_HEX_SIZE] = "none";

        if (folder >= 0 && !name[strspn(name, NAME_LETTERS)] && !same_text(name, SUMS) &&
            !same_text(name, UNVERIFIED) && !same_text(name, last) &&
            files_read(folder, name, &bytes) == 0)
            sha256_hex_of(buffer_text(&bytes), bytes.size, digest);
        if (!same_text(digest, "none") &&
            same_text(digest, json_text(listed.items[i], "sha256", "")))
            add_file(evidence, name, buffer_text(&bytes), bytes.size);
        else
            lost++;
        last = name;
    }
    return lost;
}

/* Of files with one name, the latest comes first. */
static int compare_files(const void *a, const void *b)
{
    const struct evidence_file *left = a;
    const struct evidence_file *right = b;
    int order = strcmp(left->name, right->name);

    return order ? order : (left->offset < right->offset) - (left->offset > right->offset);
}

void evidence_list(struct evidence *evidence, cJSON *report)
{
    cJSON *list = cJSON_CreateArray();
    size_t kept = 0;

    if (evidence->count)
        qsort(evidence->files, evidence->count, sizeof *evidence->files, compare_files);
    for (size_t i = 0; i < evidence->count; i++) {
        if (kept && same_text(evidence->files[kept - 1].name, evidence->files[i].name))
            continue;

        cJSON *item = cJSON_CreateObject();
        cJSON_AddStringToObject(item, "name", evidence->files[i].name);
        cJSON_AddStringToObject(item, "sha256", evidence->files[i].digest);
        cJSON_AddItemToArray(list, item);
        evidence->files[kept++] = evidence->files[i];
    }
    evidence->count = kept;
    report_set(report, "evidenceFiles", list);
}

static int copy_out(const struct evidence *evidence, const struct evidence_file *file, int folder)
{
    AUTO_FREE char *bytes = malloc(file->size + 1);

    if (!bytes)
        return -ENOMEM;
    if (pread(evidence->spool, bytes, file->size, (off_t)file->offset) != (ssize_t)file->size)
        return -EIO;
    return files_create(folder, file->name, bytes, file->size);
}

int evidence_write(const struct evidence *evidence, int folder, const struct buffer *report)
{
    AUTO_BUFFER struct buffer sums = BUFFER_WITH_LIMIT(LARGEST_FILE);
    char digest[SHA256_HEX_SIZE];
    int result = evidence->error;

    if (report) {
        sha256_hex_of(buffer_text(report), report->size, digest);
        buffer_format(&sums, "%s" REPORT_LINE, digest);
    }
    for (size_t i = 0; result == 0 && i < evidence->count; i++) {
        result = copy_out(evidence, &evidence->files[i], folder);
        buffer_format(&sums, "%s  %s\n", evidence->files[i].digest, evidence->files[i].name);
    }
    if (result == 0)
        result = sums.error;
    if (result < 0)
        return result;
    return report ? files_create(folder, SUMS, sums.data, sums.size)
                  : files_create(folder, UNVERIFIED, UNVERIFIED_TEXT, strlen(UNVERIFIED_TEXT));
}

bool evidence_is_ours(int folder)
{
    AUTO_BUFFER struct buffer sums = BUFFER_WITH_LIMIT(LARGEST_FILE);
    AUTO_CLOSE int inner = files_open_folder(folder, "evidence");
    int result = inner < 0 ? inner : files_read(inner, SUMS, &sums);

    if (result == -ENOENT && inner >= 0)
        return files_read(inner, UNVERIFIED, &sums) == 0 &&
               same_text(buffer_text(&sums), UNVERIFIED_TEXT);

    /* A link or a FIFO in the list's place is tampering, and nobody's own work. */
    return result == -ELOOP || result == -EINVAL || strstr(buffer_text(&sums), REPORT_LINE);
}
