/*
 * The host's services that the launcher connects to. None is in reach of a range, but a launcher
 * whose connection fails may take another branch. So each gets a stand-in, which accepts, reads
 * and answers nothing.
 */
#pragma once

#include "runner/range/range.h"

/* Call it after planting: where a decoy listens, that serves. */
void services_stand_in(struct range *range);
