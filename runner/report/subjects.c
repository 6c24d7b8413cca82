#include "runner/report/subjects.h"

#include "lib/probe_format.h"
#include "runner/base/cut.h"
#include "runner/base/path.h"

#include <regex.h>

#define DIGITS "0123456789"
#define SMALL_LETTERS "abcdefghijklmnopqrstuvwxyz"
#define LETTERS_AND_DIGITS SMALL_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZ" DIGITS

enum {
    SHORTEST_RANDOM_NAME = 6 /* as mkstemp makes them */
};

/* The second group of each is what varies. Any other number, such as a service's port or the 2 of
 * sda2, tells one subject from another. */
static const char *const varying[] = {
    "()([0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12})",     /* a UUID */
    "(sandproof-|/tmp\\.)([A-Za-z0-9]{6,})",             /* a planted name, or mktemp's */
    "(BUILD_SLOT_|sandproof[-:]|^@.*-)([0-9]+)",         /* a planted variable, key or socket */
    "()([0-9a-f]{8,})",                                  /* a marker, a canary or a job's id */
    "(^|descriptor |fd |process |pid )([0-9]+)($|[ /])", /* a descriptor or a process */
    "(/proc/|/task/|/fd/|/pts/|/run/user/|:\\[)([0-9]+)($|[]/])",
    "(:)(3[3-9][0-9]{3}|32[7-9][0-9]{2}|[4-6][0-9]{4})$", /* a port that the kernel chose */
};

struct run_folders run_folders_of(const cJSON *report)
{
    const cJSON *folders = json_get(report, "folders");

    return (struct run_folders){json_text(folders, "home", NULL),
                                json_text(folders, "workspace", NULL)};
}

static void replace_by_mark(char *start, const char *end)
{
    memmove(start + 1, end, strlen(end) + 1);
    *start = '#';
}

static void mark_varying(char *text)
{
    static regex_t compiled[COUNT_OF(varying)];
    static size_t ready;
    regmatch_t groups[3];

    for (; ready < COUNT_OF(varying); ready++)
        if (regcomp(&compiled[ready], varying[ready], REG_EXTENDED) != 0)
            arena_out_of_memory();
    for (size_t i = 0; i < COUNT_OF(varying); i++) {
        for (char *rest = text; regexec(&compiled[i], rest, COUNT_OF(groups), groups,
                                        rest == text ? 0 : REG_NOTBOL) == 0;
             rest += groups[2].rm_so + 1)
            replace_by_mark(rest + groups[2].rm_so, rest + groups[2].rm_eo);
    }
}

/* The random end of a temporary name, such as job.Xk3a9Q, job-4242 or Python's tmp8x_2kq1a; or
 * NULL. Only at the top of a temporary folder is a plain word taken for one. */
static char *random_end(char *name, size_t size, bool at_top)
{
    char *end = name + size;
    char *start = end;

    if (starts_with(name, "tmp") && size == strlen("tmp12345678"))
        return name + strlen("tmp");
    while (start > name && strchr(LETTERS_AND_DIGITS, start[-1]))
        start--;

    size_t length = (size_t)(end - start);
    if (start == name || length == 0)
        return NULL;
    return strspn(start, DIGITS) >= length || (length >= SHORTEST_RANDOM_NAME &&
                                               (at_top || strspn(start, SMALL_LETTERS) < length))
               ? start
               : NULL;
}

static void mark_temporary_names(char *path)
{
    static const char *const folders[] = {"/tmp/", "/var/tmp/", "/dev/shm/", "/run/",
                                          "/sys/fs/cgroup/"};

    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        if (!starts_with(path, folders[i]))
            continue;

        char *top = path + strlen(folders[i]);
        for (char *name = top; *name; name += strspn(name, "/")) {
            size_t size = strcspn(name, "/");
            char *random = random_end(name, size, name == top && !starts_with(path, "/run/"));

            if (random)
                replace_by_mark(random, name + size);
            name += strcspn(name, "/");
        }
    }
}

static bool lies_in(const char *subject, const char *folder)
{
    return folder && strlen(folder) > 1 && path_is_within(subject, folder);
}

const char *subject_shape(struct arena *arena, struct run_folders folders, const char *subject)
{
    bool is_home = folders.home && folders.workspace && same_text(folders.home, folders.workspace);
    char *shape = !is_home && lies_in(subject, folders.workspace)
                      ? arena_format(arena, "{workspace}%s", subject + strlen(folders.workspace))
                  : lies_in(subject, folders.home)
                      ? arena_format(arena, "{home}%s", subject + strlen(folders.home))
                      : arena_format(arena, "%s", subject);

    if (strlen(shape) <= PROBE_LINE_MAX) {
        mark_temporary_names(shape);
        mark_varying(shape);
    }
    return shape;
}

struct subjects subjects_of(struct arena *arena, struct run_folders folders, const cJSON *entry)
{
    struct subjects subjects = {folders};

    JSON_EACH (item, json_get(entry, "subjects")) {
        if (!cJSON_IsString(item))
            continue;

        size_t more = item->next ? 0 : cut_count(item->valuestring);
        if (more || cut_was_shortened(item->valuestring))
            subjects.unnamed += more ? more : 1;
        else
            strings_add(arena, &subjects.named, item->valuestring);
    }
    return subjects;
}

struct shaped {
    const char *shape, *subject;
    bool matched;
};

static int compare_shapes(const struct shaped *a, const struct shaped *b, bool exactly)
{
    int order = strcmp(a->shape, b->shape);

    return order || !exactly ? order : strcmp(a->subject, b->subject);
}

static int compare_exactly(const void *a, const void *b)
{
    return compare_shapes(a, b, true);
}

/* Sorted, and ending with one that has no shape. */
static struct shaped *shape_all(struct arena *arena, struct subjects subjects)
{
    struct shaped *all = arena_take(arena, (subjects.named.count + 1) * sizeof *all);

    for (size_t i = 0; i < subjects.named.count; i++)
        all[i] = (struct shaped){subject_shape(arena, subjects.folders, subjects.named.items[i]),
                                 subjects.named.items[i]};
    qsort(all, subjects.named.count, sizeof *all, compare_exactly);
    return all;
}

static void pair_off(struct shaped *left, struct shaped *right, bool exactly)
{
    while (left->shape && right->shape) {
        int order = left->matched ? -1 : right->matched ? 1 : compare_shapes(left, right, exactly);

        if (order == 0)
            left->matched = right->matched = true;
        left += order <= 0;
        right += order >= 0;
    }
}

struct strings subjects_beyond(struct arena *arena, struct subjects these, struct subjects those)
{
    struct shaped *left = shape_all(arena, these);
    struct shaped *right = shape_all(arena, those);
    struct strings beyond = {0};

    /* Equal names first, so that what is left over is the one that is new. */
    pair_off(left, right, true);
    pair_off(left, right, false);
    for (; left->shape; left++)
        if (!left->matched)
            strings_add(arena, &beyond, left->subject);
    return beyond;
}
