#include "runner/report/seal.h"

#include "runner/base/files.h"
#include "runner/base/walk.h"

#include <dirent.h>
#include <fcntl.h>

#define LARGEST_SEAL (256 * MIB)
#define RECORD_SUMS "evidence/SHA256SUMS"

enum {
    DIGITS = SHA256_HEX_SIZE - 1,
    MOST_FILES = 2000000,
};

void seal_add_line(struct seal *seal, const char *name, const char *digest)
{
    seal->files = arena_grow(seal->arena, seal->files, seal->count, sizeof *seal->files);

    struct sealed_file *file = &seal->files[seal->count];
    *file = (struct sealed_file){arena_format(seal->arena, "%s", name), .order = seal->count++};
    memcpy(file->digest, digest, DIGITS);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const struct sealed_file *)a)->name, ((const struct sealed_file *)b)->name);
}

static int compare_lines(const void *a, const void *b)
{
    const struct sealed_file *left = a;
    const struct sealed_file *right = b;
    int order = compare_names(a, b);

    return order ? order : (left->order > right->order) - (left->order < right->order);
}

/* Sorts the lines, and keeps the first for each name. Returns whether there were no others. */
static bool settle(struct seal *seal)
{
    size_t given = seal->count;

    if (given)
        qsort(seal->files, given, sizeof *seal->files, compare_lines);
    seal->count = 0;
    for (size_t i = 0; i < given; i++)
        if (!seal->count || compare_names(&seal->files[seal->count - 1], &seal->files[i]) != 0)
            seal->files[seal->count++] = seal->files[i];
    return seal->count == given;
}

static const char *name_of(const struct walk_entry *entry)
{
    return entry->path + (starts_with(entry->path, "./") ? 2 : 0);
}

/* What a line cannot stand for is left out, and so counts as added. */
static bool add_entry(struct walk *walk, const struct walk_entry *entry)
{
    char digest[SHA256_HEX_SIZE];

    if (entry->type != DT_REG || strchr(entry->path, '\n'))
        return true;
    if (files_digest(entry->folder, entry->name, digest) == 0)
        seal_add_line(walk->context, name_of(entry), digest);
    else
        walk->partial = true;
    return true;
}

int seal_add(struct seal *seal, int folder, const char *name)
{
    struct walk walk = {.visit = add_entry, .context = seal, .most_entries = MOST_FILES};
    char digest[SHA256_HEX_SIZE];

    if (files_digest(folder, name, digest) == 0)
        seal_add_line(seal, name, digest);
    else
        walk_folder(&walk, folder, name, name);
    return walk.partial ? -EIO : 0;
}

int seal_write(struct seal *seal, int folder)
{
    AUTO_BUFFER struct buffer text = BUFFER_WITH_LIMIT(LARGEST_SEAL);

    settle(seal);
    for (size_t i = 0; i < seal->count; i++)
        buffer_format(&text, "%s  %s\n", seal->files[i].digest, seal->files[i].name);
    return text.error ? text.error : files_create(folder, SEAL_NAME, text.data, text.size);
}

/* The list's names are from `base`, which is "" or one folder with its slash. */
static int read_lines(struct seal *seal, int folder, const char *list, const char *base)
{
    AUTO_BUFFER struct buffer text = BUFFER_WITH_LIMIT(LARGEST_SEAL);
    int result = files_read(folder, list, &text);

    if (result < 0)
        return result == -ENOENT || result == -ENOTDIR ? -ENOENT : -EINVAL;
    if (text.size == 0 || text.data[text.size - 1] != '\n' || memchr(text.data, 0, text.size))
        return -EINVAL;

    struct strings lines = strings_split(seal->arena, text.data, "\n");
    STRINGS_EACH (line, lines) {
        if (strspn(line, "0123456789abcdef") != DIGITS || !starts_with(line + DIGITS, "  "))
            return -EINVAL;

        const char *name = line + DIGITS + 2;
        seal_add_line(seal,
                      *base && starts_with(name, "../")
                          ? name + strlen("../")
                          : arena_format(seal->arena, "%s%s", base, name),
                      line);
    }
    return lines.count ? 0 : -EINVAL;
}

int seal_read(struct seal *seal, int folder)
{
    int result = read_lines(seal, folder, SEAL_NAME, "");

    if (result == -ENOENT) {
        result = read_lines(seal, folder, RECORD_SUMS, "evidence/");
        seal->of_record_only = result == 0;
        if (result == 0)
            result = seal_add(seal, folder, RECORD_SUMS);
    }
    return result == 0 && !settle(seal) ? -EINVAL : result;
}

struct inspection {
    struct seal seal;
    struct verification found;
};

static bool needs_no_line(const struct seal *seal, const char *name)
{
    static const char *const own[] = {SEAL_NAME, SEAL_NAME ".sig", SEAL_NAME ".asc",
                                      SEAL_NAME ".minisig"};
    static const char *const formats[] = {"report.html", "report.md", "junit.xml", "report.sarif"};

    for (size_t i = 0; i < COUNT_OF(own); i++)
        if (same_text(name, own[i]))
            return true;
    for (size_t i = 0; seal->of_record_only && i < COUNT_OF(formats); i++)
        if (same_text(name, formats[i]))
            return true;
    return false;
}

static bool inspect_entry(struct walk *walk, const struct walk_entry *entry)
{
    struct inspection *inspection = walk->context;
    struct seal *seal = &inspection->seal;
    struct verification *found = &inspection->found;
    struct sealed_file sought = {name_of(entry)};
    struct sealed_file *file =
        bsearch(&sought, seal->files, seal->count, sizeof *seal->files, compare_names);

    if (file) {
        bool same = entry->type == DT_REG &&
                    files_digest(entry->folder, entry->name, sought.digest) == 0 &&
                    same_text(sought.digest, file->digest);

        file->seen = true;
        strings_add(seal->arena, same ? &found->intact : &found->changed, file->name);
        return false;
    }
    if (entry->type == DT_DIR && same_text(sought.name, "fuzz") &&
        faccessat(entry->folder, "fuzz/" SEAL_NAME, F_OK, 0) == 0) {
        found->holds_fuzz_run = true;
        return false;
    }
    if (entry->type != DT_DIR && !needs_no_line(seal, sought.name))
        strings_add(seal->arena, &found->added, arena_format(seal->arena, "%s", sought.name));
    return true;
}

struct verification seal_verify(struct arena *arena, const char *path)
{
    struct inspection inspection = {.seal = {arena}};
    struct walk walk = {.visit = inspect_entry, .context = &inspection, .most_entries = MOST_FILES};
    AUTO_CLOSE int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    inspection.found.error = folder < 0 ? negative_errno() : seal_read(&inspection.seal, folder);
    if (inspection.found.error)
        return inspection.found;
    walk_folder(&walk, folder, ".", ".");
    for (size_t i = 0; i < inspection.seal.count; i++)
        if (!inspection.seal.files[i].seen)
            strings_add(arena, &inspection.found.missing, inspection.seal.files[i].name);
    inspection.found.incomplete = walk.partial;
    inspection.found.of_record_only = inspection.seal.of_record_only;
    return inspection.found;
}
