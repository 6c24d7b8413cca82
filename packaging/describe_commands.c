/* Writes the man pages and the bash completion from the table of subcommands. The build runs it. */
#include "lib/io.h"
#include "runner/cli/cli.h"

#include <stdio.h>

#define LARGEST (4 * MIB)

/* Writes a line of roff between two pieces of markup. */
static void put(struct buffer *page, const char *before, const char *text, const char *after)
{
    buffer_append_text(page, before);
    if (*text == '.')
        buffer_append_text(page, "\\&");
    for (; *text; text++) {
        if (strchr("-\\'`", *text))
            buffer_append_text(page, *text == '-'    ? "\\-"
                                     : *text == '\\' ? "\\e"
                                     : *text == '`'  ? "\\(ga"
                                                     : "\\(aq");
        else
            buffer_append(page, text, 1);
    }
    buffer_append_text(page, after);
}

static void open_page(struct buffer *page, const char *name, const char *summary)
{
    buffer_format(page, ".TH %s 1 \"\" \"Sandproof " SANDPROOF_VERSION "\"\n.nh\n.ad l\n", name);
    put(page, ".SH NAME\n", name, " \\- ");
    put(page, "", summary, "\n.SH SYNOPSIS\n");
}

static void write_command(struct arena *arena, const struct command *command, struct buffer *page)
{
    open_page(page, arena_format(arena, "sandproof-%s", command->name), command->summary);
    put(page, ".B sandproof ", command->name, command->options->name ? "\n[OPTION...] " : "\n\\&");
    put(page, "", command->operands, command->options->name ? "\n.SH OPTIONS\n" : "\n");
    for (const struct option_spec *option = command->options; option->name; option++) {
        put(page, ".TP\n\\fB", option->name, "\\fR");
        put(page, " \\fI", option->value ? option->value : "", "\\fR\n");
        put(page, "", option->help, option->repeats ? "; may be given more than once\n" : "\n");
    }
    put(page, ".SH EXAMPLE\n.EX\n", command->example, "\n.EE\n.SH SEE ALSO\n.BR sandproof (1)\n");
}

static void write_overview(struct buffer *page)
{
    open_page(page, "sandproof", "test whether a sandbox for untrusted code fails closed");
    buffer_append_text(page, ".B sandproof\nCOMMAND [OPTION...]\n.SH COMMANDS\n");
    for (const struct command *const *command = cli_commands; *command; command++) {
        put(page, ".TP\n.BR sandproof\\-", (*command)->name, " (1)\n");
        put(page, "", (*command)->summary, "\n");
    }
}

/* An option that takes a value is listed as --name=VALUE. */
static void write_table(struct buffer *script)
{
    buffer_append_text(script, "declare -gA _sandproof_options=(\n");
    for (const struct command *const *command = cli_commands; *command; command++) {
        buffer_format(script, "    [%s]='--help", (*command)->name);
        for (const struct option_spec *option = (*command)->options; option->name; option++)
            buffer_format(script, " %s%s%s", option->name, option->value ? "=" : "",
                          option->value ? option->value : "");
        buffer_append_text(script, "'\n");
    }
    buffer_append_text(script, ")\n");
}

/* Appends the file `ending` unless that is NULL, saves the text, and clears it. */
static void save(struct buffer *text, const char *ending, const char *path)
{
    int result = ending ? io_read_file(ending, text) : text->error;

    if (result == 0)
        result = io_replace_file(path, text->data, text->size);
    if (result < 0) {
        fprintf(stderr, "cannot make %s: %s\n", path, strerror(-result));
        exit(EXIT_FAILURE);
    }
    buffer_clear(text);
}

int main(int argc, char **argv)
{
    AUTO_BUFFER struct buffer text = BUFFER_WITH_LIMIT(LARGEST);
    AUTO_ARENA struct arena arena = {0};

    if (argc != 3) {
        fputs("Usage: describe-commands SOURCE-DIR OUT-DIR\n", stderr);
        return STATUS_USAGE;
    }
    for (const struct command *const *command = cli_commands; *command; command++) {
        write_command(&arena, *command, &text);
        save(&text, NULL,
             arena_format(&arena, "%s/man1/sandproof-%s.1", argv[2], (*command)->name));
    }
    write_overview(&text);
    save(&text, path_from(&arena, argv[1], "sandproof.1.end"),
         path_from(&arena, argv[2], "man1/sandproof.1"));
    write_table(&text);
    save(&text, path_from(&arena, argv[1], "completion.bash"),
         path_from(&arena, argv[2], "completion"));
    return EXIT_SUCCESS;
}
