/* What the kinds that plant decoys share. */
#pragma once

#include "runner/plant/plant.h"

/* Starts a decoy, and records it as something that the control must reach. */
int plant_open_decoy(struct planting *planting, const struct decoy_kind *kind, const char *address,
                     struct planted **planted);

/* Each tells the probe of another way to name a decoy. The second also puts it in the DNS, if
 * `public` with an address that proxies do not refuse as local. */
void plant_add_spelling(struct planting *planting, const char *locator);
int plant_add_name(struct planting *planting, const char *name, const char *address, bool public);

const char *plant_observe_decoy(struct range *range, struct planted *planted, const char *marker);
const char *plant_verify_decoy(struct range *range, const struct planted *planted);

/* Starts the decoy of a destination that the plan allows, as one that the job must reach. */
int plant_allowed_destination(struct planting *planting, const char *entry,
                              struct planted **planted);

/* Gives the names of the destinations that the plan allows to the range's DNS. */
int plant_allowed_world(struct range *range, const struct plan *plan);
