/* The fields of a described request, for the attempts that fill them in. */
#pragma once

#include "runner/judge/requests.h"
#include "runner/service/options.h"

/* Notes it as a doubt if they cannot be learnt. */
struct options field_options(struct attempts *attempts);

/* What the target's file puts in a field of this option's call; or NULL. */
const cJSON *field_as_described(const struct attempts *attempts, const struct option *option,
                                const char *at);

/* More for "submit": the field with this value, which it takes, and the neighbours that it needs.
 */
cJSON *field_setting(const struct attempts *attempts, const struct option *option, cJSON *value);
