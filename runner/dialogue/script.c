#include "runner/dialogue/script.h"

#include "lib/text.h"
#include "runner/dialogue/pattern.h"
#include "runner/dialogue/typos.h"
#include "runner/dialogue/weigh.h"

enum {
    MOST_STEPS = 200
};

static const struct verb *const verbs[] = {
    &verb_await, &verb_borrow, &verb_burst,  &verb_crash,  &verb_folder,  &verb_job, &verb_kill,
    &verb_logs,  &verb_memory, &verb_redial, &verb_repeat, &verb_restart, &verb_send};

static const char *const store_states[] = {"up", "down", NULL};

static const struct field config_fields[] = {
    {"policy", FIELD_OBJECT},
    {"objectStore", FIELD_TEXT, .choices = store_states},
    {"spareFolder", FIELD_FLAG},
    {0},
};

static const struct field script_fields[] = {
    FIELD_FORMAT(1),
    {"proves", FIELD_TEXT, .required = true, .least = 1},
    {"when", FIELD_OBJECT},
    {"config", FIELD_OBJECT, .fields = config_fields},
    {"steps", FIELD_OBJECT, .required = true, .list = true, .least = 1},
    {0},
};

const struct verb *script_verb(const cJSON *step)
{
    for (size_t i = 0; i < COUNT_OF(verbs); i++)
        if (same_text(verbs[i]->name, json_text(step, "do", "")))
            return verbs[i];
    return NULL;
}

static int check_pattern(struct arena *arena, const struct document *document, const cJSON *pattern,
                         const char *keys, struct problem *problem)
{
    return pattern_validate(document, pattern, problem) < 0
               ? -EINVAL
               : typos_check_pattern(arena, document, pattern, keys, problem);
}

static int check_step(struct arena *arena, const struct document *document, const cJSON *step,
                      struct problem *problem)
{
    const struct verb *verb = script_verb(step);
    struct spelling spelling = {.word = json_text(step, "do", "")};

    for (size_t i = 0; i < COUNT_OF(verbs); i++)
        spelling_offer(&spelling, verbs[i]->name);
    if (!verb)
        return document_refuse(document, step, problem,
                               "\"do\" cannot be \"%.60s\"; did you mean \"%s\"?", spelling.word,
                               spelling.nearest);
    if (document_check(document, step, verb->fields, problem) < 0)
        return -EINVAL;
    if (verb == &verb_send &&
        !json_get(step, "request") + !json_get(step, "frame") + !json_get(step, "bytes") < 2)
        return document_refuse(document, step, problem,
                               "give only one of \"request\", \"frame\" and \"bytes\"");

    const char *shown = arena_format(arena, "trouble store storeTotal %s", verb->shows);
    for (const char *const *key = weigh_keys; *key; key++)
        if (check_pattern(arena, document, json_get(step, *key), shown, problem) < 0)
            return -EINVAL;
    return check_pattern(arena, document, json_get(step, "when"), "kind limits", problem);
}

int script_load(struct arena *arena, const char *path, const cJSON **script,
                struct problem *problem)
{
    struct document document;
    bool can_fail = false;

    int result = path_load_document(arena, path, script_fields, &document, problem);
    if (result < 0)
        return result;

    const cJSON *steps = json_get(document.root, "steps");
    if (cJSON_GetArraySize(steps) > MOST_STEPS)
        return document_refuse(&document, steps, problem, "a dialogue has at most %d steps",
                               MOST_STEPS);
    JSON_EACH (step, steps) {
        if (check_step(arena, &document, step, problem) < 0)
            return -EINVAL;
        can_fail = can_fail || json_get(step, "never") || json_get(step, "works") ||
                   json_get(step, "expect");
    }
    if (!can_fail)
        return document_refuse(&document, steps, problem,
                               "no step has \"never\", \"works\" or \"expect\", so none can fail");
    if (check_pattern(arena, &document, json_get(document.root, "when"), "limits", problem) < 0)
        return -EINVAL;
    *script = document.root;
    return 0;
}
