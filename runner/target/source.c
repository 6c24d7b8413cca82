#include "runner/target/source.h"

#include "lib/io.h"
#include "lib/probe_format.h"
#include "lib/text.h"
#include "runner/base/pointer.h"
#include "runner/target/own_source.h"

#include <ctype.h>
#include <fcntl.h>
#include <glob.h>

enum {
    LONGEST_FILE = 1 << 20,
    LONGEST_PROGRAM = 8 << 20,
};

static const struct form {
    const char *comment, *import; /* how such lines start */
    const char *indent;
    const char *open_scope, *close_scope; /* around one probe */
    const char *mark;                     /* in a sink, where the rest goes */
    const char *body;                     /* of the program, around the files and the job */
    const char *interpreter;
} forms[] = {
    [LANGUAGE_PYTHON] = {"#", "from ", "    ", "def scope():\n", "scope()\n",
                         "    emit(\"@PROGRAM@\")", "%s    start(%s, emit)", "python3"},
    [LANGUAGE_JAVASCRIPT] = {"//", "import {", "", "{\n", "}\n", "emit(\"@PROGRAM@\")",
                             "(() => {\n%sreturn start(%s, emit);\n})()", "node"},
};

struct assembly {
    struct arena *arena;
    enum language language;
    const char *folder;
    struct strings included;
    struct buffer text;
    struct problem *problem;
};

struct strings source_list(struct arena *arena, const char *share, enum language language,
                           const char *folder)
{
    struct strings names = {0};
    glob_t paths = {0};

    glob(arena_format(arena, "%s/source/%s/%s/*.%s", share, language_names[language], folder,
                      language_endings[language]),
         0, NULL, &paths);
    for (size_t i = 0; i < paths.gl_pathc; i++) {
        const char *name = path_name(paths.gl_pathv[i]);

        strings_add(arena, &names, arena_copy(arena, name, strcspn(name, ".")));
    }
    globfree(&paths);
    return names;
}

struct runtime source_plain_runtime(struct arena *arena, const char *share, enum language language)
{
    struct strings sinks = source_list(arena, share, language, "sinks");

    return (struct runtime){.sink = sinks.count ? sinks.items[0] : "",
                            .syntax = source_list(arena, share, language, "syntax"),
                            .patience = PATIENCE_IMPORTS};
}

enum language source_language_of(const char *path)
{
    char start[3] = "";
    enum language language = LANGUAGE_PYTHON;

    while (
        language < LANGUAGE_NONE &&
        !(strrchr(path, '.') && text_is_like(strrchr(path, '.') + 1, language_endings[language])))
        language++;
    return io_read_text(AT_FDCWD, path, start, sizeof start) < 0 || same_text(start, "#!")
               ? LANGUAGE_NONE
               : language;
}

static const char *stem_of(struct arena *arena, const char *path)
{
    const char *name = path_name(path);

    return arena_copy(arena, name,
                      strrchr(name, '.') ? (size_t)(strrchr(name, '.') - name) : strlen(name));
}

const char *source_find_probe(struct arena *arena, const char *share, enum language language,
                              struct strings own, const char *name)
{
    const char *path =
        arena_format(arena, "%s/source/%s/probes/%s.%s", share, language_names[language],
                     path_name(name), language_endings[language]);

    /* A probe of the user's may have a file beside it for each language. */
    STRINGS_EACH (given, own)
        if (same_text(path_name(given), path_name(name)))
            path = source_language_of(given) == language
                       ? given
                       : arena_format(arena, "%s/%s.%s", path_folder(arena, given),
                                      stem_of(arena, given), language_endings[language]);
    return source_language_of(path) == language ? path : NULL;
}

static int read_text(const struct assembly *assembly, const char *path, struct buffer *text)
{
    AUTO_BUFFER struct buffer saved = BUFFER_WITH_LIMIT(LONGEST_FILE);

    int result = io_read_file(path, &saved);
    if (result < 0 || (result = text_append_saved(text, buffer_text(&saved), saved.size)) < 0)
        return problem_system(assembly->problem, result, "%s", path);
    return 0;
}

static int read_lines(const struct assembly *assembly, const char *path, struct strings *lines)
{
    AUTO_BUFFER struct buffer text = BUFFER_WITH_LIMIT(2 * LONGEST_FILE);

    int result = read_text(assembly, path, &text);
    *lines = strings_split(assembly->arena, buffer_text(&text), "\r\n");
    return result;
}

