/* Checks, each read from one JSON file, and the catalogue of all of them. */
#pragma once

#include "runner/base/path.h"

struct check {
    struct document document; /* the rest of its keys are read from here */
    const char *id;
    const char *area;
    const char *judge;
    const char *batch;   /* checks that name the same batch share its launches; or NULL */
    const cJSON *script; /* what its judge loaded for it; or NULL */

    /* The same check for a described service, where its "api" takes the place of some keys. */
    struct check *for_api;
    bool is_for_api;
};

/* Sorted by id. */
struct catalogue {
    struct check *checks;
    size_t count;
};

extern const char *const check_areas[];
extern const struct field check_fields[];

/* Adds the checks in a folder and under it. An id may be used once. */
int catalogue_add_folder(struct arena *arena, struct catalogue *catalogue, const char *folder,
                         struct problem *problem);

const struct check *catalogue_find(const struct catalogue *catalogue, const char *id);

/* Whether an id or glob matches any check. If not, `nearest` is the id that was likely meant. */
bool catalogue_matches(const struct catalogue *catalogue, const char *glob, const char **nearest);

bool check_matches(const struct check *check, const char *glob);
bool check_matches_any(const struct check *check, struct strings globs);

static inline const cJSON *check_get(const struct check *check, const char *key)
{
    const cJSON *own =
        check->is_for_api ? json_get(json_get(check->document.root, "api"), key) : NULL;

    return own ? own : json_get(check->document.root, key);
}

/* Whether a flag among its "settings" is on. */
static inline bool check_has_flag(const struct check *check, const char *key)
{
    return json_flag(check_get(check, "settings"), key, false);
}

/* A new object with what reports say of a check, whatever its verdict. */
cJSON *check_describe(const struct check *check);
