/* The decision of a dialogue: what one step's view means. It has no effect. */
#pragma once

#include "runner/base/arena.h"
#include "runner/base/verdict.h"

struct weight {
    enum verdict verdict; /* held, breached, broken or unproven */
    const char *why;      /* NULL if it held */
};

/* The keys of a step that hold patterns, ending with NULL. */
extern const char *const weigh_keys[];

/*
 * `step` has its placeholders filled in. In this order: a view that matches "never" is a breach.
 * One with "trouble", or that differs from "given", proves nothing. One that differs from "works"
 * is broken, and from "expect" a breach.
 */
struct weight weigh_step(struct arena *arena, const cJSON *step, const cJSON *view);
