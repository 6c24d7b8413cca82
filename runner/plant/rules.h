#pragma once

#include "runner/plant/plant.h"

/* Paths of files that the rules of deny.paths or deny.writes cover. `word` is in the new ones. */
struct strings rules_examples(struct planting *planting, const char *key, const char *word);
