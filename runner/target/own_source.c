#include "runner/target/own_source.h"

#include "lib/text.h"

enum {
    FIRST_NAME = 3 /* the word after "from typing import" */
};

struct reader {
    struct arena *arena;
    struct own_source *source;
    struct problem *problem;
    const char *at;
    size_t number;        /* of the line that was taken last */
    char quote[4];        /* what closes the text in which that line ended, if it did */
    struct strings bare;  /* Python's lines, less their texts and comments */
    struct strings types; /* its imports from typing */
};

static int refuse(const struct reader *reader, size_t number, const char *cause)
{
    return problem_set(reader->problem, -EINVAL, "%s:%zu: %s", reader->source->path, number, cause);
}

static char *take_line(struct reader *reader)
{
    size_t size = strcspn(reader->at, "\r\n");
    char *line = arena_copy(reader->arena, reader->at, size);

    reader->at += size;
    reader->at += starts_with(reader->at, "\r\n") ? 2 : *reader->at != '\0';
    reader->number++;
    return line;
}

/* Cuts off a line's comment, and follows Python's texts from one line to the next. */
static void scan_python(struct reader *reader, char *line)
{
    char *bare = arena_take(reader->arena, strlen(line) + 1);
    char *quote = reader->quote;

    strings_add(reader->arena, &reader->bare, bare);
    while (*line) {
        size_t step = 1;

        if (*quote && *line == '\\') {
            step += line[1] != '\0';
        } else if (*quote && starts_with(line, quote)) {
            step = strlen(quote);
            *quote = '\0';
        } else if (!*quote && (*line == '"' || *line == '\'')) {
            step = line[1] == *line && line[2] == *line ? 3 : 1;
            memcpy(quote, line, step);
            quote[step] = '\0';
        } else if (!*quote && *line == '#') {
            *line = '\0';
            return;
        } else if (!*quote) {
            *bare++ = *line;
        }
        line += step;
    }
}

/* JavaScript cannot be scanned so simply. A line that is only a comment goes, and a template is
 * known by a line's odd number of backticks. */
static void scan_javascript(struct reader *reader, char *line)
{
    if (!reader->quote[0] && starts_with(line + strspn(line, " \t"), "//") && !strchr(line, '`') &&
        !strstr(line, "*/"))
        *line = '\0';
    for (const char *at = line; (at = strchr(at, '`')); at++)
        reader->quote[0] = reader->quote[0] ? '\0' : '`';
}

static int take_code(struct reader *reader, const char **code)
{
    char *line = take_line(reader);

    (reader->source->language == LANGUAGE_PYTHON ? scan_python : scan_javascript)(reader, line);
    *code = line;
    for (size_t size = strlen(line), length; size > 0; size -= length, line += length) {
        uint32_t character = 0;

        length = text_decode_utf8(line, size, &character);
        if (!length)
            return refuse(reader, reader->number, "the text is not UTF-8");
        if (character == '\033')
            return refuse(reader, reader->number, "this line holds a terminal's colour codes");
    }
    return 0;
}

/* A formatter breaks a long import up. This joins its lines, and gives its words. */
static int take_import(struct reader *reader, const char **code, struct strings *words)
{
    bool python = reader->source->language == LANGUAGE_PYTHON;
    const char *open = python ? "(" : "{";
    const char *close = python ? ")" : "}";

    while (*reader->at &&
           ((strstr(*code, open) && !strstr(*code, close)) || text_is_like(*code, "*\\\\"))) {
        const char *next = "";

        if (take_code(reader, &next) < 0)
            return -EINVAL;
        *code = arena_format(reader->arena, "%.*s %s", (int)strcspn(*code, "\\"), *code, next);
    }
    *words = strings_split(reader->arena, *code, " \t,;(){}\"'");
    return 0;
}

static void add_line(const struct reader *reader, const char *indent, const char *code)
{
    strings_add(reader->arena, &reader->source->lines,
                arena_format(reader->arena, "%s%s", indent, code));
}

/* The name of the file of support/ that an import names in the one form that works, or NULL. */
static const char *support_file(const struct reader *reader, const char *code, struct strings words)
{
    bool python = reader->source->language == LANGUAGE_PYTHON;

    if (strings_contain(words, "as") || !text_is_like(code, python ? "from*" : "import*([ \t]){*"))
        return NULL;
    STRINGS_EACH (word, words) {
        if (python && text_is_like(word, "*(.)support.+([a-z])"))
            return strrchr(word, '.') + 1;
        if (!python && text_is_like(word, "?(*/)support/+([a-z])?(.js)"))
            return arena_copy(reader->arena, path_name(word), strcspn(path_name(word), "."));
    }
    return NULL;
}

