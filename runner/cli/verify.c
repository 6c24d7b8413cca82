#include "runner/cli/cli.h"
#include "runner/report/console.h"
#include "runner/report/seal.h"

static void print_line(enum colour colour, const char *label, const char *text)
{
    console_print(stdout, colour, "%-10s", label);
    console_print(stdout, COLOUR_NONE, "%s", text);
    console_end_line(stdout);
}

static void print_files(struct arena *arena, const char *label, const char *path,
                        struct strings names)
{
    STRINGS_EACH (name, names)
        print_line(COLOUR_RED, label, arena_format(arena, "%s/%s", path, name));
}

/* Returns NULL if every file is as it was written. */
static const char *find_fault(struct arena *arena, const struct verification *found)
{
    if (found->error == -ENOENT)
        return "it has no " SEAL_NAME;
    if (found->error)
        return "its " SEAL_NAME " is damaged, or cannot be read";
    if (found->incomplete)
        return "not all of its folders could be read";
    if (!seal_is_unbroken(found))
        return arena_format(arena, "%zu changed, %zu missing, %zu added", found->changed.count,
                            found->missing.count, found->added.count);
    if (found->of_record_only)
        return "it has no " SEAL_NAME ", so only report.json and the evidence are known to be as "
               "they were written. `sandproof report DIR --out DIR` makes the rest from them again";
    return NULL;
}

static bool verify(struct arena *arena, const char *path, struct verification *found)
{
    *found = seal_verify(arena, path);

    const char *fault = find_fault(arena, found);
    print_files(arena, "changed", path, found->changed);
    print_files(arena, "missing", path, found->missing);
    print_files(arena, "added", path, found->added);
    if (fault)
        print_line(COLOUR_RED, "FAILED", arena_format(arena, "%s: %s", path, fault));
    else
        print_line(COLOUR_GREEN, "VERIFIED",
                   arena_format(arena, "%s: all %zu files are as they were written", path,
                                found->intact.count));
    return !fault;
}

static enum exit_status run(struct invocation *invocation)
{
    struct arena *arena = invocation->arena;
    const char *path = invocation->operands.items[0];
    struct verification found;

    if (access(path_from(arena, path, "."), R_OK) < 0) {
        problem_system(&invocation->problem, negative_errno(),
                       "verify takes the folder of a run: %s", path);
        return cli_fail(invocation, STATUS_USAGE);
    }

    bool intact = verify(arena, path, &found);
    while (found.holds_fuzz_run) {
        path = path_from(arena, path, "fuzz");
        intact = verify(arena, path, &found) && intact;
    }
    return intact ? STATUS_HELD : STATUS_BREACHED;
}

static const struct option_spec options[] = {{0}};

const struct command command_verify = {
    .name = "verify",
    .operands = "DIR",
    .summary = "check that no file of a run was changed, removed or added",
    .example = "sandproof verify results/latest",
    .options = options,
    .least_operands = 1,
    .most_operands = 1,
    .run = run,
};
