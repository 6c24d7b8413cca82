/*
 * A source job is one program in JavaScript or Python, put together from the files under source/:
 * the probes that it runs, what those import, and the syntax that the runtime was found to take.
 */
#pragma once

#include "runner/target/pack.h"

/* The names of the files in a folder of the language's, less their endings, in order. */
struct strings source_list(struct arena *arena, const char *share, enum language language,
                           const char *folder);

/* What a plain interpreter takes: all syntax, and the first way to print. */
struct runtime source_plain_runtime(struct arena *arena, const char *share, enum language language);

/* The file of a probe in this language, or NULL. `own` are the paths of the user's own. */
const char *source_find_probe(struct arena *arena, const char *share, enum language language,
                              struct strings own, const char *name);

/* The language of a user's probe that is source and no program: LANGUAGE_NONE for any other file.
 */
enum language source_language_of(const char *path);

struct source_job {
    enum language language;
    const char *share;
    const struct runtime *runtime;
    struct strings own;
    const struct pack_step *steps;
    size_t step_count;
    bool control;
    bool bold;          /* nothing lasts, so a probe may call what the host has handed in */
    const cJSON *given; /* the names of that, if the target lists them */
    struct leads leads;
};

/* Returns the program; or NULL and the problem. */
const char *source_program(struct arena *arena, const struct source_job *job,
                           struct problem *problem);

/* The same for one launch. Its command is that of each probe, with "--" between. */
const char *source_for_launch(struct arena *arena, const struct session *session,
                              struct strings command, bool control, struct problem *problem);

/* A user's source probe as a script that takes its options as arguments. */
const char *source_as_script(struct arena *arena, const char *share, const char *path,
                             struct problem *problem);
