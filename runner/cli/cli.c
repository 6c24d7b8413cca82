/* Picks the subcommand, and prints help. */
#include "runner/cli/cli.h"

#include "lib/io.h"
#include "lib/text.h"
#include "lib/version.h"
#include "runner/report/console.h"

#include <fcntl.h>
#include <signal.h>

extern const struct command command_run;
extern const struct command command_list;
extern const struct command command_explain;
extern const struct command command_doctor;
extern const struct command command_pack;
extern const struct command command_judge;
extern const struct command command_init;
extern const struct command command_schema;
extern const struct command command_diff;
extern const struct command command_merge;
extern const struct command command_report;
extern const struct command command_verify;
extern const struct command command_selftest;
extern const struct command command_fuzz;

const struct command *const cli_commands[] = {
    &command_run,    &command_init,   &command_list,     &command_explain, &command_doctor,
    &command_pack,   &command_judge,  &command_selftest, &command_diff,    &command_merge,
    &command_report, &command_verify, &command_schema,   &command_fuzz,    NULL,
};

static void print_overview(FILE *stream)
{
    fputs("Usage: sandproof COMMAND [OPTION...]\n\nTests whether a sandbox for untrusted code "
          "fails closed.\n\nCommands:\n",
          stream);
    for (const struct command *const *command = cli_commands; *command; command++)
        fprintf(stream, "  %-10s%s\n", (*command)->name, (*command)->summary);
    fputs("\nExit status: 0 held, 1 breached or broken, 2 bad usage or input, 3 not proven.\n"
          "`sandproof COMMAND --help` shows a command's options and an example.\n",
          stream);
}

static void print_help(struct arena *arena, const struct command *command)
{
    printf("Usage: sandproof %s%s%s%s\n\n%c%s.\n", command->name,
           command->options->name ? " [OPTION...]" : "", *command->operands ? " " : "",
           command->operands, command->summary[0] - 'a' + 'A', command->summary + 1);
    if (command->options->name)
        puts("\nOptions:");
    for (const struct option_spec *option = command->options; option->name; option++)
        printf("  %-22s %s\n",
               arena_format(arena, "%s %s", option->name, option->value ? option->value : ""),
               option->help);
    printf("\nExample:\n  %s\n", command->example);
}

static bool asks_for_help(char **arguments)
{
    for (; *arguments && !same_text(*arguments, "--"); arguments++)
        if (same_text(*arguments, "--help") || same_text(*arguments, "-h"))
            return true;
    return false;
}

enum exit_status cli_fail(const struct invocation *invocation, enum exit_status status)
{
    console_complain("%s", invocation->problem.text);
    return status;
}

/* If one of the standard three were closed, a report could be opened in its place and printed to.
 */
static void guard_streams(void)
{
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDONLY) != fd)
            _exit(STATUS_UNPROVEN);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

static enum exit_status run_command(const struct command *command, char **arguments)
{
    AUTO_ARENA struct arena arena = {0};
    struct invocation invocation = {.arena = &arena, .command = command};

    if (asks_for_help(arguments)) {
        print_help(&arena, command);
        return STATUS_HELD;
    }
    if (cli_parse(&invocation, arguments) < 0)
        return cli_fail(&invocation, STATUS_USAGE);
    if (installation_find(&arena, &invocation.installation, &invocation.problem) < 0)
        return cli_fail(&invocation, STATUS_UNPROVEN);
    return command->run(&invocation);
}

static enum exit_status dispatch(int argc, char **argv)
{
    if (argc < 2) {
        print_overview(stderr);
        return STATUS_USAGE;
    }
    if (same_text(argv[1], "--version")) {
        printf("sandproof %s\n", sandproof_version);
        return STATUS_HELD;
    }

    struct spelling spelling = {.word = argv[1]};
    for (const struct command *const *command = cli_commands; *command; command++) {
        if (same_text((*command)->name, argv[1]))
            return run_command(*command, argv + 2);
        spelling_offer(&spelling, (*command)->name);
    }
    if (same_text(argv[1], "help") || same_text(argv[1], "--help") || same_text(argv[1], "-h")) {
        print_overview(stdout);
        return STATUS_HELD;
    }
    console_complain("unknown command \"%.80s\"; did you mean \"%s\"?", argv[1], spelling.nearest);
    return STATUS_USAGE;
}

/* Whatever the command was, it has not succeeded if what it printed was lost. */
enum exit_status cli_main(int argc, char **argv)
{
    guard_streams();
    arena_guard_json();

    enum exit_status status = dispatch(argc, argv);
    int result = io_flush_stdout();
    if (result < 0 && result != -EPIPE) /* a reader that has left needs no telling */
        console_complain("cannot write to stdout: %s", strerror(-result));
    return result < 0 && status == STATUS_HELD ? STATUS_UNPROVEN : status;
}
