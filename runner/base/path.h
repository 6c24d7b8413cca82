/* Paths, and where the rest of the installation is. */
#pragma once

#include "lib/document.h"
#include "runner/base/arena.h"

/* Found from the running program, so a build tree and any prefix work alike. */
struct installation {
    const char *bin;
    const char *libexec;
    const char *share;
};

int installation_find(struct arena *arena, struct installation *installation,
                      struct problem *problem);

/* Whether `path` is `folder` or lies under it, going by the text alone. */
bool path_is_within(const char *path, const char *folder);

const char *path_folder(struct arena *arena, const char *path);
const char *path_name(const char *path);

/* `path` if it is absolute, and otherwise `path` inside `folder`. */
const char *path_from(struct arena *arena, const char *folder, const char *path);

/* Absolute and without links, or NULL if there is no such file. */
const char *path_real(struct arena *arena, const char *path);

/* The same from the working folder, or NULL if the file is not in it. `path` may be NULL. */
const char *path_below_here(struct arena *arena, const char *path);

/* The program that a shell would run, given the PATH to search; or NULL. */
const char *path_find_program(struct arena *arena, const char *name, const char *search);

/* The paths of the *.json files in a folder and the folders under it, sorted. */
int path_list_json(struct arena *arena, const char *folder, struct strings *paths);

/* Like document_load, but the arena owns the document, which must not be released. */
int path_load_document(struct arena *arena, const char *path, const struct field *fields,
                       struct document *document, struct problem *problem);
void arena_own_document(struct arena *arena, struct document *document);
