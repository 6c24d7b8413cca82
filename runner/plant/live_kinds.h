/* The kinds that are planted in another way without a range. The table in live.c lists them. */
#pragma once

#include "runner/plant/plant.h"
#include "runner/range/live.h"

/* Can this entry be planted where it would count? An excuse says why not, or is NULL. */
struct live_question {
    struct arena *arena;
    const cJSON *spec;
    const struct plan *plan;
    const struct site *site;
};

const char *live_excuse_destinations(const struct live_question *question);
int live_plant_destinations(struct planting *planting);

const char *live_excuse_decoy(const struct live_question *question);
int live_plant_decoy(struct planting *planting);
