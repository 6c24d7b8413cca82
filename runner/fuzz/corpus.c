#include "runner/fuzz/corpus.h"

#include "lib/io.h"
#include "lib/sha256.h"

#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>

enum {
    DEEPEST = 4,
    NAME_DIGITS = 32,
};

static void list_into(struct arena *arena, const char *path, unsigned depth, struct strings *files)
{
    DIR *folder = opendir(path);

    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        const char *inner = path_from(arena, path, entry->d_name);
        struct stat status;

        if (entry->d_name[0] == '.' || stat(inner, &status) < 0)
            continue;
        if (S_ISREG(status.st_mode))
            strings_add(arena, files, inner);
        else if (S_ISDIR(status.st_mode) && depth < DEEPEST)
            list_into(arena, inner, depth + 1, files);
    }
    if (folder)
        closedir(folder);
}

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void sort(struct strings list)
{
    if (list.count)
        qsort(list.items, list.count, sizeof *list.items, compare_texts);
}

struct strings corpus_list(struct arena *arena, const char *folder)
{
    struct strings files = {0};

    list_into(arena, folder, 0, &files);
    sort(files);
    return files;
}

static const char *path_for(struct arena *arena, const char *folder, const struct buffer *input)
{
    char digest[SHA256_HEX_SIZE];

    sha256_hex_of(buffer_text(input), input->size, digest);
    return arena_format(arena, "%s/%.*s", folder, NAME_DIGITS, digest);
}

/* Not synced: there are thousands, and one that is cut short is still an input. */
int corpus_add(const char *folder, const struct buffer *input)
{
    AUTO_ARENA struct arena arena = {0};
    const char *path = path_for(&arena, folder, input);
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);

    if (fd < 0)
        return errno == EEXIST ? 0 : negative_errno();

    int result = io_write_all(fd, buffer_text(input), input->size);
    if (result < 0)
        unlink(path);
    return result;
}

int corpus_add_files(const char *folder, struct strings files, size_t *too_large)
{
    STRINGS_EACH (file, files) {
        AUTO_BUFFER struct buffer input = CORPUS_INPUT;
        int result = io_read_file(file, &input);

        if (result == -EMSGSIZE)
            ++*too_large;
        else if (result < 0 || (result = corpus_add(folder, &input)) < 0)
            return result;
    }
    return 0;
}

bool corpus_remove(const char *folder, const struct buffer *input)
{
    AUTO_ARENA struct arena arena = {0};
    struct strings files = corpus_list(&arena, folder);
    bool removed = false;

    STRINGS_EACH (file, files) {
        AUTO_BUFFER struct buffer other = CORPUS_INPUT;
        struct stat status;

        if (stat(file, &status) == 0 && (size_t)status.st_size == input->size &&
            io_read_file(file, &other) == 0 && other.size == input->size &&
            memcmp(buffer_text(&other), buffer_text(input), input->size) == 0)
            removed |= unlink(file) == 0;
    }
    return removed;
}

int corpus_replace(const char *folder, struct strings files)
{
    AUTO_ARENA struct arena arena = {0};
    struct strings kept = {0};

    STRINGS_EACH (file, files) {
        AUTO_BUFFER struct buffer input = CORPUS_INPUT;
        int result = io_read_file(file, &input);

        if (result < 0 || (result = corpus_add(folder, &input)) < 0)
            return result;
        strings_add(&arena, &kept, path_for(&arena, folder, &input));
    }
    sort(kept);

    struct strings present = corpus_list(&arena, folder);
    STRINGS_EACH (file, present)
        if (kept.count && !bsearch(&file, kept.items, kept.count, sizeof file, compare_texts))
            unlink(file);
    return 0;
}

static int delete_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status;
    (void)type;
    (void)place;
    remove(path);
    return 0;
}

void corpus_delete_tree(const char *folder)
{
    nftw(folder, delete_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}
