/* How a probe is started: for main.c and the batch probe. */
#pragma once

#include "probes/probe.h"

const struct probe *probe_find(const char *name);

/* Runs a probe with these options, each "--key=value", and exits. */
_Noreturn void probe_start(const struct probe *probe, const char *nonce, const char *task,
                           char **options);

_Noreturn void probe_refuse_usage(const char *format, ...) PRINTF_LIKE(1);

void probe_arm_deadline(const struct probe_run *run);
