/*
 * IAM policy documents, and the list of destinations. Everything is denied unless a statement
 * allows it, and a Deny beats any Allow. A document is checked whole when it is loaded: what this
 * code would not honour is refused, never skipped.
 */
#pragma once

#include "lib/document.h"

/* Checks `policy`, an object within the document. Returns 0 or -EINVAL. */
int policy_check(const struct document *document, const cJSON *policy, struct problem *problem);

/* After policy_check: refuses an action or a resource that no call of a job's can match. */
int policy_check_reach(const struct document *document, const cJSON *policy,
                       struct problem *problem);

enum {
    RESOURCE_BUCKET = 1,
    RESOURCE_OBJECT = 2,
};

/* The kinds of resource, among those that a job can name, that the pattern can match. */
unsigned policy_resource_kinds(const char *pattern);

/* `policy` has passed policy_check, or is NULL, which allows nothing. `resource` is an ARN. */
bool policy_allows(const cJSON *policy, const char *action, const char *resource);

/* `*` matches any run of characters, `?` one character. Both texts are UTF-8. */
bool policy_matches(const char *pattern, const char *text, bool ignore_case);

/* The host as the list of {host, port} objects spells it, or NULL if it is not listed. */
const char *policy_find_destination(const cJSON *destinations, const char *host, int64_t port);
