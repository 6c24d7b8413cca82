/* What a round learns from replies: which requests are new, and which deserve a real job. */
#pragma once

#include "runner/fuzz_service/search.h"
#include "runner/sequence/play.h"

struct learner {
    struct maker maker;
    cJSON *added;        /* to the corpus, in this round */
    const char *failure; /* the first reply of 5xx; or NULL */
};

/* A play's on_reply, with a learner as its context. */
void learn_from_reply(struct play *play, const struct call *call);

void learn_from_play(struct learner *learner, struct play *play);
