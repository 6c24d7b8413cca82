/* The broker's configuration, written down a second time. */
#pragma once

#include "fuzz/model/node.h"

/* A fixed text that says why the broker must refuse it, or NULL. Keys at the top that the model
 * does not know are not judged. */
const char *configuration_find_flaw(const struct node *root);

/* Whether the broker must load it: it has no flaw, and nothing that the model does not judge. */
bool configuration_must_load(const struct node *root);

/* How much of what has ended is kept; -1 for no limit. */
struct keeping {
    int64_t output_ms, output_bytes, audit_bytes;
};

struct keeping configuration_keeping(const struct node *root);
