/* Subcommands. Each is one file that declares its options and help in a `struct command`. */
#pragma once

#include "runner/base/path.h"
#include "runner/base/status.h"

struct option_spec {
    const char *name;  /* "--plan" */
    const char *value; /* "FILE", or NULL for a switch */
    const char *help;
    bool repeats;
};

struct invocation {
    struct arena *arena;
    struct installation installation;
    const struct command *command;
    struct strings *given; /* for each of the command's options, its values; "" for a switch */
    struct strings operands;
    struct strings rest; /* after "--" */
    struct problem problem;
};

struct command {
    const char *name;
    const char *operands; /* as the usage line shows them */
    const char *summary;
    const char *example;
    const struct option_spec *options; /* ending with {0} */
    size_t least_operands, most_operands;
    bool takes_command; /* after "--" */
    enum exit_status (*run)(struct invocation *invocation);
};

/* Ending with NULL. */
extern const struct command *const cli_commands[];

enum exit_status cli_main(int argc, char **argv);

/* Sorts the arguments into the invocation. */
int cli_parse(struct invocation *invocation, char **arguments);

struct strings cli_values(const struct invocation *invocation, const char *name);
const char *cli_value(const struct invocation *invocation, const char *name, const char *otherwise);

static inline bool cli_has(const struct invocation *invocation, const char *name)
{
    return cli_values(invocation, name).count > 0;
}

/* Leaves *number alone if the option was not given. */
int cli_number(struct invocation *invocation, const char *name, int64_t least, int64_t most,
               int64_t *number);

/* Prints the invocation's problem, and returns the status. */
enum exit_status cli_fail(const struct invocation *invocation, enum exit_status status);
