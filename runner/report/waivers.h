/* Which of a plan's waivers a report shows to be of no further use. */
#pragma once

#include "runner/report/report.h"

/* Lists them under "unneededWaivers". A waiver is listed only if every check that it could cover
 * was judged, and none needed it. */
void waivers_note_unneeded(struct arena *arena, cJSON *report);

/* Tells a waiver from others of the same check: "fd.high for the path /data (until 2027-06-30)". */
const char *waivers_name(struct arena *arena, const cJSON *waiver);
