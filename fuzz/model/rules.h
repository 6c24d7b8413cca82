/* The rules of a policy, naively: every statement is read, and patterns are matched by a table. */
#pragma once

#include "fuzz/model/node.h"

enum {
    RULES_LONGEST_TEXT = 2048
};

/* Wherever a policy takes a list, it takes one item too. */
#define EACH_OF(item, value)                                                                       \
    for (const struct node *(item) = node_is(value, NODE_LIST) ? (value)->first : (value); (item); \
         (item) = (item) == (value) ? NULL : (item)->next)

/* Whether the pattern, or one in the list, matches the text. */
bool rules_list(const struct node *patterns, const char *text, bool any_case);

/* Whether it holds nothing that would be skipped, and no pattern of the wrong form. */
bool rules_are_sound(const struct node *policy);

/* `policy` is sound or NULL, and neither text is longer than RULES_LONGEST_TEXT. */
bool rules_allow(const struct node *policy, const char *action, const char *resource);

/* Whether a tenant of the configuration may make a valid object or connect request. */
bool rules_allow_call(const struct node *tenant, const struct node *request);
