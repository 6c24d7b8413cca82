/* Guesses a target's calls from the names in a service's own description. It asks nothing. */
#pragma once

#include "runner/service/options.h"

#define DRAFT_TOKEN_VARIABLE "SERVICE_TOKEN"

struct draft {
    struct arena *arena;
    cJSON *target;
    struct strings *advice; /* what could not be guessed */
    const cJSON *document;  /* of OpenAPI, or a list of MCP tools */
    const char *parameter;  /* the placeholder for that of a path, unless it is {id} */
};

int draft_from_openapi(struct draft *draft, struct problem *problem);
int draft_from_tools(struct draft *draft, struct problem *problem);

/* What cannot be read in an OpenAPI document. Paths that start with `submit` come first. */
struct strings draft_find_faults(const struct draft *draft, const char *submit);

void draft_add_token(struct draft *draft, const char *header, const char *value);

/* The field that takes the source, or NULL. */
const struct option *draft_find_source(struct options fields);

/* The body that fills these fields in. It also sets the target's language. */
cJSON *draft_body(struct draft *draft, struct options fields);
