/*
 * The survey: before any check, one idle job runs in a range that shows all of the host but its
 * credentials. What its launcher touches, and what the job has, decides what later ranges show and
 * where they plant.
 */
#pragma once

#include "runner/campaign/campaign.h"

/*
 * In a worker: runs the job, and returns what was seen, as a message for survey_take.
 *   uses, later         a digit for the kind of use, then the path; the second once the job ran
 *   readable, writable  the host's paths that the job says it has mounted
 *   mounts              each of the job's mount points, with the host's path or "", from outside
 *   proxied, ownProxy   as in struct survey
 */
cJSON *survey_run(struct session *session);

/* In the runner, on the real host. Another survey may be due: see layout.surveying. */
void survey_take(struct campaign *campaign, const cJSON *seen);

/* For survey_take: notes what looks like a credential in a file that the launcher has read. */
void survey_find_secrets(struct campaign *campaign, const char *file);

/* For survey_take: notes what the launcher made for the job. Returns the host's paths that it had.
 */
struct strings survey_take_mounts(struct campaign *campaign, const cJSON *seen);
