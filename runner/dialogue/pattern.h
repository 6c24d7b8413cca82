/*
 * What an answer must look like. An object matches if each of its keys does, an array item by item,
 * and null also matches what is missing. Keys that start with $ are tests of the value itself;
 * docs/dialogues.md lists them. Nothing here has an effect.
 */
#pragma once

#include "lib/document.h"
#include "runner/base/arena.h"

/* Returns NULL if the value matches, and otherwise the first difference, in words. */
const char *pattern_differs(struct arena *arena, const cJSON *pattern, const cJSON *value);

/* The parts of the value that the pattern looks at, in words. */
const char *pattern_quote(struct arena *arena, const cJSON *pattern, const cJSON *value);

/* A value as short JSON text. */
const char *pattern_show(struct arena *arena, const cJSON *value);

/* Refuses a test that is unknown or has the wrong kind of argument. */
int pattern_validate(const struct document *document, const cJSON *pattern,
                     struct problem *problem);
