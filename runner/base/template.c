#include "runner/base/template.h"

#include <inttypes.h>

void variables_set_list(struct arena *arena, struct variables *variables, const char *name,
                        struct strings values)
{
    struct variable *variable = arena_take(arena, sizeof *variable);

    *variable = (struct variable){.name = name, .values = values, .next = variables->first};
    variables->first = variable;
}

void variables_set(struct arena *arena, struct variables *variables, const char *name,
                   const char *value)
{
    struct strings one = {0};

    strings_add(arena, &one, value);
    variables_set_list(arena, variables, name, one);
}

void variables_set_number(struct arena *arena, struct variables *variables, const char *name,
                          int64_t value)
{
    variables_set(arena, variables, name, arena_format(arena, "%" PRId64, value));
}

static const struct variable *variable_at(struct variables variables, const char *brace)
{
    for (const struct variable *variable = variables.first; variable; variable = variable->next)
        if (starts_with(brace + 1, variable->name) && brace[1 + strlen(variable->name)] == '}')
            return variable;
    return NULL;
}

/* `done` is already expanded, so a value that holds braces is never expanded again. */
static void expand_rest(struct arena *arena, struct variables variables, const char *done,
                        const char *rest, struct strings *into)
{
    for (const char *brace = rest; (brace = strchr(brace, '{')); brace++) {
        const struct variable *variable = variable_at(variables, brace);

        if (!variable || (brace > rest && brace[-1] == '$'))
            continue;
        STRINGS_EACH (value, variable->values)
            expand_rest(arena, variables,
                        arena_format(arena, "%s%.*s%s", done, (int)(brace - rest), rest, value),
                        brace + strlen(variable->name) + 2, into);
        return;
    }
    strings_add(arena, into, *done ? arena_format(arena, "%s%s", done, rest) : rest);
}

void template_expand(struct arena *arena, struct variables variables, const char *word,
                     struct strings *into)
{
    expand_rest(arena, variables, "", word, into);
}

struct strings template_expand_all(struct arena *arena, struct variables variables,
                                   struct strings words)
{
    struct strings expanded = {0};

    STRINGS_EACH (word, words)
        template_expand(arena, variables, word, &expanded);
    return expanded;
}

const char *template_text(struct arena *arena, struct variables variables, const char *word)
{
    struct strings expanded = {0};

    template_expand(arena, variables, word, &expanded);
    return expanded.count ? expanded.items[0] : "";
}
