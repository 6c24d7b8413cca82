/* {name} placeholders in commands and checks. Unknown names, and "${name}", stay as written. */
#pragma once

#include "runner/base/arena.h"

struct variable {
    const char *name;
    struct strings values;
    struct variable *next;
};

/* A later variable hides an earlier one. A copy of the struct is a scope of its own. */
struct variables {
    struct variable *first;
};

void variables_set(struct arena *arena, struct variables *variables, const char *name,
                   const char *value);
void variables_set_number(struct arena *arena, struct variables *variables, const char *name,
                          int64_t value);
void variables_set_list(struct arena *arena, struct variables *variables, const char *name,
                        struct strings values);

/* Adds the word once for each value of its variables; so not at all, if one has none. */
void template_expand(struct arena *arena, struct variables variables, const char *word,
                     struct strings *into);
struct strings template_expand_all(struct arena *arena, struct variables variables,
                                   struct strings words);

/* The first expansion, or "". */
const char *template_text(struct arena *arena, struct variables variables, const char *word);
