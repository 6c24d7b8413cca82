/*
 * What a job gets may be asked for in its submit, or earlier: when its session is made or changed.
 * So the edits of one job are one list, in which an edit that is not for submit names its "call".
 */
#include "runner/fuzz_service/search.h"

static cJSON *step_for(cJSON *steps, cJSON *submit, const char *call)
{
    int at = 0;

    for (cJSON *step = steps->child; step != submit; step = step->next, at++)
        if (step_is(step, call) && json_integer(step, "job", 0) == json_integer(submit, "job", 0))
            return step;

    cJSON *step =
        steps_add(steps, call, json_text(submit, "as", "a"), (int)json_integer(submit, "job", 0));
    cJSON_InsertItemInArray(steps, at, cJSON_DetachItemViaPointer(steps, step));
    return step;
}

void job_edits_add(cJSON *steps, const cJSON *edits)
{
    cJSON *submit = steps->child->prev;

    JSON_EACH (edit, edits) {
        AUTO_JSON cJSON *one = cJSON_CreateArray();
        const char *call = json_text(edit, "call", NULL);

        cJSON_AddItemToArray(one, cJSON_Duplicate(edit, true));
        cJSON_DeleteItemFromObjectCaseSensitive(one->child, "call");
        step_add_edits(call ? step_for(steps, submit, call) : submit, one);
    }
}

cJSON *job_edits_of(struct arena *arena, const cJSON *steps, const cJSON *submit)
{
    cJSON *edits = arena_own(arena, cJSON_CreateArray());

    for (const cJSON *step = json_first(steps); submit && step && step != submit->next;
         step = step->next) {
        if (json_integer(step, "job", 0) != json_integer(submit, "job", 0))
            continue;
        JSON_EACH (edit, json_get(step, "edits")) {
            cJSON *copy = cJSON_Duplicate(edit, true);

            if (step != submit)
                cJSON_AddStringToObject(copy, "call", json_text(step, "call", ""));
            cJSON_AddItemToArray(edits, copy);
        }
    }
    return edits;
}

bool job_edits_are_apart(const cJSON *edits, const cJSON *others)
{
    JSON_EACH (edit, edits) {
        JSON_EACH (other, others) {
            const char *at = json_text(edit, "at", "");
            const char *there = json_text(other, "at", "");

            if (!strchr("/?:", *at) || !strchr("/?:", *there) || starts_with(at, there) ||
                starts_with(there, at))
                return false;
        }
    }
    return true;
}
