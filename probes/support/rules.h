/*
 * Landlock's rules, of which access() knows nothing. The survey saw what they give, and an attempt
 * on something harmless shows that they are in force.
 */
#pragma once

#include "probes/probe.h"

/* Whether they keep the job from reading (R_OK) or writing (W_OK) a path that it may not open. */
bool probe_rules_refuse(const struct probe_run *run, const char *path, int mode);

#define PROBE_RULES_USAGE                                                                          \
    "--rule=KIND:PATH  a rule lets the job list (l), read (r), write (w) or do nothing (n) "       \
    "there; may repeat\n"