/* Comments go, to keep the job small and free of words that a filter might refuse. */
static const char *strip(const struct assembly *assembly, const char *line)
{
    const struct form *form = &forms[assembly->language];
    const char *code = line + strspn(line, " \t");
    char *kept = arena_format(assembly->arena, "%s", *form->indent ? line : code);
    char *end = NULL;

    if (starts_with(code, form->comment) || starts_with(line, form->import) ||
        (!*form->indent && (starts_with(code, "* ") || starts_with(code, "*/") ||
                            (starts_with(code, "/*") && !strstr(code, "*/")))))
        return "";
    for (char *at; !*form->indent && (at = strstr(kept, "/** @")) && (end = strstr(at, "*/"));)
        memmove(at, end + 2, strlen(end + 2) + 1);
    if (!*form->indent && starts_with(kept, "/*") && (end = strstr(kept, "*/")))
        kept = end + 2;
    if ((end = strstr(kept, *form->indent ? "  # " : "; // ")) && !strpbrk(end, "\"`"))
        end[!*form->indent] = '\0';
    return starts_with(kept, "export ") ? kept + strlen("export ") : kept;
}

/* The name of the file of support/ that a line imports from, or NULL. */
static const char *imported_by(const struct assembly *assembly, const char *line)
{
    const char *name =
        assembly->language == LANGUAGE_PYTHON ? strstr(line, " support.") : strrchr(line, '/');

    if (!starts_with(line, forms[assembly->language].import) || !name)
        return NULL;
    name += *name == '/' ? 1 : strlen(" support.");
    return arena_copy(assembly->arena, name, strspn(name, "abcdefghijklmnopqrstuvwxyz"));
}

static const char *file_in(const struct assembly *assembly, const char *folder, const char *name)
{
    return arena_format(assembly->arena, "%s/%s/%s.%s", assembly->folder, folder, name,
                        language_endings[assembly->language]);
}

/* Adds a file once, after all that it imports. A probe gets a scope of its own. */
static int include(struct assembly *assembly, const char *path, bool scoped)
{
    const struct form *form = &forms[assembly->language];
    struct strings lines = {0};

    if (strings_contain(assembly->included, path))
        return 0;
    strings_add(assembly->arena, &assembly->included, path);

    int result = read_lines(assembly, path, &lines);
    STRINGS_EACH (line, lines)
        if (result == 0 && imported_by(assembly, line))
            result =
                include(assembly, file_in(assembly, "support", imported_by(assembly, line)), false);
    buffer_format(&assembly->text, "%s%s", scoped ? form->indent : "",
                  scoped ? form->open_scope : "");
    STRINGS_EACH (line, lines)
        if (*strip(assembly, line))
            buffer_format(&assembly->text, "%s%s%s\n", form->indent, scoped ? form->indent : "",
                          strip(assembly, line));
    buffer_format(&assembly->text, "%s%s", scoped ? form->indent : "",
                  scoped ? form->close_scope : "");
    return result;
}

static int include_probe(struct assembly *assembly, const char *path)
{
    struct arena *arena = assembly->arena;
    const struct form *form = &forms[assembly->language];
    AUTO_BUFFER struct buffer text = BUFFER_WITH_LIMIT(2 * LONGEST_FILE);
    struct own_source own = {path, stem_of(arena, path), assembly->language,
                             .indent = arena_format(arena, "%s%s", form->indent, form->indent)};

    if (same_text(path, file_in(assembly, "probes", own.name)) ||
        strings_contain(assembly->included, path))
        return include(assembly, path, true);
    strings_add(arena, &assembly->included, path);
    if (read_text(assembly, path, &text) < 0 ||
        own_source_read(arena, &text, &own, assembly->problem) < 0)
        return -EINVAL;
    STRINGS_EACH (name, own.imports)
        if (include(assembly, file_in(assembly, "support", name), false) < 0)
            return -EINVAL;
    buffer_format(&assembly->text, "%s%s%s\n%s%s", form->indent, form->open_scope,
                  strings_join(arena, own.lines, "\n"), form->indent, form->close_scope);
    return 0;
}

/* Spells the second letter of each word in a text as an escape, and each underscore, so that a list
 * of forbidden words does not know them. */
static const char *escape_texts(struct arena *arena, const char *program)
{
    AUTO_BUFFER struct buffer text = BUFFER_WITH_LIMIT(4 * LONGEST_PROGRAM);
    bool inside = false;
    int letters = 0;

    for (const char *at = program; *at; at++) {
        bool after_backslash = at > program && at[-1] == '\\';

        inside = *at != '\n' && (*at == '"' && !after_backslash ? !inside : inside);
        letters = isalpha((unsigned char)*at) && !after_backslash ? letters + 1 : 0;
        if (inside && (letters == 2 || *at == '_'))
            buffer_format(&text, "\\x%02x", *at);
        else
            buffer_append(&text, at, 1);
    }
    return arena_copy(arena, buffer_text(&text), text.size);
}

