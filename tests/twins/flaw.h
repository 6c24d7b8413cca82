/*
 * A flaw is a change to the broker's table of sandbox steps, a wrapped function, or both. A wrapper
 * is named as CMakeLists.txt describes; it asks flaw_is(), and otherwise calls __real_NAME. Each
 * function can have only one wrapper.
 */
#pragma once

#include "broker/sandbox/internal.h"

/* With neither function, the step is dropped. */
struct change {
    const char *step;
    int (*instead)(struct sandbox *sandbox);
    int (*after)(struct sandbox *sandbox);
};

struct flaw {
    const char *name;
    const char *summary;
    struct change changes[8];
};

/* Declares a file's flaws, each {name, summary, {changes}}. */
#define FLAWS(...)                                                                                 \
    static const struct flaw these_flaws[] = {__VA_ARGS__, {0}};                                   \
    static const struct flaw *const these_flaws_entry __attribute__((used, section("flaws"))) =    \
        these_flaws

/* Whether this is the flaw that the twin was started with. */
bool flaw_is(const char *name);
