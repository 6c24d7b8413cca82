#include "runner/plan/schema.h"

#include "runner/cli/cli.h"

#include <stdio.h>

static enum exit_status run(struct invocation *invocation)
{
    AUTO_BUFFER struct buffer text = BUFFER_WITH_LIMIT(DOCUMENT_MAX_BYTES);

    if (schema_write(invocation->arena, &invocation->installation, invocation->operands.items[0],
                     &text, &invocation->problem) < 0)
        return cli_fail(invocation, STATUS_USAGE);
    fputs(buffer_text(&text), stdout);
    return STATUS_HELD;
}

static const struct option_spec options[] = {{0}};

const struct command command_schema = {
    .name = "schema",
    .operands = "plan|target|check",
    .summary = "print the JSON Schema of a plan, a target or a check, for editors",
    .example = "sandproof schema target > target.schema.json",
    .options = options,
    .least_operands = 1,
    .most_operands = 1,
    .run = run,
};
