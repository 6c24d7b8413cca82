/*
 * A transcript is what a pack prints: a header that says what was packed, then the probes' output.
 *   @sandproof-pack NONCE head PIECE    a piece of the header, which is JSON in base64
 *   @sandproof-pack NONCE sum DIGEST    the SHA-256 of the pieces
 *   @sandproof-pack NONCE exit TASK N   after each probe, its exit status
 * A pack has no canary and no control, so all that it shows rests on the probes' word.
 */
#pragma once

#include "runner/campaign/campaign.h"
#include "runner/target/pack.h"

#define TRANSCRIPT_TAG "@sandproof-pack"

struct transcript {
    struct document header;
    const char *nonce;
    const char *text;
    size_t size;
};

/* Makes a campaign with a plan into one for a pack or a transcript. */
void transcript_set_up(struct campaign *campaign, enum language language, bool intrusive);

/* Why a check cannot be in a pack, or NULL. */
const char *transcript_excuse(const struct campaign *campaign, const struct check *check);

/* The limit that a check's probe ramps up to, or LIMIT_COUNT if it only looks. */
enum limit transcript_limit(const struct check *check);

/* Fills in the steps that run the campaign's checks. `only` is how they were selected. Returns the
 * number of checks in the pack. */
size_t transcript_plan_pack(const struct campaign *campaign, struct strings only,
                            struct pack *pack);

/* Finds the header in the text, which is hostile input and must last as long as the transcript. */
int transcript_open(struct arena *arena, const char *name, const char *text, size_t size,
                    struct transcript *transcript, struct problem *problem);

/* A task's exit status, or -1. */
int transcript_exit_code(const struct transcript *transcript, int task);

/* Gives each of the campaign's checks its result. */
void transcript_judge(const struct transcript *transcript, struct campaign *campaign);