static int read_import(struct reader *reader, const char *code)
{
    size_t number = reader->number;
    size_t bare_count = reader->bare.count;
    struct strings words = {0};

    if (take_import(reader, &code, &words) < 0)
        return -EINVAL;

    const char *file = support_file(reader, code, words);
    const char *module = words.count > 1 ? words.items[1] : "";
    if (file)
        strings_add(reader->arena, &reader->source->imports, file);
    else if (reader->source->language != LANGUAGE_PYTHON)
        return refuse(reader, number,
                      "a probe's only form of import is import { NAME } from "
                      "\"../support/FILE.js\", without \"as\"; for a module, call import()");
    else if (text_is_like(module, "*(.)support?(.*)"))
        return refuse(reader, number,
                      "import a helper as from support.FILE import NAME, without \"as\"");
    else if (strings_contain(words, "*"))
        return refuse(reader, number, "a probe runs inside a function, so it cannot import *");
    else if (starts_with(code, "from") && same_text(module, "typing"))
        strings_add(reader->arena, &reader->types, code);
    else if (!same_text(module, "__future__"))
        add_line(reader, reader->source->indent, code);
    for (size_t i = bare_count; i > 0 && i <= reader->bare.count; i++)
        reader->bare.items[i - 1] = "";
    return 0;
}

/* A runtime may have no imports, so one from typing stays only if more than quotes name it. */
static void add_types(const struct reader *reader)
{
    struct arena *arena = reader->arena;
    struct strings used =
        strings_split(arena, strings_join(arena, reader->bare, " "), " \t,:.=|()[]{}>");
    struct strings lines = reader->source->lines;

    reader->source->lines = (struct strings){0};
    STRINGS_EACH (code, reader->types) {
        struct strings names = strings_split(arena, code, " \t,()");
        bool needed = false;

        for (size_t i = FIRST_NAME; i < names.count; i++)
            needed = needed || strings_contain(used, names.items[i]);
        if (needed)
            add_line(reader, reader->source->indent, code);
    }
    strings_add_all(arena, &reader->source->lines, lines);
}

static int read_line(struct reader *reader)
{
    bool python = reader->source->language == LANGUAGE_PYTHON;
    bool in_text = reader->quote[0];
    const char *code = "";

    if (take_code(reader, &code) < 0)
        return -EINVAL;
    /* A stray backtick in a comment must not hide an import of JavaScript's. */
    if (python ? !in_text && text_is_like(code, "@(from|import)[ \t]*") && *code >= 'a'
               : starts_with(code, "import") && text_is_like(code, "import[ \t{*\"']*") &&
                     (!in_text || strstr(code, "support/")))
        return read_import(reader, code);
    if (in_text)
        add_line(reader, "", code);
    else if (code[strspn(code, " \t")])
        add_line(reader, reader->source->indent,
                 !python && starts_with(code, "export ") ? code + strlen("export ") : code);
    return 0;
}

static bool gives_name(struct arena *arena, const struct own_source *source)
{
    const char *code = strings_join(arena, source->lines, "\n");

    for (const char *quote = "\"'`"; *quote; quote++)
        if (strstr(code, arena_format(arena, "%c%s%c", *quote, source->name, *quote)))
            return true;
    return false;
}

int own_source_read(struct arena *arena, const struct buffer *text, struct own_source *source,
                    struct problem *problem)
{
    struct reader reader = {arena, source, problem, .at = buffer_text(text)};

    if (strlen(reader.at) < text->size) {
        while (strpbrk(reader.at, "\r\n"))
            take_line(&reader);
        return refuse(&reader, reader.number + 1, "this line holds a NUL byte");
    }
    while (*reader.at)
        if (read_line(&reader) < 0)
            return -EINVAL;
    add_types(&reader);
    if (!gives_name(arena, source))
        return problem_set(
            problem, -EINVAL, "%s: %s; it must call probe(\"%s\", ...), with the file's own name",
            source->path, text->size ? "no probe has its name" : "the file is empty", source->name);
    return 0;
}
