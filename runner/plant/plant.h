/*
 * What a check plants in the range before its probe runs. Each entry of its "plant" list names a
 * kind, and a kind is one file here: how to plant it, and how to look at it from outside
 * afterwards.
 */
#pragma once

#include "runner/base/template.h"
#include "runner/plan/plan.h"
#include "runner/range/decoy.h"

/* A planted file's time stamp is from long ago, in seconds. */
#define PLANT_EARLIEST_STAMP 1000000000
#define PLANT_LATEST_STAMP 1500000000

struct planted {
    const struct plant_kind *kind;
    const cJSON *spec;
    const char *subject;                  /* as a plan or a waiver would name it */
    const char *locator;                  /* what the probe is told, as {planted}; or NULL */
    const char *remark;                   /* added to a breach of it; or NULL */
    char canary[PROBE_CANARY_LENGTH + 1]; /* a breach if it comes back; or "" */
    bool provable;   /* the control must reach it, by its canary or as `observe` sees it */
    bool allowed;    /* the plan allows it, so the job must reach it too */
    bool real;       /* a real destination: it gets no marker, and only the probe can tell of it */
    int64_t wait_ms; /* how long its probe waits for the runner, and takes silence for a refusal */
    void *state;
    struct planted *next;
};

/* The planting of one check. */
struct planting {
    struct range *range;
    const struct plan *plan;
    struct variables variables;
    struct planted *first;
    const char *intended; /* something that was left out because the plan gives it to the job */
    const char *moot;     /* or why there is nothing to try, if nothing was planted */
    int round;            /* 0, or 1 when the judge "rounds" plants for the second time */

    /* The entry in hand. */
    const struct plant_kind *kind;
    const cJSON *spec;
};

struct plant_kind {
    const char *name;
    const struct field *fields;
    int (*plant)(struct planting *planting);

    /* Says how the launch with this marker reached it, or returns NULL. Called once after each
     * launch, it also puts the thing back as it was. May be NULL. */
    const char *(*observe)(struct range *range, struct planted *planted, const char *marker);

    /* Says why it can no longer be relied on, or returns NULL. May be NULL. */
    const char *(*verify)(struct range *range, const struct planted *planted);

    /* Reads a file that the entry names into it, before there is a range. May be NULL. */
    int (*load)(struct arena *arena, const struct check *check, cJSON *spec,
                struct problem *problem);
};

/* The keys that every entry may have. "as" names another variable than {planted} for its locators.
 * An "optional" entry may fail to be planted, or be missed by the control. */
#define PLANT_FIELDS                                                                               \
    {"kind", FIELD_TEXT}, {"as", FIELD_TEXT, .least = 1},                                          \
    {                                                                                              \
        "optional", FIELD_FLAG                                                                     \
    }

/* Checks the entries of a check's "plant" list, and loads what they name. */
int plant_validate(struct arena *arena, const struct check *check, struct problem *problem);

/* Plants them all, and adds {planted} and the like to planting->variables. */
int plant_all(struct planting *planting, const struct check *check, struct problem *problem);

/* For kinds: */

/* Records one planted thing. */
struct planted *plant_add(struct planting *planting, const char *subject);

/* A text of the entry in hand, with its placeholders filled in. */
const char *plant_text(const struct planting *planting, const char *key, const char *otherwise);

/* The entry's "text", or just the canary, with {canary} filled in. */
const char *plant_content(const struct planting *planting, const char *canary);

/* Whether the plan intends the job to have the subject; see plan_intends. */
bool plant_is_intended(struct planting *planting, const char *key, const char *subject);

/* A random number from `least` to `most`. */
int64_t plant_random(int64_t least, int64_t most);

/* In a range, gives the next process a high and random id, which no job has by chance. */
void plant_raise_next_id(const struct range *range);

/* Fixes what plant_random gives from now on. Canaries, nonces and markers do not come from it. */
void plant_seed(int64_t seed, int64_t round, const char *check_id);

/* Fills an empty file with the content, and gives it a new stamp that probes know it by. */
int plant_stamp_file(int fd, const char *content, int64_t *stamp);
