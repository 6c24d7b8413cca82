/* The rules of a policy, naively: every statement is read, and patterns are matched by a table. */
#pragma once

#include "fuzz/model/node.h"

enum {
    RULES_LONGEST_TEXT = 2048
};

/* Whether the broker may load it: it holds nothing that would be skipped or would never match. */
bool rules_are_sound(const struct node *policy);

/* `policy` is sound or NULL, and neither text is longer than RULES_LONGEST_TEXT. */
bool rules_allow(const struct node *policy, const char *action, const char *resource);

/* Whether a tenant of the configuration may make a valid object or connect request. */
bool rules_allow_call(const struct node *tenant, const struct node *request);
