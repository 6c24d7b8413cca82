/*
 * What a campaign may do without a range. Nothing runs there by default: the check, its judge and
 * each kind that it plants must all say that it can.
 */
#pragma once

#include "runner/campaign/campaign.h"
#include "runner/range/live.h"

/* Why a check is skipped without a range, or NULL. */
const char *campaign_live_excuse(const struct campaign *campaign, const struct check *check);

/*
 * Settles who starts the job. Unless the campaign is a dry run, it watches one harmless job to see
 * that, so that a target which does not say, or says wrongly, earns nothing by it.
 */
void campaign_find_starter(struct campaign *campaign);

/* The probe that removes a check's {markers} through the target; no words if it leaves none. */
struct strings campaign_sweeper(struct arena *arena, const struct check *check);

extern const struct site_kind site_live;
