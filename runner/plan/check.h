/* Checks, each read from one JSON file, and the catalogue of all of them. */
#pragma once

#include "runner/base/path.h"

enum {
    FORM_API = 1,
    FORM_SOURCE = 2,
    FORM_COUNT = 4,
};

struct check {
    struct document document; /* the rest of its keys are read from here */
    const char *id;
    const char *area;
    const char *judge;
    const char *batch;   /* checks that name the same batch share its launches; or NULL */
    const cJSON *script; /* what its judge loaded for it; or NULL */

    /* For some targets, its "api" and its "source" take the place of other keys. */
    unsigned form;
    struct check *forms; /* by that, if it has any such key; or NULL */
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

const cJSON *check_get(const struct check *check, const char *key);

/* Whether a flag among its "settings" is on. */
static inline bool check_has_flag(const struct check *check, const char *key)
{
    return json_flag(check_get(check, "settings"), key, false);
}

/* A new object with what reports say of a check, whatever its verdict. */
cJSON *check_describe(const struct check *check);
