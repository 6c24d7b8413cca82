#include "runner/base/glob.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>

bool glob_is_pattern(const char *text)
{
    return strpbrk(text, "*?[") != NULL;
}

static const char *next_name(const char *path)
{
    path += strcspn(path, "/");
    return path + strspn(path, "/");
}

static bool is_any_depth(const char *pattern)
{
    return starts_with(pattern, "**") && (!pattern[2] || pattern[2] == '/');
}

/* A folder may really be called "[id]", so a name also matches itself. */
static bool first_names_match(const char *pattern, const char *path)
{
    char wanted[2 * NAME_MAX];
    char name[NAME_MAX + 1];

    snprintf(wanted, sizeof wanted, "%.*s", (int)strcspn(pattern, "/"), pattern);
    snprintf(name, sizeof name, "%.*s", (int)strcspn(path, "/"), path);
    return same_text(wanted, name) || fnmatch(wanted, name, 0) == 0;
}

/* Only the last "**" is ever tried again, so the time is at most the product of the lengths. */
bool glob_matches(const char *pattern, const char *path)
{
    const char *after_any = NULL;
    const char *taken = NULL;

    pattern += strspn(pattern, "/");
    for (path += strspn(path, "/"); *path;) {
        if (is_any_depth(pattern)) {
            pattern = after_any = next_name(pattern);
            taken = path;
        } else if (*pattern && first_names_match(pattern, path)) {
            pattern = next_name(pattern);
            path = next_name(path);
        } else if (after_any) {
            pattern = after_any;
            path = taken = next_name(taken);
        } else {
            return false;
        }
    }
    while (is_any_depth(pattern))
        pattern = next_name(pattern);
    return !*pattern;
}

int glob_reach(const char *pattern, const char *path)
{
    char start[PATH_MAX];

    snprintf(start, sizeof start, "%s", path);
    while (!glob_matches(pattern, start)) {
        if (!strrchr(start, '/'))
            return -1;
        *strrchr(start, '/') = '\0';
    }
    return (int)strlen(start);
}

static char letter_of_set(struct arena *arena, const char *set, size_t size)
{
    const char *wanted = arena_copy(arena, set, size);

    for (char letter = 'z'; letter > ' '; letter--)
        if (letter != '/' && fnmatch(wanted, (const char[]){letter, '\0'}, 0) == 0)
            return letter;
    return '?';
}

const char *glob_example(struct arena *arena, const char *pattern, const char *word,
                         const char *folders)
{
    const char *path = "";

    for (const char *at = pattern; *at; at++) {
        size_t set = *at == '[' && at[1] ? 2 + strcspn(at + 2, "]") : 0;

        if (*at == '/' && is_any_depth(at + 1)) {
            path = arena_format(arena, "%s%s%s", path, *folders ? "/" : "", folders);
            at += 2;
        } else if (*at == '*') {
            path = arena_format(arena, "%s%s", path, word);
        } else if (set && at[set] == ']') {
            path = arena_format(arena, "%s%c", path, letter_of_set(arena, at, set + 1));
            at += set;
        } else {
            path = arena_format(arena, "%s%c", path, *at == '?' ? 'x' : *at);
        }
    }
    return glob_matches(pattern, path) ? path : NULL;
}
