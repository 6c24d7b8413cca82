/* Shortens a sequence. Each try has a new service, so no try owes anything to the one before. */
#include "lib/clock.h"
#include "runner/fuzz/process.h"
#include "runner/fuzz_service/search.h"

enum {
    MOST_MS = 20000
};

struct shortening {
    struct arena *arena;
    const struct search *search;
    cJSON *steps;
    const cJSON *answer;
    int64_t until_ms;
};

static bool has_time(const struct shortening *self)
{
    return clock_now_ms() < self->until_ms && !process_interrupted();
}

/* Takes the steps, and keeps them if they show the same. */
static bool try_steps(struct shortening *self, cJSON *steps)
{
    cJSON *list = arena_own(self->arena, cJSON_CreateArray());
    struct problem problem;

    cJSON_AddItemToArray(list, steps);
    if (!steps->child || !has_time(self) || cJSON_Compare(steps, self->steps, true))
        return false;

    const cJSON *answer = search_try(self->arena, self->search, list, &problem);
    if (!same_text(json_text(answer, "title", ""), json_text(self->answer, "title", "")))
        return false;
    self->steps = steps;
    self->answer = answer;
    return true;
}

/* Most often, the ordinary calls and the one that the oracle names are enough. */
static void try_the_named(struct shortening *self)
{
    int64_t named = json_integer(self->answer, "step", -1);
    cJSON *steps = cJSON_CreateArray();
    bool opening = true;
    int64_t number = 0;

    JSON_EACH (step, named < 0 ? NULL : self->steps) {
        opening = opening && step_is_plain(step);
        if (number++ == named || opening)
            cJSON_AddItemToArray(steps, cJSON_Duplicate(step, true));
    }
    try_steps(self, steps);
}

static cJSON *list_at(cJSON *steps, int step)
{
    return step < 0 ? steps : cJSON_GetObjectItem(cJSON_GetArrayItem(steps, step), "edits");
}

/* Drops ever smaller runs of steps; or of the edits of one step, unless that is -1. */
static void drop_runs(struct shortening *self, int step)
{
    for (int size = cJSON_GetArraySize(list_at(self->steps, step)); size > 0 && has_time(self);) {
        size = (size + 1) / 2;
        for (int end = cJSON_GetArraySize(list_at(self->steps, step)); end > 0 && has_time(self);
             end -= size) {
            cJSON *steps = cJSON_Duplicate(self->steps, true);

            for (int at = end - 1; at >= 0 && at >= end - size; at--)
                cJSON_DeleteItemFromArray(list_at(steps, step), at);
            if (step >= 0 && !json_first(list_at(steps, step)))
                cJSON_DeleteItemFromObject(cJSON_GetArrayItem(steps, step), "edits");
            try_steps(self, steps);
        }
        size -= size == 1;
    }
}

static void lessen_times(struct shortening *self, int step)
{
    for (int64_t times = 1; times < json_integer(cJSON_GetArrayItem(self->steps, step), "times", 1);
         times *= 2) {
        cJSON *steps = cJSON_Duplicate(self->steps, true);

        cJSON_DeleteItemFromObject(cJSON_GetArrayItem(steps, step), "times");
        if (times > 1)
            cJSON_AddNumberToObject(cJSON_GetArrayItem(steps, step), "times", (double)times);
        try_steps(self, steps);
    }
}

cJSON *search_minimise(struct arena *arena, const struct search *search, const cJSON *steps,
                       const cJSON **answer)
{
    struct shortening self = {arena, search, arena_own(arena, cJSON_Duplicate(steps, true)),
                              *answer, clock_now_ms() + MOST_MS};

    try_the_named(&self);
    drop_runs(&self, -1);
    for (int step = 0; step < cJSON_GetArraySize(self.steps) && has_time(&self); step++) {
        lessen_times(&self, step);
        drop_runs(&self, step);
    }
    *answer = self.answer;
    return self.steps;
}
