#include "runner/target/pack.h"

#include "lib/base64.h"
#include "lib/io.h"
#include "lib/probe_format.h"

#include <sys/utsname.h>

enum {
    BYTES_A_LINE = 57,
    MOST_INPUT_BYTES = 16 << 20,
};

/* A JSON string is a Python one too. */
static const char *python_arguments(struct arena *arena, struct strings words)
{
    AUTO_BUFFER struct buffer text = BUFFER_WITH_LIMIT(MOST_INPUT_BYTES);

    if (json_append(&text, arena_own(arena, strings_to_json(words)), false) < 0)
        arena_out_of_memory();
    return arena_copy(arena, text.data + 1, text.size - 2);
}

static const char *call(struct arena *arena, enum language language, const char *function,
                        struct strings words, bool with_status)
{
    if (language == LANGUAGE_SH)
        return arena_format(arena, "%s %s%s", function, strings_quote(arena, words),
                            with_status ? " \"$status\"" : "");
    return arena_format(arena, "pack.%s(%s%s)", function, python_arguments(arena, words),
                        with_status ? ", pack.status" : "");
}

static const char *encode(struct arena *arena, const char *bytes, size_t size)
{
    AUTO_BUFFER struct buffer text = BUFFER_WITH_LIMIT(2 * (size_t)MOST_INPUT_BYTES);

    for (size_t at = 0; at < size; at += BYTES_A_LINE) {
        buffer_append_text(&text, "\n");
        base64_encode(&text, bytes + at, (size_t)smaller((int64_t)(size - at), BYTES_A_LINE));
    }
    return arena_format(arena, "%s", buffer_text(&text));
}

static const char *read_whole(struct arena *arena, const char *path, bool encoded,
                              struct problem *problem)
{
    AUTO_BUFFER struct buffer bytes = BUFFER_WITH_LIMIT(MOST_INPUT_BYTES);

    int result = io_read_file(path, &bytes);
    if (result < 0) {
        problem_system(problem, result, "%s", path);
        return NULL;
    }
    return encoded ? encode(arena, bytes.data, bytes.size)
                   : arena_format(arena, "%s", buffer_text(&bytes));
}

/* The user's own probe of this name in base64; "" if it is a shipped one; or NULL and the problem.
 */
static const char *read_own(struct arena *arena, const struct pack *pack, const char *name,
                            struct problem *problem)
{
    for (size_t i = 0; pack->layout && i < pack->layout->extra_probes.count; i++) {
        const char *path = pack->layout->extra_probes.items[i];
        const char *script = pack->layout->extra_scripts.items[i];

        if (same_text(path_name(path), path_name(name)))
            return *script ? encode(arena, script, strlen(script))
                           : read_whole(arena, path, true, problem);
    }
    return "";
}

/* Adds the size of the user's own probes to *own_bytes. */
static const char *steps_of(struct arena *arena, const struct pack *pack, size_t *own_bytes,
                            struct problem *problem)
{
    struct strings lines = {0};

    for (const struct pack_step *step = pack->steps; step < pack->steps + pack->step_count;
         step++) {
        struct strings said = {(const char *[]){step->line, NULL}, 1};
        bool last = !step->line && step + 1 == pack->steps + pack->step_count;
        const char *own =
            step->words.count ? read_own(arena, pack, step->words.items[0], problem) : "";
        struct strings words = {0};

        if (!own)
            return NULL;
        *own_bytes += 2 * strlen(own);
        strings_add_all(arena, &words, step->words);
        if (*own)
            words.items[0] = own;
        if (words.count > 0)
            strings_add(arena, &lines,
                        call(arena, pack->language,
                             *own   ? "run_own"
                             : last ? "become"
                                    : "run",
                             words, false));
        if (step->line)
            strings_add(arena, &lines,
                        call(arena, pack->language, "say", said, step->words.count > 0));
    }
    if (pack->hides_status)
        strings_add(arena, &lines, pack->language == LANGUAGE_SH ? "status=0" : "pack.status = 0");
    return strings_join(arena, lines, pack->language == LANGUAGE_SH ? "\n    " : "\n        ");
}

static const char *replace(struct arena *arena, const char *text, const char *mark, const char *by)
{
    struct strings pieces = {0};

    for (const char *at; (at = strstr(text, mark)); text = at + strlen(mark))
        strings_add(arena, &pieces, arena_copy(arena, text, (size_t)(at - text)));
    strings_add(arena, &pieces, text);
    return strings_join(arena, pieces, by);
}

const char *pack_source(struct arena *arena, const struct pack *pack, struct problem *problem)
{
    if (access(path_from(arena, pack->libexec, "probe.gz"), F_OK) < 0) {
        problem_set(problem, -ENOTSUP,
                    "this build has no packs: install musl-gcc (apt install musl-tools), and "
                    "configure and build Sandproof again");
        return NULL;
    }

    const char *source = read_whole(
        arena,
        arena_format(arena, "%s/packs/pack.%s", pack->share, language_endings[pack->language]),
        false, problem);
    const char *payload =
        source ? read_whole(arena, path_from(arena, pack->libexec, "probe.gz"), true, problem)
               : NULL;
    struct utsname system = {0};
    size_t own_bytes = 0;
    const char *steps = payload ? steps_of(arena, pack, &own_bytes, problem) : NULL;
    char name[17];

    if (!steps)
        return NULL;
    uname(&system);
    io_random_hex(name, sizeof name - 1);
    source = replace(arena, source, "@NAME@", pack->name ? pack->name : name);
    source = replace(arena, source, "@TAKES_OVER@", pack->takes_over ? "yes" : "no");
    source = replace(arena, source, "@MACHINE@", system.machine);
    source = replace(arena, source, "@PAYLOAD@", payload);
    source = replace(arena, source, "# @STEPS@", steps); /* last: it is users' text */
    if (strlen(source) <= PACK_MOST_BYTES + own_bytes)
        return source;
    problem_set(problem, -EFBIG,
                "a pack must be under 300 KiB, and this one would have %zu KiB. Shorten the plan, "
                "or choose fewer checks with --only",
                strlen(source) / 1024);
    return NULL;
}

/* A service that tells no exit code may drop the output of a job that fails. So the pack prints the
 * code, and itself ends well. A job that is to meet the deadline never needs its wrapper again. */
const char *pack_for_job(struct arena *arena, const struct session *session, struct strings probe,
                         struct problem *problem)
{
    struct pack_step step = {0};
    bool outstays = same_text(path_name(probe.items[0]), "overstay");
    bool tells_exit = !outstays && !target_can(session->target, CAN_TELL_EXIT);
    const char *nonce = probe.count > 1 ? strchr(probe.items[1], '=') : NULL;

    /* The shipped probes are one program, which takes a probe's name first. */
    strings_add_all(arena, &step.words, probe);
    step.words.items[0] = path_name(probe.items[0]);
    step.line = tells_exit ? PROBE_EXIT_TAG : NULL;
    return pack_source(
        arena,
        &(struct pack){
            session->target->language, template_text(arena, session->variables, "{libexec}"),
            template_text(arena, session->variables, "{share}"), &step, 1,
            .takes_over = session->target->fresh_interpreter && outstays,
            .layout = session->range->layout, .hides_status = tells_exit,
            .name =
                nonce ? arena_copy(arena, nonce + 1, strspn(nonce + 1, "0123456789abcdef")) : NULL},
        problem);
}
