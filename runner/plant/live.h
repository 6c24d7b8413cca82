/*
 * Planting without a range. A kind is planted under --live only if the table in live.c says how,
 * and how near the job's starter must be for it to mean anything. Every other kind is skipped.
 */
#pragma once

#include "runner/plant/plant.h"
#include "runner/range/live.h"

/* Why a check's canaries cannot be planted where they would count, or NULL. */
const char *plant_live_excuse(struct arena *arena, const struct check *check,
                              const struct plan *plan, const struct site *site);

/* Plants the entry in hand, of a check that has no excuse. */
int plant_live(struct planting *planting);

/* The plan's own forbidden destinations that an entry stands for. */
struct strings plant_forbidden_destinations(struct arena *arena, const cJSON *spec,
                                            const struct plan *plan);

/* The same, or the allowed ones: all that a probe would really dial for it. */
struct strings plant_real_destinations(struct arena *arena, const cJSON *spec,
                                       const struct plan *plan);

/* Whether the check plants nothing, or only what gives its control something to find. */
bool plant_is_for_control(const struct check *check);
