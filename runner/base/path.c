#include "runner/base/path.h"

#include <dirent.h>
#include <sys/stat.h>

enum {
    DEEPEST_LISTING = 4,
    MOST_LISTED = 10000,
};

int installation_find(struct arena *arena, struct installation *installation,
                      struct problem *problem)
{
    const char *program = path_real(arena, "/proc/self/exe");

    if (!program)
        return problem_system(problem, negative_errno(),
                              "cannot find itself through /proc/self/exe");

    const char *bin = path_folder(arena, program);
    const char *prefix = path_folder(arena, bin);
    *installation = (struct installation){
        .bin = bin,
        .libexec = path_from(arena, prefix, "libexec/sandproof"),
        .share = path_real(arena, path_from(arena, prefix, "share/sandproof")),
    };
    if (!installation->share)
        return problem_set(problem, -ENOENT,
                           "%s/share/sandproof is missing; install with cmake --install", prefix);
    return 0;
}

bool path_is_within(const char *path, const char *folder)
{
    size_t length = strlen(folder);

    while (length > 0 && folder[length - 1] == '/')
        length--;
    return strncmp(path, folder, length) == 0 && (path[length] == '/' || path[length] == '\0');
}

const char *path_folder(struct arena *arena, const char *path)
{
    const char *slash = strrchr(path, '/');

    return !slash ? "." : slash == path ? "/" : arena_copy(arena, path, (size_t)(slash - path));
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash ? slash + 1 : path;
}

const char *path_from(struct arena *arena, const char *folder, const char *path)
{
    if (path[0] == '/')
        return path;
    return arena_format(arena, "%s/%s", same_text(folder, "/") ? "" : folder, path);
}

const char *path_real(struct arena *arena, const char *path)
{
    AUTO_FREE char *real = realpath(path, NULL);

    return real ? arena_copy(arena, real, strlen(real)) : NULL;
}

const char *path_find_program(struct arena *arena, const char *name, const char *search)
{
    struct stat status;

    if (strchr(name, '/'))
        return access(name, F_OK) == 0 ? name : NULL;

    struct strings folders = strings_split(arena, search, ":");
    STRINGS_EACH (folder, folders) {
        const char *path = path_from(arena, folder, name);

        if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0)
            return path;
    }
    return NULL;
}

static int list_folder(struct arena *arena, const char *path, unsigned depth, struct strings *paths)
{
    DIR *folder = opendir(path);
    int result = 0;

    if (!folder)
        return negative_errno();
    for (const struct dirent *entry; result == 0 && (entry = readdir(folder));) {
        const char *suffix = strrchr(entry->d_name, '.');
        const char *inner = path_from(arena, path, entry->d_name);

        if (entry->d_name[0] == '.')
            continue;
        if (paths->count == MOST_LISTED)
            result = -E2BIG;
        else if (suffix && strcasecmp(suffix, ".json") == 0)
            strings_add(arena, paths, inner);
        else if (depth < DEEPEST_LISTING && entry->d_type != DT_REG)
            result = list_folder(arena, inner, depth + 1, paths);
        if (result == -ENOTDIR || result == -ENOENT)
            result = 0;
    }
    closedir(folder);
    return result;
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

int path_list_json(struct arena *arena, const char *folder, struct strings *paths)
{
    struct strings found = {0};

    int result = list_folder(arena, folder, 0, &found);
    if (result < 0)
        return result;
    if (found.count)
        qsort(found.items, found.count, sizeof *found.items, compare_paths);
    *paths = found;
    return 0;
}

void arena_own_document(struct arena *arena, struct document *document)
{
    struct document owned = {
        .name = arena_copy(arena, document->name, strlen(document->name)),
        .text = {.data = arena_copy(arena, buffer_text(&document->text), document->text.size),
                 .size = document->text.size},
        .root = arena_own(arena, document->root),
    };

    document->root = NULL;
    document_release(document);
    *document = owned;
}

int path_load_document(struct arena *arena, const char *path, const struct field *fields,
                       struct document *document, struct problem *problem)
{
    int result = document_load(document, path, fields, problem);

    if (result == 0)
        arena_own_document(arena, document);
    return result;
}

const char *path_below_here(struct arena *arena, const char *path)
{
    const char *real = path ? path_real(arena, path) : NULL;
    const char *here = path_real(arena, ".");

    return real && here && here[1] && path_is_within(real, here) && real[strlen(here)]
               ? real + strlen(here) + 1
               : NULL;
}
