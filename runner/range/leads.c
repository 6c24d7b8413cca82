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

/* Without "." and "..", and with its links, for a runtime compares the text. */
static const char *tidy(struct arena *arena, const char *path)
{
    struct strings given = strings_split(arena, path, "/");
    struct strings names = {0};

    STRINGS_EACH (name, given) {
        if (same_text(name, "..") && names.count)
            names.items[--names.count] = NULL;
        else if (!same_text(name, "..") && !same_text(name, "."))
            strings_add(arena, &names, name);
    }
    return arena_format(arena, "/%s", strings_join(arena, names, "/"));
}

/* A temporary folder may be the job's own. Files that are planted there tell whether it is. */
static void add_path(struct arena *arena, struct leads *leads, const char *path)
{
    if (path && !layout_is_scratch(path))
        add(arena, &leads->paths, path);
}

/* One entry of a list that may be a grant. A path in it need not exist yet. */
static void take_entry(struct arena *arena, struct leads *leads, const char *folder,
                       const char *word)
{
    AUTO_ARENA struct arena brief = {0};
    const char *path = tidy(&brief, path_from(&brief, folder, word));
    const char *host = starts_with(word, "*.") ? arena_format(&brief, "any%s", word + 1)
                       : word[0] == ':'        ? arena_format(&brief, "localhost%s", word)
                                               : word;
    size_t length = strspn(host, HOST_LETTERS);

    if (strlen(word) >= PATH_MAX || strchr(word, '\n'))
        return;
    add_path(arena, leads, path);
    add_path(arena, leads, path_real(&brief, path));
    /* Of a block of addresses, the first will do. */
    if (length > 0 && length < LONGEST_HOST &&
        (!host[length] || fnmatch("/+([0-9])", host + length, FNM_EXTMATCH) == 0))
        add(arena, &leads->hosts, arena_copy(&brief, host, length));
    if (fnmatch("+([A-Z0-9_])", word, FNM_EXTMATCH) == 0)
        add(arena, &leads->names, word);
}

/* A grant is the value of a flag. Any other word counts only as a path that exists. */
void leads_take_argument(struct arena *arena, struct leads *leads, const char *folder,
                         const char *argument)
{
    AUTO_ARENA struct arena brief = {0};
    const char *sign = argument[0] == '-' ? strchr(argument, '=') : NULL;
    const char *value = sign ? sign + 1 : "";
    struct strings entries = strings_split(&brief, value, ",");

    if (entries.count > 1 && path_real(&brief, path_from(&brief, folder, value)))
        take_entry(arena, leads, folder, value);
    STRINGS_EACH (entry, entries)
        take_entry(arena, leads, folder, entry);
    if (argument[0] != '-' &&
        (argument[0] == '/' || path_real(&brief, path_from(&brief, folder, argument))))
        take_entry(arena, leads, folder, argument);
}

/* A value with flags in it, as NODE_OPTIONS has, is a command line with double quotes. */
void leads_take_variable(struct arena *arena, struct leads *leads, const char *folder,
                         const char *variable)
{
    AUTO_ARENA struct arena brief = {0};
    const char *at = variable + strcspn(variable, "=");

    add(arena, &leads->names, arena_copy(&brief, variable, (size_t)(at - variable)));
    if (!strstr(at, "--"))
        return;
    for (char *word = arena_take(&brief, strlen(at) + 1); *at;) {
        bool quoted = false;
        size_t length = 0;

        while (*++at && (quoted || *at != ' ')) {
            if (*at == '"')
                quoted = !quoted;
            else
                word[length++] = *at;
        }
        word[length] = '\0';
        if (length)
            leads_take_argument(arena, leads, folder, word);
    }
}

/* The lists under the keys of Deno's permissions. The file may have comments, so it is no JSON. */
static void take_settings(struct arena *arena, struct leads *leads, const char *folder,
                          const char *text)
{
    AUTO_ARENA struct arena brief = {0};
    bool in_list = false;

    for (const char *at = text, *end; (at = strchr(at, '"')) && (end = strchr(at + 1, '"'));
         at = end + 1) {
        const char *word = arena_copy(&brief, at + 1, (size_t)(end - at - 1));
        const char *after = arena_copy(&brief, end + 1, strcspn(end + 1, "\""));

        if (in_list)
            take_entry(arena, leads, folder, word);
        else if (fnmatch("@(read|write|net|run|ffi|env|allow|allow-*)", word, FNM_EXTMATCH) == 0)
            in_list = strchr(after, '[');
        in_list = in_list && !strchr(after, ']');
    }
}

static void take_variables(struct arena *arena, struct leads *leads, const char *folder,
                           const char *text)
{
    AUTO_ARENA struct arena brief = {0};
    struct strings lines = strings_split(&brief, text, "\r\n");

    STRINGS_EACH (line, lines) {
        const char *name = starts_with(line, "export ") ? line + strlen("export ") : line;
        char *plain = arena_format(&brief, "%s", name);

        if (fnmatch("+([A-Za-z0-9_])=*", name, FNM_EXTMATCH) != 0)
            continue;
        if (fnmatch("*=[\"']*[\"']", name, 0) == 0)
            *strpbrk(plain, "\"'") = plain[strlen(plain) - 1] = ' ';
        leads_take_variable(arena, leads, folder, plain);
    }
}

void leads_take_file(struct arena *arena, struct leads *leads, const char *path)
{
    AUTO_ARENA struct arena brief = {0};
    bool is_json = fnmatch("*.json?(c)", path, FNM_EXTMATCH) == 0;
    struct stat status;

    if (!(is_json || strstr(path_name(path), ".env") ||
          strings_contain(leads->paths, tidy(&brief, path))) ||
        strstr(path, "/node_modules/") || stat(path, &status) < 0 || !S_ISREG(status.st_mode))
        return;

    char *text = arena_take(&brief, LARGEST_FILE);
    if (io_read_text(AT_FDCWD, path, text, LARGEST_FILE) == 0)
        (is_json ? take_settings : take_variables)(arena, leads, path_folder(&brief, path), text);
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
