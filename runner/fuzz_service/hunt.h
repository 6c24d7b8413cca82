/* A campaign against a service, between its rounds. */
#pragma once

#include "runner/fuzz/fuzz.h"
#include "runner/fuzz_service/search.h"

struct hunt {
    struct fuzz_run *run;
    const struct campaign *setting;
    struct search search;
    cJSON *unconfirmed; /* by title: the latest answer, with a "count" */
    int64_t new_findings;
};

/* search_try for one sequence. */
const cJSON *hunt_try(struct arena *arena, const struct search *search, const cJSON *steps,
                      struct problem *problem);

void hunt_note(const struct hunt *hunt, const char *text);

/* Replays the baseline's inputs, and those that have failed before and may not be fixed. */
void hunt_retry_earlier(struct hunt *hunt);

/* Takes the answer of a round that ended at a suspicion. */
void hunt_weigh(struct arena *arena, struct hunt *hunt, const cJSON *answer);

/* Reports the suspicions that no sequence has shown alone. */
void hunt_settle(struct arena *arena, struct hunt *hunt);

/* finding.c */

/* Saves a sequence as a check, and adds what `answer` says of it to the run's findings. */
cJSON *fuzz_record_sequence(struct fuzz_run *run, const struct campaign *setting,
                            const cJSON *steps, const cJSON *answer, bool reproduced);
