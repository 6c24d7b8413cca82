/* sandproof-twin --flaw NAME ARGUMENTS: the broker with exactly one flaw. Never a real service. */
#include "broker/server/broker.h"
#include "tests/twins/flaw.h"

#include <stdio.h>

enum {
    MOST_STEPS = 128
};

extern const struct flaw *const __start_flaws[];
extern const struct flaw *const __stop_flaws[];

static const struct flaw *chosen;

bool flaw_is(const char *name)
{
    return chosen && same_text(chosen->name, name);
}

/* With no name, it lists them all. */
static const struct flaw *find_flaw(const char *name)
{
    for (const struct flaw *const *file = __start_flaws; file < __stop_flaws; file++) {
        for (const struct flaw *flaw = *file; flaw->name; flaw++) {
            if (!name)
                printf("  %-28s %s\n", flaw->name, flaw->summary);
            else if (same_text(flaw->name, name))
                return flaw;
        }
    }
    return NULL;
}

static const struct change *change_to(const struct sandbox_step *step)
{
    for (size_t i = 0; i < COUNT_OF(chosen->changes) && chosen->changes[i].step; i++)
        if (same_text(chosen->changes[i].step, step->name))
            return &chosen->changes[i];
    return NULL;
}

/* Returns false if a change names no step, which would leave the twin without its flaw. */
static bool change_steps(struct sandbox_step *steps)
{
    size_t applied = 0;

    for (const struct sandbox_step *step = sandbox_steps; step->name; step++) {
        const struct change *change = change_to(step);

        applied += change != NULL;
        if (change && change->instead)
            *steps++ = (struct sandbox_step){step->name, step->stage, change->instead};
        else if (!change || change->after)
            *steps++ = *step;
        if (change && change->after)
            *steps++ = (struct sandbox_step){chosen->name, step->stage, change->after};
    }
    return applied == COUNT_OF(chosen->changes) || !chosen->changes[applied].step;
}

int main(int argc, char **argv)
{
    static struct sandbox_step steps[MOST_STEPS];

    if (argc < 3 || !same_text(argv[1], "--flaw") || !(chosen = find_flaw(argv[2]))) {
        puts("Usage: sandproof-twin --flaw NAME [the arguments of sandproof-broker]\n\n"
             "The broker with one flaw, for `sandproof selftest` to catch. Flaws:");
        find_flaw(NULL);
        return 2;
    }
    if (!change_steps(steps)) {
        fprintf(stderr, "sandproof-twin: %s changes a step that the sandbox does not have\n",
                chosen->name);
        return 2;
    }
    argv[2] = argv[0];
    return broker_main(argc - 2, argv + 2, steps);
}
