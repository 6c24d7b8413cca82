/* The GET requests that could show a tenant's job: an OpenAPI document's, and the usual lists. */
#pragma once

#include "runner/judge/requests.h"

struct page {
    const char *request; /* "GET /jobs/{id}" */
    const char *key;     /* the placeholder in it, as "id"; or NULL */
    const char *field;   /* "?owner", to be set to `value`; or NULL */
    const cJSON *value;
    const char *name; /* for evidence */
    bool guessed;     /* nothing describes it, so its refusal says nothing */
};

struct pages {
    struct page *items;
    size_t count;
};

/* Notes it as a doubt if the document cannot be read, or has too many. */
struct pages pages_list(struct attempts *attempts);

/* Asks for the page about the ordinary job. */
struct answer pages_ask(const struct attempts *attempts, const struct page *page,
                        const struct account *account);

/* Whether the value of this placeholder is a link for sharing: "before" keeps it, and no call uses
 * it. Such a link is meant to work for whoever has it. */
bool pages_is_link(const struct attempts *attempts, const char *key);

/* Whether the page is one step above each job's, as "/jobs" is above "/jobs/{id}". */
bool pages_is_above_jobs(const struct attempts *attempts, const struct page *page);

/* Whether the answer is a list of jobs, and the very one that their owner gets. That shows a leak
 * even where the ordinary job is on a later page, or its id is too short to be sought. */
bool pages_show_owners_list(const struct attempts *attempts, const struct page *page,
                            const struct answer *answer);
