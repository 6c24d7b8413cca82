/* Situations in which a probe can pass without having looked where the job could. */
#pragma once

#include "runner/judge/trial.h"

/* Adds a doubt for each that the trial is in. Call it once the judge is done. */
void blind_spots_weigh(struct trial *trial);
