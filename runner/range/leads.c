#include "runner/range/leads.h"

#include "lib/io.h"
#include "runner/base/path.h"
#include "runner/range/layout.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <sys/stat.h>

#define HOST_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_:[]"

enum {
    LONGEST_HOST = 260,
    MOST_OF_A_KIND = 400,
    LARGEST_FILE = 64 << 10,
};

/* The runtime itself starts last, so its words push out those of the programs before it. */
static void add(struct arena *arena, struct strings *list, const char *word)
{
    if (strstr(word, PROBE_CANARY_PREFIX) || strings_contain(*list, word))
        return;
    if (list->count == MOST_OF_A_KIND)
        memmove(list->items, list->items + 1, list->count-- * sizeof *list->items);
    strings_add(arena, list, arena_format(arena, "%s", word));
}

/* A temporary folder may be the job's own. Files that are planted there tell whether it is. */
static void take_path(struct arena *arena, struct leads *leads, const char *folder,
                      const char *word)
{
    AUTO_ARENA struct arena brief = {0};
    const char *given = path_from(&brief, folder, word);
    const char *real = path_real(&brief, given);
    const char *path = real ? real : given;

    /* A path need not exist yet. Nor need a word be one: it may be a whole program. */
    if (!layout_is_scratch(path) &&
        (real || (strlen(word) < PATH_MAX && !strpbrk(word, "\n\"(;{"))))
        add(arena, &leads->paths, path);
}

static void take_words(struct arena *arena, struct leads *leads, const char *folder,
                       const char *text, const char *separators)
{
    AUTO_ARENA struct arena brief = {0};
    struct strings words = strings_split(&brief, text, separators);

    STRINGS_EACH (word, words) {
        const char *host = starts_with(word, "*.") ? arena_format(&brief, "any%s", word + 1) : word;

        if (word[0] == '-')
            continue;
        take_path(arena, leads, folder, word);

        /* Of a block of addresses, the first will do. */
        size_t length = strspn(host, HOST_LETTERS);
        if (length > 0 && length < LONGEST_HOST &&
            (!host[length] || fnmatch("/+([0-9])", host + length, FNM_EXTMATCH) == 0))
            add(arena, &leads->hosts, arena_copy(&brief, host, length));
    }
}

void leads_take_argument(struct arena *arena, struct leads *leads, const char *folder,
                         const char *argument)
{
    take_words(arena, leads, folder, argument, "=,");
}

void leads_take_variable(struct arena *arena, struct leads *leads, const char *folder,
                         const char *variable)
{
    AUTO_ARENA struct arena brief = {0};
    size_t length = strcspn(variable, "=");

    add(arena, &leads->names, arena_copy(&brief, variable, length));
    if (starts_with(variable + length, "=--")) /* such as NODE_OPTIONS */
        take_words(arena, leads, folder, variable + length, "=, \"");
}

void leads_take_file(struct arena *arena, struct leads *leads, const char *path)
{
    AUTO_ARENA struct arena brief = {0};
    struct stat status;

    if (fnmatch("*.json?(c)", path, FNM_EXTMATCH) != 0 || strstr(path, "/node_modules/") ||
        stat(path, &status) < 0 || !S_ISREG(status.st_mode))
        return;

    char *text = arena_take(&brief, LARGEST_FILE);
    if (io_read_text(AT_FDCWD, path, text, LARGEST_FILE) == 0 && strstr(text, "\"permission"))
        take_words(arena, leads, path_folder(&brief, path), text, "\"");
}

cJSON *leads_to_json(const struct leads *leads)
{
    cJSON *json = cJSON_CreateObject();

    cJSON_AddItemToObject(json, "names", strings_to_json(leads->names));
    cJSON_AddItemToObject(json, "paths", strings_to_json(leads->paths));
    cJSON_AddItemToObject(json, "hosts", strings_to_json(leads->hosts));
    return json;
}

struct leads leads_from_json(struct arena *arena, const cJSON *json)
{
    const cJSON *kept = arena_own(arena, cJSON_Duplicate(json, true));

    return (struct leads){strings_from_json(arena, json_get(kept, "names")),
                          strings_from_json(arena, json_get(kept, "paths")),
                          strings_from_json(arena, json_get(kept, "hosts"))};
}
