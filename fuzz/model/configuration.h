/* The broker's configuration, written down a second time. */
#pragma once

#include "fuzz/model/node.h"

/* A fixed text that says why the broker must refuse it, or NULL. Keys at the top that the model
 * does not know are not judged. */
const char *configuration_find_flaw(const struct node *root);

/* Whether the broker must load it: it has no flaw, and nothing that the model does not judge. */
bool configuration_must_load(const struct node *root);
