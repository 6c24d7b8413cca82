#include "runner/cli/cli.h"

#include "lib/text.h"

#include <inttypes.h>

static const struct option_spec *find_option(const struct command *command, const char *name)
{
    for (const struct option_spec *option = command->options; option->name; option++)
        if (same_text(option->name, name))
            return option;
    return NULL;
}

static int refuse_option(struct invocation *invocation, const char *name)
{
    struct spelling spelling = {.word = name};

    for (const struct option_spec *option = invocation->command->options; option->name; option++)
        spelling_offer(&spelling, option->name);
    spelling_offer(&spelling, "--help");
    return problem_set(&invocation->problem, -EINVAL, "%s: unknown option %.80s; did you mean %s?",
                       invocation->command->name, name, spelling.nearest);
}

/* Takes "--name", "--name=VALUE" or "--name VALUE", and leaves *at on its last word. */
static int take_option(struct invocation *invocation, char ***at)
{
    const char *word = **at;
    const char *name = arena_copy(invocation->arena, word, strcspn(word, "="));
    const char *value = strchr(word, '=') ? strchr(word, '=') + 1 : NULL;
    const struct option_spec *option = find_option(invocation->command, name);

    if (!option)
        return refuse_option(invocation, name);
    if (!option->value && value)
        return problem_set(&invocation->problem, -EINVAL, "%s takes no value", name);
    if (option->value && !value && (*at)[1] && !starts_with((*at)[1], "--"))
        value = *++*at;
    if (option->value && (!value || !*value))
        return problem_set(&invocation->problem, -EINVAL, "%s needs a value: %s %s", name, name,
                           option->value);

    struct strings *given = &invocation->given[option - invocation->command->options];
    if (given->count && option->value && !option->repeats)
        return problem_set(&invocation->problem, -EINVAL, "%s is given twice", name);
    strings_add(invocation->arena, given, value ? value : "");
    return 0;
}

static int count_operands(struct invocation *invocation)
{
    const struct command *command = invocation->command;

    if (invocation->operands.count > command->most_operands)
        return problem_set(&invocation->problem, -EINVAL, "%s: unexpected argument \"%.80s\"%s",
                           command->name, invocation->operands.items[command->most_operands],
                           command->takes_command ? "; a command goes after --" : "");
    if (invocation->operands.count < command->least_operands)
        return problem_set(&invocation->problem, -EINVAL, "usage: sandproof %s %s", command->name,
                           command->operands);
    return 0;
}

int cli_parse(struct invocation *invocation, char **arguments)
{
    const struct command *command = invocation->command;
    size_t count = 0;

    while (command->options[count].name)
        count++;
    invocation->given = arena_take(invocation->arena, count * sizeof(struct strings));
    for (; *arguments && !same_text(*arguments, "--"); arguments++) {
        if ((*arguments)[0] == '-' && (*arguments)[1]) {
            if (take_option(invocation, &arguments) < 0)
                return -EINVAL;
        } else {
            strings_add(invocation->arena, &invocation->operands, *arguments);
        }
    }
    if (*arguments && !arguments[1] && command->takes_command)
        return problem_set(&invocation->problem, -EINVAL, "%s: there is no command after --",
                           command->name);
    while (*arguments && *++arguments)
        strings_add(invocation->arena,
                    command->takes_command ? &invocation->rest : &invocation->operands, *arguments);
    return count_operands(invocation);
}

struct strings cli_values(const struct invocation *invocation, const char *name)
{
    const struct option_spec *option = find_option(invocation->command, name);

    return option ? invocation->given[option - invocation->command->options] : (struct strings){0};
}

const char *cli_value(const struct invocation *invocation, const char *name, const char *otherwise)
{
    struct strings values = cli_values(invocation, name);

    return values.count ? values.items[0] : otherwise;
}

int cli_number(struct invocation *invocation, const char *name, int64_t least, int64_t most,
               int64_t *number)
{
    const char *text = cli_value(invocation, name, NULL);
    char *end = NULL;

    if (!text)
        return 0;

    int64_t value = strtoll(text, &end, 10);
    if (*end || value < least || value > most)
        return problem_set(&invocation->problem, -EINVAL,
                           "%s takes a whole number from %" PRId64 " to %" PRId64 ", not \"%.40s\"",
                           name, least, most, text);
    *number = value;
    return 0;
}
