#include "runner/target/session.h"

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
    return variables;
}
