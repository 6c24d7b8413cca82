/* Drafts the target file of a service, from its OpenAPI document or its MCP tools. */
#pragma once

#include "runner/cli/cli.h"

/* `advice` gets what the user must yet fill in or check. */
int init_draft_service(struct invocation *invocation, const char **text, struct strings *advice);