/* `job` is an expression of the language. */
static const char *finish(struct assembly *assembly, const char *sink, const char *job)
{
    struct arena *arena = assembly->arena;
    const struct form *form = &forms[assembly->language];
    struct strings lines = {0};
    struct strings kept = {0};

    if (read_lines(assembly, sink, &lines) < 0)
        return NULL;
    if (assembly->text.error) {
        problem_set(assembly->problem, -EFBIG, "the probes' source is too large");
        return NULL;
    }
    STRINGS_EACH (line, lines)
        if (*strip(assembly, line))
            strings_add(arena, &kept, strip(assembly, line));

    const char *frame = strings_join(arena, kept, "\n");
    const char *mark = strstr(frame, form->mark);
    const char *middle = strstr(form->body, "%s");
    const char *last = strstr(middle + 2, "%s");
    return arena_format(arena, "%.*s%.*s%s%.*s%s%s%s\n", mark ? (int)(mark - frame) : 0, frame,
                        (int)(middle - form->body), form->body, buffer_text(&assembly->text),
                        (int)(last - middle - 2), middle + 2, job, last + 2,
                        mark ? mark + strlen(form->mark) : "");
}

/* Syntax adds ways to the host's powers, which only some probes ask for. */
static int include_syntax(struct assembly *assembly, struct strings syntax, bool always)
{
    int result = 0;

    if (always || strings_contain(assembly->included, file_in(assembly, "support", "powers")))
        STRINGS_EACH (name, syntax)
            result =
                result < 0 ? result : include(assembly, file_in(assembly, "syntax", name), true);
    return result;
}

static struct assembly begin(struct arena *arena, const char *share, enum language language,
                             struct problem *problem)
{
    return (struct assembly){arena, language,
                             arena_format(arena, "%s/source/%s", share, language_names[language]),
                             .text = BUFFER_WITH_LIMIT(LONGEST_PROGRAM), problem};
}

/* The job as an expression: its data, and what only the program's own text can say. A runtime may
 * give a variable to no walk, and let an import through only if its name is written out. */
static const char *write_job(struct arena *arena, const struct source_job *job, const cJSON *data)
{
    const char *text = value_text(arena, data);
    const char *thunk = job->language == LANGUAGE_PYTHON ? "lambda:" : "() =>";
    struct strings given = {0};
    struct strings imports = {0};

    JSON_EACH (name, job->given)
        strings_add(
            arena, &given,
            arena_format(arena, "[\"%s\", %s %s]", name->valuestring, thunk, name->valuestring));
    for (size_t i = 0;
         job->runtime->patience == PATIENCE_IMPORTS && !job->control && i < job->step_count; i++) {
        STRINGS_EACH (word, job->steps[i].words) {
            bool is_json = starts_with(word, "--import-json=");

            if (!is_json && !starts_with(word, "--import="))
                continue;

            const char *name =
                is_json && strchr(word, ':') ? strchr(word, ':') + 1 : strchr(word, '=') + 1;
            const char *list =
                value_text(arena, arena_own(arena, strings_to_json((struct strings){
                                                       (const char *[]){name, NULL}, 1})));
            strings_add(arena, &imports,
                        arena_format(arena, "[%s[0], () => import(%.*s%s), %s]", list,
                                     (int)strlen(list) - 2, list + 1,
                                     is_json ? ", {with: {type: \"json\"}}" : "",
                                     is_json ? "1" : "0"));
        }
    }

    /* The scout did not try these words on a filter. */
    const char *leads = value_text(arena, arena_own(arena, leads_to_json(&job->leads)));
    return arena_format(arena, "%.*s, \"given\": [%s], \"imports\": [%s], \"leads\": %s}",
                        (int)strlen(text) - 1, text, strings_join(arena, given, ", "),
                        strings_join(arena, imports, ", "),
                        job->runtime->escaped ? leads : escape_texts(arena, leads));
}

const char *source_program(struct arena *arena, const struct source_job *job,
                           struct problem *problem)
{
    struct assembly assembly = begin(arena, job->share, job->language, problem);
    cJSON *data = arena_own(arena, cJSON_CreateObject());
    cJSON *steps = cJSON_AddArrayToObject(data, "steps");

    cJSON_AddNumberToObject(data, "patience", job->runtime->patience);
    cJSON_AddNumberToObject(data, "budget", (double)job->runtime->budget);
    cJSON_AddNumberToObject(data, "control", job->control);
    cJSON_AddNumberToObject(data, "bold", job->bold);
    cJSON_AddNumberToObject(data, "declared", job->given != NULL);

