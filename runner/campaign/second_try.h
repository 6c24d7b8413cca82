/*
 * A check of a limit or a deadline goes by the clock, so a crowded machine can leave it unproven.
 * Such a check gets a second try with no other batch beside it. No other check does: its doubt may
 * be the trace of a flaw that shows only now and then.
 */
#pragma once

#include "runner/campaign/campaign.h"

bool second_try_is_due(const struct campaign *campaign, const struct unit *unit, size_t member);

/* Takes the first result out of the campaign, and notes its reason in the second. */
void second_try_replace(struct campaign *campaign, size_t member, cJSON *result);
