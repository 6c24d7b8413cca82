/* A campaign: the selected checks against one target under one plan, from batches to the report. */
#pragma once

#include "runner/base/secrets.h"
#include "runner/judge/judge.h"

struct campaign {
    struct arena *arena;
    struct installation installation;
    struct catalogue catalogue;
    struct plan plan;
    bool plan_given;
    struct target target;

    const struct check **selected; /* sorted by id */
    size_t count;
    struct strings only, skip; /* the globs that selected them */
    int64_t shard, shards;     /* counting from 1; both 0 for a whole campaign */
    struct strings shard_ids;  /* what all the shards have together */
    int64_t seed;              /* for plant_random */
    int64_t round;             /* which repeat a worker runs */
    int64_t repeat;
    int64_t jobs; /* batches at once; 0 for as many as the machine takes */
    bool cgroups;
    bool dry_run;         /* it is only prepared, and preparing it runs nothing */
    struct strings again; /* the arguments that select this plan and target once more */

    /* Told of each result as it comes. Both may be NULL. */
    void (*progress)(const struct campaign *campaign, size_t done, size_t total);
    void (*keep_evidence)(const struct campaign *campaign, const cJSON *entry,
                          const cJSON *launches);
    void *context;

    /* Set by campaign_prepare. */
    struct secrets secrets;
    struct range_layout layout;
    int surveys; /* that were made in vain */
    struct variables variables;
    struct unit *units;
    size_t unit_count;
    cJSON **entries; /* for each selected check, its worst result so far; or NULL */
    int64_t cores;
    bool interrupted;
    const char *target_version; /* once a batch has asked for it; or NULL */
};

/* A batch that is yet to run: its checks, as places in `selected`, and what it costs. */
struct unit {
    size_t *members;
    size_t count;
    struct cost cost;
    bool closed; /* to more checks */
};

/* Loads the shipped checks and those in `folders`, and checks that each can be run. */
int campaign_load_checks(struct campaign *campaign, struct strings folders,
                         struct problem *problem);

/* Selects the checks that match a glob of `only`, or all if it has none, less those of `skip`.
 * Of these, one that the plan requires stays, to be skipped where all can see. */
void campaign_select(struct campaign *campaign, struct strings only, struct strings skip);

/* Keeps one share of the selected checks, which depends on nothing but their ids. */
void campaign_keep_shard(struct campaign *campaign, int64_t shard, int64_t shards);

/* Masks the target's name and `again`, too. campaign_prepare calls it. */
void campaign_find_secrets(struct campaign *campaign);

/* Adds the values of the caller's variables to those, once the layout has them. */
void campaign_mask_variables(struct campaign *campaign);

/* Decides what is skipped, and forms the batches. */
int campaign_prepare(struct campaign *campaign, struct problem *problem);

/* The least time that the plan's own limits allow, and the most memory that one batch takes. */
struct cost campaign_estimate(const struct campaign *campaign);

/* The placeholders of a check, as far as they are known before it runs. */
struct variables campaign_preview_variables(const struct campaign *campaign);

/* Runs every batch. Fails only if no range can be made at all. */
int campaign_run(struct campaign *campaign, struct problem *problem);

/* The whole of report.json; the arena's. */
cJSON *campaign_report(struct campaign *campaign, int64_t started_epoch_ms);

/* The form of a check that is for this target. */
const struct check *campaign_form_of(const struct campaign *campaign, const struct check *check);

/* Why a check is known not to apply, or NULL. */
const char *campaign_excuse(const struct campaign *campaign, const struct check *check);

/* Whether a skipped check had nothing to test. Any other skip leaves a gap in a summary. */
bool campaign_is_moot(const struct campaign *campaign, const struct check *check);

/* Like campaign_excuse for a list of "needs", and whether its names are known. */
const char *campaign_unmet_need(const struct campaign *campaign, const cJSON *names);
int campaign_validate_needs(const struct document *document, const cJSON *names,
                            struct problem *problem);

/* What the target lacks here, so that a check which applies cannot be tried; or NULL. With no
 * check, what it lacks for any. */
const char *campaign_obstacle(const struct campaign *campaign, const struct check *check);

/* Takes one run's result for a selected check, as finding_describe wrote it, and its launches. */
void campaign_add_result(struct campaign *campaign, size_t member, cJSON *result,
                         const cJSON *launches);

/* A result for a check that did not run. */
void campaign_add_verdict(struct campaign *campaign, size_t member, enum verdict verdict,
                          const char *reason);
