/* The keys of a target file that only a broker has. */
#pragma once

#include "runner/plan/target.h"

extern const char *const target_extensions[]; /* of the protocol, which a broker may lack */
extern const struct field target_tenant_fields[];

/* Checks and reads them, for target_load. */
int target_read_broker(struct arena *arena, struct target *target, struct problem *problem);
