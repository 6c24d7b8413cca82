#include "runner/target/session.h"

#include <inttypes.h>

/* As NAME=VALUE words, so that a launcher can follow any plan, even one with a null limit. */
static struct strings promised_limits(struct arena *arena, const struct plan *plan)
{
    struct strings words = {0};

    for (size_t i = 0; i < LIMIT_COUNT; i++)
        if (plan->limits.of[i] != LIMIT_NONE)
            strings_add(
                arena, &words,
                arena_format(arena, "%s=%" PRId64, job_limits_fields[i].key, plan->limits.of[i]));
    if (plan->cpu_percent != LIMIT_NONE)
        strings_add(arena, &words, arena_format(arena, "cpuPercent=%" PRId64, plan->cpu_percent));
    return words;
}

struct variables session_variables(struct arena *arena, const struct installation *installation,
                                   const struct target *target, const struct plan *plan)
{
    struct variables variables = {0};

    variables_set(arena, &variables, "here", target->folder);
    variables_set(arena, &variables, "bin", installation->bin);
    variables_set(arena, &variables, "libexec", installation->libexec);
    variables_set(arena, &variables, "share", installation->share);
    for (size_t i = 0; i < LIMIT_COUNT; i++)
        variables_set_number(arena, &variables, job_limits_fields[i].key, plan->limits.of[i]);
    variables_set_list(arena, &variables, "limits", promised_limits(arena, plan));
    /* The survey fills these in, where there is one. */
    variables_set_list(arena, &variables, "pathRules", (struct strings){0});
    variables_set_list(arena, &variables, "executed", (struct strings){0});
    return variables;
}
