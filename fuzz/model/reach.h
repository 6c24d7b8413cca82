/* Which patterns of a policy can match a call that a job can make. */
#pragma once

#include "fuzz/model/node.h"

/* Whether the pattern matches the ARN of some bucket, or of some object. */
bool reach_has_bucket(const char *pattern);
bool reach_has_object(const char *pattern);

struct slip {
    const struct node *place; /* NULL if there is none */
    const char *hint;         /* words that its refusal must hold */
};

/* The first part of a sound policy that can never match, and for which it must be refused. */
struct slip reach_find_slip(const struct node *policy);