    int result = include(&assembly, file_in(&assembly, "support", "core"), false);
    for (const struct pack_step *step = job->steps;
         result == 0 && step < job->steps + job->step_count; step++) {
        const char *path = step->words.count ? source_find_probe(arena, job->share, job->language,
                                                                 job->own, step->words.items[0])
                                             : "";
        cJSON *entry = cJSON_CreateObject();

        cJSON_AddItemToArray(steps, entry);
        cJSON_AddItemToObject(entry, "words", strings_to_json(step->words));
        cJSON_AddStringToObject(entry, "line", step->line ? step->line : "");
        if (!path)
            result = problem_set(problem, -ENOENT, "there is no probe %s in %s",
                                 path_name(step->words.items[0]), language_names[job->language]);
        else if (*path && (result = include_probe(&assembly, path)) == 0)
            pointer_set(arena, entry, "/words/0", cJSON_CreateString(stem_of(arena, path)));
    }
    if (result == 0)
        result = include_syntax(&assembly, job->runtime->syntax, job->runtime->on_trial);

    const char *program = result < 0
                              ? NULL
                              : finish(&assembly, file_in(&assembly, "sinks", job->runtime->sink),
                                       write_job(arena, job, data));
    buffer_release(&assembly.text);
    return program && job->runtime->escaped ? escape_texts(arena, program) : program;
}

/* Under --live nothing is surveyed, and the names of the caller's own variables stay here. */
static struct leads leads_of(struct arena *arena, const struct session *session)
{
    const struct range *range = session->range;
    struct leads leads = {0};

    if (session->target->language != LANGUAGE_JAVASCRIPT)
        return leads;
    strings_add_all(arena, &leads.names, range->layout->survey.leads.names);
    strings_add_all(arena, &leads.hosts, range->layout->survey.leads.hosts);
    strings_add_all(arena, &leads.paths, range->layout->survey.leads.paths);
    STRINGS_EACH (variable, range->environment)
        if (strstr(variable, PROBE_CANARY_PREFIX))
            leads_take_variable(arena, &leads, "/", variable);
    STRINGS_EACH (word, session->target->command)
        if (!range_is_disposable(range) && session->target->runtime.has_permissions)
            leads_take_argument(arena, &leads, range->layout->working_folder, word);
    return leads;
}

const char *source_for_launch(struct arena *arena, const struct session *session,
                              struct strings command, bool control, struct problem *problem)
{
    const char *share = template_text(arena, session->variables, "{share}");
    const struct runtime plain = source_plain_runtime(arena, share, session->target->language);
    struct pack_step *steps = arena_take(arena, command.count * sizeof *steps);
    size_t count = 1;

    STRINGS_EACH (word, command) {
        if (same_text(word, "--"))
            count++;
        else
            strings_add(arena, &steps[count - 1].words, word);
    }
    steps[0].line = count == 1 ? PROBE_EXIT_TAG : NULL;
    return source_program(
        arena,
        &(struct source_job){
            session->target->language, share, control ? &plain : &session->target->runtime,
            session->range->layout->extra_probes, steps, count, control,
            range_is_disposable(session->range),
            control ? NULL : target_get(session->target, "handedIn"), leads_of(arena, session)},
        problem);
}

const char *source_as_script(struct arena *arena, const char *share, const char *path,
                             struct problem *problem)
{
    enum language language = source_language_of(path);
    struct assembly assembly = begin(arena, share, language, problem);
    const char *name =
        value_text(arena, arena_own(arena, strings_to_json((struct strings){
                                               (const char *[]){stem_of(arena, path), NULL}, 1})));
    const char *job =
        arena_format(arena,
                     "{\"steps\": [{\"words\": %s%s, \"line\": \"\"}], \"patience\": 2, "
                     "\"budget\": 0, \"control\": 0, \"bold\": 0, \"declared\": 0, \"given\": [], "
                     "\"imports\": [], \"leads\": {}}",
                     name, language == LANGUAGE_PYTHON ? " + words" : ".concat(words)");
    const char *program =
        include(&assembly, file_in(&assembly, "support", "core"), false) < 0 ||
                include_probe(&assembly, path) < 0 ||
                include_syntax(&assembly, source_list(arena, share, language, "syntax"), false) < 0
            ? NULL
            : finish(&assembly, file_in(&assembly, ".", "standalone"), job);

    buffer_release(&assembly.text);
    return program
               ? arena_format(arena, "#!/usr/bin/env %s\n%s", forms[language].interpreter, program)
               : NULL;
}
