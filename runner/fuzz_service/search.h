/*
 * The search for a sequence that a service fails on. It goes in rounds, each in a new range with a
 * new service, so that memory and state stay bounded. Lanes play sequences side by side. Each kind
 * of lane has a queue, and makes sequences up when that is empty.
 */
#pragma once

#include "runner/campaign/campaign.h"
#include "runner/fuzz_service/surface.h"

enum lane_kind {
    LANE_REQUESTS, /* many requests about one job that has ended */
    LANE_ECHO,     /* a changed submit with the smallest job, to see whether it is accepted */
    LANE_PROBE,    /* one that was, with a job that describes its sandbox */
    LANE_STAY,     /* calls around a job that is running */
    LANE_WALL,     /* jobs that wait for their deadline */
    LANE_RAMP,     /* jobs that use up memory, processes or CPU; one at a time */
    LANE_KINDS,
};

enum {
    SEARCH_SEEN_BITS = 1 << 22,
    SEARCH_MOST_CORPUS = 1000,
};

/* Shared with each round's worker. */
struct counts {
    uint64_t random;
    int64_t requests, sequences, jobs, kinds;
    int64_t playing_ms;
    int64_t failures; /* replies of 5xx */
    int64_t accepted[API_VERBS + 1];
    uint8_t seen[SEARCH_SEEN_BITS / 8];
};

struct search {
    const struct campaign *campaign;
    struct counts *counts;
    cJSON *queues; /* a list of sequences for each kind of lane */
    bool seeded;
    cJSON *corpus;
    cJSON *accepted; /* the lists of edits with which a job has run */
    cJSON *muted;    /* titles */
    unsigned unkept; /* as a scene's */
    bool can_ramp;   /* the machine has room for it */
    int64_t until_ms;
};

/* round.c: each runs in a worker of its own, and returns the arena's answer, or NULL and the
 * problem. An answer with a "title" is a suspicion, with "check", "subject", "evidence", "certain",
 * and the number of the "step" at fault. */

/* The answer has the "queues" and "accepted", what is new for the "corpus", "repeats" of muted
 * titles and a "failure". A suspicion comes with the "suspects", the likeliest first. */
cJSON *search_round(struct arena *arena, const struct search *search, struct problem *problem);

/* Plays each alone until one raises a suspicion, which then has its "index". The answer has the
 * "dialogue" and "curl" of the last that was played, and "repeats", and perhaps a "doubt" and
 * "unkept". */
cJSON *search_try(struct arena *arena, const struct search *search, const cJSON *sequences,
                  struct problem *problem);

/* A round at work. */
struct maker {
    const struct surface *surface;
    const struct search *search;
};

/* seeds.c */

enum lane_kind lane_of(const cJSON *steps);

/* Takes the sequence. */
void search_enqueue(const struct search *search, cJSON *steps);

void seeds_enqueue(const struct maker *maker);

/* The two jobs that the requests of LANE_REQUESTS are about. */
cJSON *seeds_opening(const struct surface *surface);

/* Adds the call as it would be accepted. */
cJSON *seeds_add_step(cJSON *steps, const struct surface_call *call, const char *as, int job);

/* Adds a call by this caller, about a job that it makes sense for; or returns NULL. */
cJSON *seeds_add_call(const struct surface *surface, cJSON *steps, const struct surface_call *call,
                      const char *as);

/* One job with these edits. */
cJSON *seeds_job(const struct surface *surface, const cJSON *edits, const char *probe);

/* stories.c */

/* The usual lives of a job, and those with the calls that the OpenAPI document adds. */
void stories_enqueue(const struct maker *maker);

/* job_edits.c */

/* Adds them to the job whose submit is the last step. */
void job_edits_add(cJSON *steps, const cJSON *edits);

/* The arena's list, from the job's steps up to this one; empty if that is NULL. */
cJSON *job_edits_of(struct arena *arena, const cJSON *steps, const cJSON *submit);

/* Whether all are to fields, and no field is in both lists. */
bool job_edits_are_apart(const cJSON *edits, const cJSON *others);

/* mutate.c */

uint64_t search_random(const struct search *search, uint64_t below);

/* A new sequence for this kind of lane, or NULL. */
cJSON *mutate_next(const struct maker *maker, enum lane_kind kind);

/* minimise.c */

/* The shortest that still shows this suspicion within the time; *answer is then its own. */
cJSON *search_minimise(struct arena *arena, const struct search *search, const cJSON *steps,
                       const cJSON **answer);
