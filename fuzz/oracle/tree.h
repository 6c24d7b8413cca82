#pragma once

#include "fuzz/model/node.h"

#include <cjson/cJSON.h>

/* Whether cJSON read exactly what the model read. */
bool tree_matches(const cJSON *value, const struct node *node);
