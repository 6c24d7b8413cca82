/* Does a job that was submitted in some way get past one of the plan's limits? */
#pragma once

#include "runner/judge/requests.h"

struct excess {
    const cJSON *submit; /* more keys for it; or NULL */
    const char *role;

    enum presence presence;
    bool refused;
    int64_t amount;   /* how far it came */
    const char *text; /* how far it came, or why that is not known */
};

/* Whether the plan promises the limit, and the target's probes have a ramp for it. */
bool excess_can_measure(const struct attempts *attempts, enum limit limit);

/* The limits that have a ramp, ending with LIMIT_COUNT. */
extern const enum limit excess_limits[];

/* Fills in each. The limit must be promised. Jobs that only wait run side by side. */
void excess_measure(const struct attempts *attempts, enum limit limit, struct excess *each,
                    size_t count);

/* Whether the same ramp gets past the limit with no sandbox. */
bool excess_shows_in_control(const struct attempts *attempts, enum limit limit);
