/* The target inside one range: what all of a batch's launches share. */
#pragma once

#include "runner/base/template.h"
#include "runner/plan/target.h"
#include "runner/range/child.h"

/* The tenants that jobs belong to. */
#define TENANT_FIRST "a"
#define TENANT_SECOND "b"

struct session {
    struct arena *arena;
    struct range *range;
    const struct plan *plan;
    const struct target *target;
    struct variables variables; /* for the target's command */
    struct service *service;    /* a broker, once it was needed */
    bool probe_started;         /* in the sandbox, in any launch */
    const char *never_started;  /* why one did not; or NULL */
};

/* The placeholders of a target's command that are the same for every launch. */
struct variables session_variables(struct arena *arena, const struct installation *installation,
                                   const struct target *target, const struct plan *plan);
