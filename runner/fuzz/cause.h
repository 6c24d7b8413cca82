/* Names why a harness died, from what it printed. Inputs that die alike get the same name. */
#pragma once

#include "runner/base/arena.h"

#define CAUSE_TIMEOUT "timeout"

/*
 * The broken oracle; or the kind of fault and the functions at the top of its stack, such as
 * "heap-buffer-overflow in read_name < read_record". NULL if the output shows no failure.
 */
const char *cause_title(struct arena *arena, const char *output);

/* Adds the "file" and "line" of the failure's first frame that is in the working folder, if any. */
void cause_add_place(struct arena *arena, const char *output, cJSON *entry);

/* Whether the title names an oracle or a place. Any number of bugs can share one that does not. */
bool cause_is_specific(const char *title, const char *output);

/* The lines of the readable dialogue, which start with "| "; the last ones if there are many. */
cJSON *cause_dialogue(struct arena *arena, const char *output);

/* The first lines of the failure's own report. */
cJSON *cause_evidence(struct arena *arena, const char *output);
